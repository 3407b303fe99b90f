//! The hall where players wait, talk and say that they are ready.

use bw_runtime::Pose;
use bw_server::{ClientId, World};

use crate::handover::Entrant;
use crate::server::Member;

/// The name of its space, and of the group of all who are in it.
const HALL: &str = "hall";

/// A newcomer joins the smaller team.
pub(crate) fn admit(world: &mut World, client: ClientId, name: String) {
    let size = |team| world.of::<Member>().filter(|(_, it)| it.team == team).count();
    let member = Member { name, team: u8::from(size(1) < size(0)), ready: 0 };
    let hall = world.named_space(HALL);
    world.create(member).give_client(client).place(hall, Pose::default()).join_group(HALL);
}

/// Everyone, if they are at least two and all are ready.
pub(crate) fn entrants(world: &World) -> Option<Vec<Entrant>> {
    let entrant = |id| {
        let client = world.entity(id)?.client()?;
        let member = world.get::<Member>(id).filter(|it| it.ready != 0)?;
        Some(Entrant { client, name: member.name.clone(), team: member.team })
    };
    let mut entrants = world.group(HALL).map(entrant).collect::<Option<Vec<_>>>()?;
    let (last, others) = entrants.split_last_mut().filter(|(_, others)| !others.is_empty())?;
    // Those who have left may have been all of one team.
    if others.iter().all(|it| it.team == last.team) {
        last.team ^= 1;
    }
    Some(entrants)
}

/// Everyone now plays something else.
pub(crate) fn empty(world: &mut World) {
    for member in Vec::from_iter(world.group(HALL)) {
        world.destroy(member);
    }
}

pub(crate) fn call_off(world: &mut World, reason: &str) {
    world.call_group::<Member>(HALL, |member| member.set_ready(0).own_client().on_notice(reason));
}
