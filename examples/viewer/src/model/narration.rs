//! Turns the world's events into log lines, and into captions over entities.

use std::collections::VecDeque;

use arena::{Account, Entities, EntityCall, avatar, ferry, monster};

use bw_runtime::{EntityId, Event, Handler, Vector3, World};

use super::{ArenaEntity, Errand, Figure, Model, Tone, printable};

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

    fn add(&mut self, over: ArenaEntity<'_>, text: &str, is_speech: bool) {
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
            Event::LogOnFailed(_) | Event::LoggedOff(_) => self.fail(&sentence(world, id, event)),
            Event::Skipped(_) => self.log.add(Tone::Trouble, sentence(world, id, event)),
            _ => {
                if let Some(entity) = world.entity(id) {
                    self.on_entity_event(entity, event);
                }
            }
        }
    }
}

/// An event's description, with a capital letter.
fn sentence(world: &World<Entities>, id: EntityId, event: &Event<'_, Entities>) -> String {
    let mut text = event.describe(world, id).to_string();
    if let Some(first) = text.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    text
}

impl Model {
    fn fail(&mut self, reason: &str) {
        self.log.add(Tone::Trouble, reason);
        self.failure = Some(printable(reason));
        self.pilot.errand = None;
    }

    fn on_entity_event(&mut self, entity: ArenaEntity<'_>, event: &Event<'_, Entities>) {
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
            Event::Changed(_) if entity.id() == self.selected || entity.is_player() => {
                self.log_member(Tone::Detail, entity, event);
            }
            Event::Call(call) => {
                let is_known = self.on_call(entity, call);
                if !is_known {
                    self.log_member(Tone::Notice, entity, event);
                }
            }
            _ => {}
        }
    }

    /// Logs a call or a change as it is, such as `Greyfang.health = 82`.
    fn log_member(&mut self, tone: Tone, entity: ArenaEntity<'_>, event: &Event<'_, Entities>) {
        let detail = event.describe(entity.world(), entity.id()).detail;
        self.log.add(tone, format!("{}.{detail}", Figure::of(entity).name));
    }

    /// Shows a call in words of its own, and returns whether there are any for it.
    fn on_call(&mut self, entity: ArenaEntity<'_>, call: &EntityCall<'_>) -> bool {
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
                if self.pilot.errand == Some(Errand::Fight(entity.id())) {
                    self.pilot.errand = None;
                }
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
            _ => return false,
        }
        true
    }
}
