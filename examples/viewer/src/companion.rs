//! A bot that strolls, chats, answers to its name, and may hunt.

use std::time::Duration;

use arena::{Account, Avatar, DroppedItem, Entities, EntityCall, Monster, REACH, avatar};
use bw_runtime::{EntityId, Event, Handler, SendError, Vector3, World};

use crate::model::{Errand, Pilot, nearest};

const NAMES: [&str; 6] = ["Ranger", "Scout", "Herald", "Tinker", "Warden", "Minstrel"];
const REMARKS: [&str; 8] = [
    "Fine day for a walk.",
    "The ferry never stops for anyone.",
    "Has anybody read that signpost?",
    "Leave the wolves alone and they leave you alone.",
    "I could use a new pelt.",
    "Say my name if you need me.",
    "I heard howling to the east.",
    "Round and round it goes.",
];
/// In metres from the middle of the field.
const RANGE: f32 = 23.0;
/// Between errands. It is long enough for a pelt to appear.
const PAUSE: Duration = Duration::from_millis(800);
/// A hunter with this many pelts retires, so that none pile up on the field.
const ENOUGH_PELTS: usize = 15;

pub(crate) struct Companion {
    name: String,
    is_hunter: bool,
    pilot: Pilot,
    random: fastrand::Rng,
    /// In seconds of client time.
    next_remark: f64,
    has_hunted: bool,
    /// Since its last errand.
    idle: Duration,
}

impl Companion {
    pub(crate) fn new(number: u8) -> Self {
        let round = usize::from(number) / NAMES.len();
        let index = usize::from(number) % NAMES.len();
        let suffix = if round == 0 { String::new() } else { (round + 1).to_string() };
        let mut random = fastrand::Rng::with_seed(u64::from(number) + 1);
        Self {
            name: format!("{}{suffix}", NAMES[index]),
            is_hunter: number == 0,
            pilot: Pilot::new(3.0 + random.f32() * 2.0),
            next_remark: 3.0 + 5.0 * f64::from(number),
            random,
            has_hunted: false,
            idle: Duration::ZERO,
        }
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn act(&mut self, world: &World<Entities>, dt: Duration) -> Result<(), SendError> {
        let Some(me) = world.player_as::<Avatar>().filter(|it| it.is_in_world()) else {
            return Ok(());
        };
        if world.client_time() >= self.next_remark {
            self.next_remark = world.client_time() + 15.0 + self.random.f64() * 30.0;
            me.cell().say(REMARKS[self.random.usize(..REMARKS.len())])?;
        }
        self.idle = if self.pilot.errand.is_none() { self.idle + dt } else { Duration::ZERO };
        if self.idle > PAUSE {
            let has_hunted = std::mem::take(&mut self.has_hunted);
            let prize = nearest(me.position(), world.of::<DroppedItem>().map(|it| *it))
                .filter(|it| has_hunted && it.position().distance(me.position()) < 2.0 * REACH);
            let is_keen = self.is_hunter && me.props().inventory.len() < ENOUGH_PELTS;
            let wolf = nearest(me.position(), world.of::<Monster>().map(|it| *it));
            let hunts = wolf.is_some() && is_keen && self.random.u8(..3) == 0;
            let prey = if hunts { wolf } else { None };
            self.pilot.errand = Some(match (prize, prey) {
                (Some(prize), _) => Errand::PickUp(prize.id()),
                (_, Some(prey)) => {
                    self.has_hunted = true;
                    Errand::Fight(prey.id())
                }
                _ => {
                    let (sin, cos) = (self.random.f32() * std::f32::consts::TAU).sin_cos();
                    Errand::Walk(Vector3::new(sin, 0.0, cos) * RANGE * self.random.f32().sqrt())
                }
            });
        }
        self.pilot.advance(world, dt)
    }
}

impl Handler<Entities> for Companion {
    fn handle(&mut self, world: &World<Entities>, id: EntityId, event: &Event<'_, Entities>) {
        match event {
            Event::BecomePlayer => {
                if let Some(account) = world.player_as::<Account>() {
                    account.base().enter_world(&self.name).ok();
                }
            }
            Event::Call(EntityCall::Avatar(avatar::Call::OnChat { text, .. })) => {
                let mut words = text.split(|c: char| !c.is_alphanumeric());
                let is_called = words.any(|word| word.eq_ignore_ascii_case(&self.name));
                if let Some(me) = world.player_as::<Avatar>().filter(|_| is_called) {
                    // A whisper comes as a call on the listener, who cannot tell where it is from.
                    let caller = world.entity(id).filter(|it| !it.is_player());
                    let beside = caller.map(|it| it.position() + Vector3::new(2.0, 0.0, 0.0));
                    if let Some(beside) = beside {
                        self.pilot.errand = Some(Errand::Walk(beside));
                    }
                    me.cell().say(if caller.is_some() { "On my way." } else { "I hear you." }).ok();
                }
            }
            _ => {}
        }
    }
}
