//! What generated setters and mailboxes are made of.

use std::any::Any;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use bw_runtime::stream::Encode;
use bw_runtime::support::PathWriter;

use super::World;
use super::entities::checked_size;
use super::entity::EntityMut;
use super::parts::{Edit, PartMut, PartPath, PendingEdit};
use super::replication::Audience;
use crate::State;

/// A generated struct of properties, which has setters.
pub trait EntityKind: State + Sized {
    /// The entity, with a setter for each property and mailboxes to its clients.
    type Mut<'w>: From<Editor<'w, Self>>;
}

/// An entity of type `T`, to change. Its generated `Mut` wraps this.
pub struct Editor<'w, T> {
    entity: EntityMut<'w>,
    kind: PhantomData<T>,
}

impl<'w, T: State> Editor<'w, T> {
    pub(super) fn new(entity: EntityMut<'w>) -> Self {
        Self { entity, kind: PhantomData }
    }

    /// Its properties.
    pub fn props(&self) -> &T {
        self.entity.view().props().expect("an editor is made only for its own type")
    }
}

/// Replaces the property at `index`, which `find` leads to, and replicates it if it has changed.
pub fn set_property<T: State, V: Encode + PartialEq>(
    editor: &mut Editor<'_, T>,
    index: usize,
    find: fn(&mut T) -> &mut V,
    value: V,
) {
    let EntityMut { world, slot } = &mut editor.entity;
    let record = world.entities.record_mut(*slot);
    let property = find(downcast_mut(&mut *record.state));
    if *property != value {
        record.sizes[index] = checked_size(value.encoded_len());
        *property = value;
        world.replicator().property_changed(*slot, index, None);
    }
}

/// Lends `change` the property at `index`, which `find` leads to, and replicates the parts that it
/// changes.
pub fn edit_property<T: State, V, R>(
    editor: &mut Editor<'_, T>,
    index: usize,
    find: fn(&mut T) -> &mut V,
    change: impl FnOnce(&mut PartMut<'_, V>) -> R,
) -> R {
    let EntityMut { world, slot } = &mut editor.entity;
    let place = world.begin_edit(*slot, index);
    let property = find(downcast_mut(&mut *world.entities.record_mut(*slot).state));
    let result = change(&mut PartMut::new(property, place, &mut world.pending_edit.edit));
    world.flush_edit();
    result
}

impl<'w, T> Deref for Editor<'w, T> {
    type Target = EntityMut<'w>;

    fn deref(&self) -> &Self::Target {
        &self.entity
    }
}

impl<T> DerefMut for Editor<'_, T> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.entity
    }
}

impl World {
    /// Starts to collect changes to parts of a property, and returns the property's place.
    fn begin_edit(&mut self, slot: usize, index: usize) -> PartPath {
        self.flush_edit();
        let edit = Edit { changes: Vec::new(), size: self.entities.record(slot).sizes[index] };
        self.pending_edit = PendingEdit { slot, index, edit };
        let kind = usize::from(self.entities.headers[slot].kind_index);
        let rule = &self.definitions.kinds[kind].properties[index];
        PartPath {
            path: PathWriter::default(),
            index: rule.client_index.map_or(0, usize::from),
            count: self.definitions.client_type(kind).map_or(0, |info| info.properties.len()),
        }
    }
}

fn downcast_mut<T: State>(state: &mut dyn State) -> &mut T {
    (state as &mut dyn Any).downcast_mut().expect("an editor is made only for its own type")
}

/// The way from an entity to some clients. Generated mailboxes wrap it.
pub struct ClientMailbox<'w> {
    world: &'w mut World,
    slot: usize,
    audience: Audience,
}

impl EntityMut<'_> {
    /// Its client methods, by index.
    pub fn mailbox(&mut self, audience: Audience) -> ClientMailbox<'_> {
        ClientMailbox { world: self.world, slot: self.slot, audience }
    }
}

impl ClientMailbox<'_> {
    /// Calls the client method with this exposed index.
    ///
    /// # Panics
    ///
    /// If there is no such method, or the arguments take more than 16 MiB.
    pub fn call(self, index: usize, args: impl Encode) {
        self.world.replicator().call_method(self.slot, index, self.audience, &args);
    }
}
