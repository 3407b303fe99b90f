//! Entities by index and bytes, for scripts and the admin page, which know types only at run time.

use std::collections::VecDeque;
use std::sync::Arc;

use bw_runtime::EntityId;

use super::editor::Editor;
use super::entity::{EntityMut, EntityRef};
use super::parts::PartChange;
use super::saves::{SaveError, property_bytes};
use super::{ClientId, World};

type EntityHook = dyn Fn(&mut World, EntityId) + Send + Sync;

/// Something that has happened to an entity, which its script has yet to be told.
#[derive(Clone, Copy)]
pub(crate) enum Lifecycle {
    Created(EntityId),
    GivenClient(EntityId, ClientId),
}

/// The entity scripts, as the world knows them.
pub(crate) struct Observer {
    pub(crate) pending: VecDeque<Lifecycle>,
    /// It is called at once, while the entity is still there.
    pub(crate) on_destroy: Arc<EntityHook>,
    /// The entities for which that is under way.
    pub(crate) destroying: Vec<EntityId>,
}

impl World {
    /// Each space, with its name if it has one.
    #[cfg(feature = "admin")]
    pub(crate) fn spaces(&self) -> impl Iterator<Item = (bw_runtime::SpaceId, Option<&str>)> {
        self.spaces.ids().map(|id| (id, self.spaces.name_of(id)))
    }

    /// Whether an entity exists, or would if the open transaction failed.
    pub(crate) fn may_have_entity(&self, id: EntityId) -> bool {
        self.entities.find(id).is_some()
    }

    pub(super) fn observe(&mut self, event: Lifecycle) {
        if let Some(observer) = &mut self.observer {
            observer.pending.push_back(event);
        }
    }

    pub(super) fn observe_destruction(&mut self, id: EntityId) {
        let Some(observer) = &mut self.observer else { return };
        if observer.destroying.contains(&id) {
            return;
        }
        observer.destroying.push(id);
        let on_destroy = observer.on_destroy.clone();
        on_destroy(self, id);
        if let Some(observer) = &mut self.observer {
            observer.destroying.retain(|&other| other != id);
        }
    }
}

impl EntityRef<'_> {
    pub(crate) fn kind_index(self) -> usize {
        self.header().kind_index.into()
    }

    pub(crate) fn property_bytes(self, index: usize) -> Vec<u8> {
        property_bytes(&*self.record().state, index)
    }

    #[cfg(feature = "admin")]
    pub(crate) fn property_size(self, index: usize) -> usize {
        self.record().sizes[index]
    }

    /// A number that changes whenever the property does.
    pub(crate) fn revision(self, index: usize) -> u32 {
        self.record().revisions[index]
    }
}

impl<'w> EntityMut<'w> {
    /// This entity with its controllers, whose callbacks cannot ask for its type.
    pub(crate) fn untyped(self) -> Editor<'w, ()> {
        Editor::new(self)
    }

    pub(crate) fn into_world(self) -> &'w mut World {
        self.world
    }

    pub(crate) fn world(&self) -> &World {
        self.world
    }

    /// Replaces a property with bytes of its type, and replicates that part of it, or all of it.
    pub(crate) fn write_property(
        &mut self,
        index: usize,
        bytes: &[u8],
        part: Option<PartChange>,
    ) -> Result<(), SaveError> {
        if self.view().property_bytes(index) == bytes {
            return Ok(());
        }
        let Self { world, slot } = self;
        world.begin_set(*slot, index, bytes.len(), &|| bytes.to_vec())?;
        let state = &mut world.entities.record_mut(*slot).state;
        state.read(index, bytes).expect("the bytes were made by the property's own codec");
        world.property_changed(*slot, index, part.map(|part| vec![part]));
        Ok(())
    }

    pub(crate) fn can_move(&self, motion: &bw_runtime::Motion) -> bool {
        self.world.journal.is_some() && motion.pose.is_possible()
            || self.view().space().is_some() && self.world.entities.can_move(self.slot, motion)
    }
}
