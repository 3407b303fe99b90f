//! All that the viewer knows and decides. It has no window, socket or clock.

mod action;
mod editor;
mod figure;
mod log;
mod narration;
mod pilot;
mod properties;
#[cfg(test)]
mod tests;
mod text;
mod tracks;

use std::time::Duration;

use arena::{Avatar, Entities, Ferry, Monster, Signpost};
use bw_runtime::filter::{AvatarFilter, AvatarFilterSettings};
use bw_runtime::{AnyEntity, BadLink, EntityId, SendError, Vector3, World};

pub(crate) use self::action::{Action, Key};
pub(crate) use self::editor::Editor;
pub(crate) use self::figure::{Figure, Kind, nearest};
pub(crate) use self::log::{Log, Tone};
pub(crate) use self::narration::Captions;
pub(crate) use self::pilot::{Errand, Pilot};
pub(crate) use self::properties::rows;
pub(crate) use self::text::{printable, wrap};
pub(crate) use self::tracks::{GRAPH_SPAN, TRAIL_SPAN, Tracks};

/// In metres a second.
const RUNNING_SPEED: f32 = 7.0;
const WAVE: u8 = 1;
/// Mostly jitter, which the filter can hide. With much loss, the wait for resends is all one sees.
const SHAKY: BadLink = BadLink { loss: 0.02, jitter: Duration::from_millis(180), ..BadLink::POOR };

pub(crate) type ArenaEntity<'w> = AnyEntity<'w, Entities>;

/// What only the connection's owner can do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Request {
    Simulate(BadLink),
    LogOn,
    Quit,
}

pub(crate) struct Model {
    pub(crate) log: Log,
    pub(crate) editor: Editor,
    pub(crate) pilot: Pilot,
    pub(crate) tracks: Tracks,
    pub(crate) captions: Captions,
    pub(crate) shows_raw: bool,
    /// What the link suffers while `is_link_bad`.
    pub(crate) bad_link: BadLink,
    pub(crate) is_link_bad: bool,
    /// Why there is no session, if there was to be one.
    pub(crate) failure: Option<String>,
    filter: AvatarFilterSettings,
    name: String,
    selected: EntityId,
    requests: Vec<Request>,
}

impl Model {
    /// `name` is the avatar's, to enter the world with.
    pub(crate) fn new(name: &str) -> Self {
        Self {
            log: Log::default(),
            editor: Editor::default(),
            pilot: Pilot::new(RUNNING_SPEED),
            tracks: Tracks::default(),
            captions: Captions::default(),
            shows_raw: false,
            bad_link: SHAKY,
            is_link_bad: false,
            failure: None,
            filter: AvatarFilterSettings::default(),
            name: name.into(),
            selected: EntityId::NONE,
            requests: Vec::new(),
        }
    }

    /// The entity that the user chose, while it is in the world.
    pub(crate) fn selected<'w>(&self, world: &'w World<Entities>) -> Option<ArenaEntity<'w>> {
        world.entity(self.selected).filter(|it| it.is_in_world())
    }

    pub(crate) fn take_requests(&mut self) -> Vec<Request> {
        std::mem::take(&mut self.requests)
    }

    /// Runs one frame, after the world's own.
    pub(crate) fn advance(&mut self, world: &World<Entities>, dt: Duration) {
        if let Err(error) = self.pilot.advance(world, dt) {
            self.pilot.errand = None;
            self.log.add(Tone::Trouble, error);
        }
        // The ferry keeps one speed, so any wobble in its graph is the link's doing.
        let ferry = world.of::<Ferry>().next().map(|it| *it);
        let watched = self.selected(world).filter(|it| it.is_volatile()).or(ferry);
        self.tracks.record(world, watched, self.is_link_bad);
        self.captions.expire(world.client_time());
        self.log.now = world.client_time();
    }

    pub(crate) fn press(&mut self, world: &World<Entities>, key: Key) {
        if !self.editor.is_open() {
            if let Some(action) = Action::of_key(key) {
                self.perform(world, action);
            }
        } else if let Some(line) = self.editor.press(key) {
            match line.parse() {
                Ok(action) => self.perform(world, action),
                Err(complaint) => self.log.add(Tone::Trouble, complaint),
            }
        }
    }

    /// Selects what is within `radius` of a point, or else walks there. Returns whether it selected.
    pub(crate) fn click(&mut self, world: &World<Entities>, at: Vector3, radius: f32) -> bool {
        let hit = figure::at(world, at, radius);
        match hit {
            Some(entity) => self.selected = entity.id(),
            None => self.pilot.errand = Some(Errand::Walk(at)),
        }
        hit.is_some()
    }

    pub(crate) fn perform(&mut self, world: &World<Entities>, action: Action) {
        if let Err(Refusal(reason)) = self.try_to(world, action) {
            self.log.add(Tone::Trouble, reason);
        }
    }

    fn try_to(&mut self, world: &World<Entities>, action: Action) -> Result<(), Refusal> {
        let me = || {
            let me = world.player_as::<Avatar>().filter(|it| it.is_in_world());
            me.ok_or(Refusal::from("You are not in the world"))
        };
        let others = || world.entities().filter(|it| !it.is_player());
        match action {
            Action::Type(start) => self.editor.open(start),
            Action::Say(text) => me()?.cell().say(&text)?,
            Action::Whisper { to, text } => {
                me()?.base().whisper(&to, &text)?;
                self.log.add_speech(&format!("To {to}"), &text);
            }
            Action::Go(to) => self.pilot.errand = Some(Errand::Walk(to)),
            Action::Select(name) => {
                let named = world.entities().filter(|it| figure::answers_to(*it, &name));
                let found = nearest(me()?.position(), named);
                self.selected = found.ok_or(Refusal(format!("No {name:?} is in view")))?.id();
            }
            Action::SelectNext => {
                let next = others().find(|it| it.id() > self.selected).or(others().next());
                self.selected = next.map_or(EntityId::NONE, |it| it.id());
            }
            Action::Cancel => {
                self.selected = EntityId::NONE;
                self.pilot.errand = None;
            }
            Action::Fight => {
                let can_fight =
                    |it: &ArenaEntity<'_>| matches!(Kind::of(*it), Kind::Avatar | Kind::Wolf);
                let wolf = nearest(me()?.position(), world.of::<Monster>().map(|it| *it));
                let foe = self.selected(world).filter(can_fight).or(wolf);
                self.selected = foe.ok_or(Refusal::from("There is nothing to fight"))?.id();
                self.pilot.errand = Some(Errand::Fight(self.selected));
            }
            Action::Use => {
                let is_thing =
                    |it: &ArenaEntity<'_>| !matches!(Kind::of(*it), Kind::Avatar | Kind::Wolf);
                let thing = nearest(me()?.position(), others().filter(is_thing));
                let target = self.selected(world).filter(|it| !it.is_player()).or(thing);
                self.interact(target.ok_or(Refusal::from("There is nothing to use"))?)?;
            }
            Action::Drop => {
                let last = me()?.props().inventory.len().checked_sub(1);
                let slot = last.ok_or(Refusal::from("Your backpack is empty"))?;
                me()?.cell().drop_item(slot.try_into().unwrap_or(u8::MAX))?;
            }
            Action::ToggleRaw => self.shows_raw = !self.shows_raw,
            Action::ToggleLink => self.set_link(!self.is_link_bad),
            Action::Link(conditions) => {
                self.bad_link = conditions;
                self.set_link(true);
            }
            Action::Filter(updates) => {
                self.filter.latency_frames = updates;
                for entity in world.entities().filter(|it| it.is_volatile()) {
                    self.smooth(entity);
                }
                self.log.add(Tone::Notice, format!("The filter stays {updates} updates behind"));
            }
            Action::Help => {
                for line in action::HELP {
                    self.log.add(Tone::Detail, line);
                }
            }
            Action::Reconnect => {
                if self.failure.is_none() {
                    return Err(Refusal::from("The session has not ended"));
                }
                self.failure = None;
                self.requests.push(Request::LogOn);
            }
            Action::Quit => self.requests.push(Request::Quit),
        }
        Ok(())
    }

    /// Does the natural thing with an entity.
    fn interact(&mut self, target: ArenaEntity<'_>) -> Result<(), Refusal> {
        if let Some(ferry) = target.downcast::<Ferry>() {
            return Ok(ferry.cell().pull_rope()?);
        }
        if let Some(sign) = target.downcast::<Signpost>() {
            self.log.add_speech("Signpost", &sign.props().lines.join(" / "));
            return Ok(());
        }
        match (Kind::of(target), target.world().player_as::<Avatar>()) {
            (Kind::Wolf, _) => self.pilot.errand = Some(Errand::Fight(target.id())),
            (Kind::Item, _) => self.pilot.errand = Some(Errand::PickUp(target.id())),
            (Kind::Avatar, Some(me)) => me.cell().emote(WAVE, target.id().0)?,
            _ => return Err(Refusal(format!("{target} has no use"))),
        }
        Ok(())
    }

    fn smooth(&self, entity: ArenaEntity<'_>) {
        entity.set_filter(Some(Box::new(AvatarFilter::new(self.filter))));
    }

    fn set_link(&mut self, is_bad: bool) {
        self.is_link_bad = is_bad;
        let BadLink { loss, latency, jitter, .. } = self.bad_link;
        if is_bad {
            let loss = loss * 100.0;
            let notice = format!("Bad link: {loss:.0}% loss, {latency:?} delay, {jitter:?} jitter");
            self.requests.push(Request::Simulate(self.bad_link));
            self.log.add(Tone::Notice, notice);
        } else {
            self.requests.push(Request::Simulate(BadLink::default()));
            self.log.add(Tone::Notice, "The link is good again");
        }
    }
}

/// Why an action was not taken, in words for the log.
struct Refusal(String);

impl From<&str> for Refusal {
    fn from(reason: &str) -> Self {
        Self(reason.into())
    }
}

impl From<SendError> for Refusal {
    fn from(error: SendError) -> Self {
        Self(format!("Not sent: {error}"))
    }
}
