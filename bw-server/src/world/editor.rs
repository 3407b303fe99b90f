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
use super::recorders::Happening;
use super::replication::Audience;
use crate::{SaveError, State};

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

impl<'w, T> Editor<'w, T> {
    pub(super) fn new(entity: EntityMut<'w>) -> Self {
        Self { entity, kind: PhantomData }
    }
}

impl<T: State> Editor<'_, T> {
    /// Its properties.
    pub fn props(&self) -> &T {
        self.entity.view().props().expect("an editor is made only for its own type")
    }
}

/// Replaces the property at `index`, which `find` leads to, and replicates it if it has changed.
///
/// # Panics
///
/// If the property is `Unique` and the value is taken.
pub fn set_property<T: State, V: Encode + PartialEq>(
    editor: &mut Editor<'_, T>,
    index: usize,
    find: fn(&mut T) -> &mut V,
    value: V,
) {
    if let Err(error) = try_set_property(editor, index, find, value) {
        panic!("{error}; the setter that starts with `try_` returns this as an error");
    }
}

/// Does what [`set_property`] does, unless the property is `Unique` and the value is taken.
pub fn try_set_property<T: State, V: Encode + PartialEq>(
    editor: &mut Editor<'_, T>,
    index: usize,
    find: fn(&mut T) -> &mut V,
    value: V,
) -> Result<(), SaveError> {
    let EntityMut { world, slot } = &mut editor.entity;
    if *find(downcast_mut(&mut *world.entities.record_mut(*slot).state)) == value {
        return Ok(());
    }
    world.begin_set(*slot, index, value.encoded_len(), &|| value.to_bytes().unwrap_or_default())?;
    *find(downcast_mut(&mut *world.entities.record_mut(*slot).state)) = value;
    world.property_changed(*slot, index, None);
    Ok(())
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
    /// Readies a property for a new value of this size, or refuses that and changes nothing.
    pub(super) fn begin_set(
        &mut self,
        slot: usize,
        index: usize,
        size: usize,
        bytes: &dyn Fn() -> Vec<u8>,
    ) -> Result<(), SaveError> {
        let size = checked_size(size);
        let kind = self.entities.headers[slot].kind(&self.definitions);
        if kind.properties[index].is_unique {
            let old = self.saves.claim(slot, kind, index, &bytes())?;
            self.on_rollback(move |world| drop(world.saves.set_claim(slot, index, old)));
        }
        self.before_change(slot, index);
        self.entities.record_mut(slot).sizes[index] = size;
        Ok(())
    }

    /// Starts to collect changes to parts of a property, and returns the property's place.
    fn begin_edit(&mut self, slot: usize, index: usize) -> PartPath {
        self.flush_edit();
        self.before_change(slot, index);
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

/// Sends calls of an entity's client methods to some clients. Generated mailboxes wrap it.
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
        let Self { world, slot, audience } = self;
        let Some(message) = world.replicator().encode_call(slot, index, &args) else { return };
        EntityMut::new(world, slot).apply(move |world, slot| {
            world.record(slot, Happening::Called { index, audience, message: &message });
            world.replicator().route_call(slot, index, audience, message);
        });
    }
}
