//! Turns the world's events into log lines, and into captions over entities.

use std::collections::VecDeque;

use arena::{Account, Entities, EntityCall, avatar, ferry, monster};
use bw_runtime::schema::{Call, PropertyChange};
use bw_runtime::{EntityId, Event, Handler, Vector3, World};

use super::{Errand, Figure, Model, Seen, Tone, printable};

const MAX_CAPTIONS: usize = 64;

/// Words that show over an entity for a moment.
pub(crate) struct Caption {
    pub(crate) entity: EntityId,
    /// Where to show it once the entity is gone.
    pub(crate) place: Vector3,
    pub(crate) text: String,
    pub(crate) is_speech: bool,
    born: f64,
}

impl Caption {
    /// How much of its life is over, from 0 to 1.
    pub(crate) fn age(&self, now: f64) -> f32 {
        (now - self.born) as f32 / if self.is_speech { 5.0 } else { 1.0 }
    }
}

#[derive(Default)]
pub(crate) struct Captions(VecDeque<Caption>);

impl Captions {
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Caption> {
        self.0.iter()
    }

    pub(super) fn expire(&mut self, now: f64) {
        self.0.retain(|it| it.age(now) < 1.0);
    }

    fn add(&mut self, over: Seen<'_>, text: &str, is_speech: bool) {
        let entity = over.id();
        let place = over.position();
        let born = over.world().client_time();
        self.0.retain(|it| !(is_speech && it.is_speech && it.entity == entity));
        if self.0.len() == MAX_CAPTIONS {
            self.0.pop_front();
        }
        self.0.push_back(Caption { entity, place, text: printable(text), is_speech, born });
    }
}

impl Handler<Entities> for Model {
    fn handle(&mut self, world: &World<Entities>, id: EntityId, event: &Event<'_, Entities>) {
        match event {
            Event::LoggedOn { .. } => self.log.add(Tone::Notice, "Logged on. H lists the controls"),
            Event::LogOnFailed(error) => self.fail(&format!("Could not log on: {error}")),
            Event::LoggedOff(reason) => self.fail(&format!("Logged off: {reason}")),
            Event::Skipped(error) => self.log.add(Tone::Trouble, format!("Skipped: {error}")),
            _ => {
                if let Some(entity) = world.entity(id) {
                    self.follow(entity, event);
                }
            }
        }
    }
}

impl Model {
    fn fail(&mut self, reason: &str) {
        self.log.add(Tone::Trouble, reason);
        self.failure = Some(printable(reason));
        self.pilot.errand = None;
    }

    fn follow(&mut self, entity: Seen<'_>, event: &Event<'_, Entities>) {
        let name = || Figure::of(entity).name;
        match event {
            Event::BecomePlayer => {
                if let Some(account) = entity.downcast::<Account>() {
                    self.log.add(Tone::Notice, &account.props().greeting);
                    if let Err(error) = account.base().enter_world(&self.name) {
                        self.log.add(Tone::Trouble, format!("Could not enter the world: {error}"));
                    }
                }
            }
            Event::Entered => self.log.add(Tone::Detail, format!("{} enters ({entity})", name())),
            Event::LeaveWorld => {
                self.log.add(Tone::Detail, format!("{} leaves ({entity})", name()))
            }
            Event::ChangeVolatile(true) => self.smooth(entity),
            Event::Corrected => {
                self.pilot.errand = None;
                self.log.add(Tone::Detail, format!("The server moves {}", name()));
            }
            Event::Changed(change) if entity.id() == self.selected || entity.is_player() => {
                let (index, _) = change.describe();
                let property = &entity.type_info().properties[index].name;
                let value = entity.value_at(index).unwrap_or_default();
                self.log.add(Tone::Detail, format!("{}.{property} = {value}", name()));
            }
            Event::Call(call) => self.hear(entity, call),
            _ => {}
        }
    }

    fn hear(&mut self, entity: Seen<'_>, call: &EntityCall<'_>) {
        use {avatar::Call as OfAvatar, monster::Call as OfMonster};
        let name = Figure::of(entity).name;
        let name_of =
            |id: i32| entity.world().entity(id).map_or("someone".into(), |it| Figure::of(it).name);
        match call {
            EntityCall::Avatar(OfAvatar::OnChat { speaker, text }) => {
                self.log.add_speech(speaker, text);
                // A whisper is a call on the listener.
                if printable(speaker) == name {
                    self.captions.add(entity, text, true);
                }
            }
            EntityCall::Avatar(OfAvatar::OnHit { attacker, damage })
            | EntityCall::Monster(OfMonster::OnHit { attacker, damage }) => {
                let attacker = name_of(*attacker);
                self.log.add(Tone::Combat, format!("{attacker} hits {name} for {damage}"));
                self.captions.add(entity, &(-i32::from(*damage)).to_string(), false);
            }
            EntityCall::Avatar(OfAvatar::OnDeath) | EntityCall::Monster(OfMonster::OnDeath) => {
                self.pilot.errand.take_if(|it| *it == Errand::Fight(entity.id()));
                self.log.add(Tone::Combat, format!("{name} falls"));
            }
            EntityCall::Avatar(OfAvatar::OnItemGained { item }) => {
                self.log.add(Tone::Notice, format!("{name} picks up {}", item.label));
            }
            EntityCall::Avatar(OfAvatar::OnEmote { arg0: super::WAVE, arg1: target }) => {
                self.log.add(Tone::Notice, format!("{name} waves to {}", name_of(*target)));
            }
            EntityCall::Monster(OfMonster::Howl { sound }) => {
                self.log.add_speech(&name, &sound.to_string());
                self.captions.add(entity, &sound.to_string(), true);
            }
            EntityCall::Ferry(ferry::Call::RingBell) => {
                self.log.add(Tone::Notice, "The ferry's bell rings");
                self.captions.add(entity, "Ding, ding!", true);
            }
            _ => {
                let (index, args) = call.describe();
                let method = &entity.type_info().client_methods[index].name;
                let args = Vec::from_iter(args.iter().map(ToString::to_string)).join(", ");
                self.log.add(Tone::Notice, format!("{name}.{method}({args})"));
            }
        }
    }
}
