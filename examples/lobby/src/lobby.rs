//! The hall where players wait, talk and say that they are ready.

use std::collections::BTreeMap;

use bw_runtime::{EntityId, Pose, SpaceId};
use bw_server::{ClientId, World};

use crate::handover::Entrant;
use crate::server::Member;

#[derive(Default)]
pub(crate) struct Lobby {
    hall: SpaceId,
    members: BTreeMap<ClientId, EntityId>,
}

impl Lobby {
    pub(crate) fn open(world: &mut World) -> Self {
        Self { hall: world.create_space(), members: BTreeMap::new() }
    }

    /// A newcomer joins the smaller team.
    pub(crate) fn admit(&mut self, world: &mut World, client: ClientId, name: String) {
        let size = |team| world.of::<Member>().filter(|(_, it)| it.team == team).count();
        let member = Member { name, team: u8::from(size(1) < size(0)), ready: 0 };
        let id = world.create(member).give_client(client).place(self.hall, Pose::default()).id();
        self.members.insert(client, id);
    }

    /// The client has left, or now plays something else.
    pub(crate) fn remove(&mut self, world: &mut World, client: ClientId) {
        if let Some(member) = self.members.remove(&client) {
            world.destroy(member);
        }
    }

    /// Everyone, if they are at least two and all are ready.
    pub(crate) fn entrants(&self, world: &World) -> Option<Vec<Entrant>> {
        let entrant = |(&client, &id)| {
            let member = world.get::<Member>(id).filter(|it| it.ready != 0)?;
            Some(Entrant { client, name: member.name.clone(), team: member.team })
        };
        let mut entrants = self.members.iter().map(entrant).collect::<Option<Vec<_>>>()?;
        let (last, others) = entrants.split_last_mut().filter(|(_, others)| !others.is_empty())?;
        // Those who have left may have been all of one team.
        if others.iter().all(|it| it.team == last.team) {
            last.team ^= 1;
        }
        Some(entrants)
    }

    pub(crate) fn call_off(&self, world: &mut World, reason: &str) {
        for &id in self.members.values() {
            if let Some(mut member) = world.get_mut::<Member>(id) {
                member.set_ready(0).own_client().on_notice(reason);
            }
        }
    }
}
