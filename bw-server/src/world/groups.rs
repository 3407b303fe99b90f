//! Named sets of entities, such as guilds, wherever they are.

use std::collections::{BTreeMap, BTreeSet};

use bw_runtime::EntityId;

use super::World;
use super::entity::EntityMut;
use crate::EntityKind;

#[derive(Default)]
pub(super) struct Groups {
    members: BTreeMap<String, BTreeSet<EntityId>>,
    of_entity: BTreeMap<EntityId, BTreeSet<String>>,
}

impl Groups {
    /// Returns whether it was a member before.
    fn set(&mut self, group: &str, entity: EntityId, is_member: bool) -> bool {
        let members = self.members.entry(group.into()).or_default();
        let groups = self.of_entity.entry(entity).or_default();
        let was_member = members.remove(&entity);
        groups.remove(group);
        if is_member {
            members.insert(entity);
            groups.insert(group.into());
        }
        if members.is_empty() {
            self.members.remove(group);
        }
        if groups.is_empty() {
            self.of_entity.remove(&entity);
        }
        was_member
    }

    pub(super) fn remove_entity(&mut self, entity: EntityId) {
        for group in self.of_entity.remove(&entity).unwrap_or_default() {
            self.set(&group, entity, false);
        }
    }
}

impl World {
    /// The entities in a group, in the order that they were made.
    pub fn group(&self, name: &str) -> impl Iterator<Item = EntityId> {
        let members = self.groups.members.get(name).into_iter().flatten().copied();
        members.filter(|&id| self.entity(id).is_some())
    }

    /// Gives `call` each entity in a group that is a `T`, in any space or in none.
    ///
    /// ```
    /// # bw_runtime::bw_entities!("../bw-runtime/doc-res", server);
    /// fn guild_chat(world: &mut bw_server::World, guild: &str, text: &str) {
    ///     world.call_group::<server::Avatar>(guild, |member| member.own_client().on_chat(text));
    /// }
    /// ```
    pub fn call_group<T: EntityKind>(&mut self, name: &str, mut call: impl FnMut(&mut T::Mut<'_>)) {
        for id in Vec::from_iter(self.group(name)) {
            if let Some(mut member) = self.get_mut::<T>(id) {
                call(&mut member);
            }
        }
    }
}

impl EntityMut<'_> {
    /// Adds it to the [group](World::call_group) of this name, until it leaves or is destroyed.
    pub fn join_group(&mut self, name: &str) -> &mut Self {
        self.set_membership(name, true)
    }

    /// Takes it out of a group.
    pub fn leave_group(&mut self, name: &str) -> &mut Self {
        self.set_membership(name, false)
    }

    fn set_membership(&mut self, name: &str, is_member: bool) -> &mut Self {
        let id = self.id();
        let was_member = self.world.groups.set(name, id, is_member);
        let name = name.to_owned();
        self.world.on_rollback(move |world| {
            world.groups.set(&name, id, was_member);
        });
        self
    }
}
