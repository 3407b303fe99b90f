//! One client's messages, both ways.

use std::collections::VecDeque;
use std::time::Duration;

use bstr::BString;

use super::sighting::{Observer, Sighting};
use crate::mercury::{Blowfish, Message, Messages};
use crate::protocol::{ClientMessage, ProtocolError, Resolver, ServerCall, Update};
use crate::schema::Schema;
use crate::stream::{Decode, Rest};
use crate::world::Subject;
use crate::{EntityId, Event, Handler, LogOffReason, Motion, Traffic, Way, World, from_fn};

/// How long a session may be silent. Ten times a stock server's limit, which a game can raise.
const MAX_SILENCE: Duration = Duration::from_secs(300);
/// How long the stragglers of what has ended are still known for what they are.
pub(super) const LINGER: Duration = Duration::from_secs(5);
/// How many entities are remembered after they have left.
const MAX_DEPARTED: usize = 256;

enum ClientState {
    LoggingOn { greeting: BString },
    Switching { resets: bool },
    Online,
    Ended,
}

/// An entity and its type.
type Target = (EntityId, u16);

pub(super) struct Client<S: Schema> {
    pub(super) number: u32,
    pub(super) cipher: Blowfish,
    /// It is the login key for the next BaseApp.
    pub(super) session_key: Option<u32>,
    /// Counts its links.
    pub(super) link: u32,
    pub(super) expiry: Duration,
    pub(super) has_asked_to_leave: bool,
    /// Whether its next call is for a newer player than `caller`.
    pub(super) awaits_player: bool,
    state: ClientState,
    world: World<S>,
    resolver: Resolver,
    last_frame: Duration,
    /// The player as the client knew it. Its calls cross the server's news on the way.
    caller: Option<Target>,
    /// For the same reason, the latest first.
    departed: VecDeque<Target>,
    /// The flag of the player's last explicit move, which holds for the implicit ones after it.
    is_on_ground: bool,
}

impl<S: Schema> Client<S> {
    pub(super) fn new(
        schema: S,
        number: u32,
        cipher: Blowfish,
        greeting: BString,
        now: Duration,
    ) -> Self {
        let resolver = Resolver::new(&schema.info().constants);
        let mut world = World::new(schema);
        world.set_smoothing(|_| None);
        // If the client keeps entities, the server leaves out what it has.
        world.set_entity_cache(MAX_DEPARTED);
        Self {
            number,
            cipher,
            session_key: None,
            link: 0,
            expiry: now.saturating_add(MAX_SILENCE),
            has_asked_to_leave: false,
            awaits_player: true,
            state: ClientState::LoggingOn { greeting },
            world,
            resolver,
            last_frame: now,
            caller: None,
            departed: VecDeque::new(),
            is_on_ground: false,
        }
    }

    pub(super) fn touch(&mut self, now: Duration) {
        if !matches!(self.state, ClientState::Ended) {
            let patience = if self.has_asked_to_leave { LINGER } else { MAX_SILENCE };
            self.expiry = now.saturating_add(patience);
        }
    }

    pub(super) fn take_new_link(&mut self) -> u32 {
        if matches!(self.state, ClientState::Online) {
            self.leave_link(false);
        }
        self.session_key = None;
        self.link
    }

    /// The BaseApp has taken the client.
    pub(super) fn open(&mut self, observer: &mut Observer<'_, S>) {
        let mut handler = relay(self.number, &mut self.departed, observer);
        match &self.state {
            ClientState::LoggingOn { greeting } => {
                self.world.announce(&mut handler, Event::LoggedOn { message: greeting.as_ref() });
            }
            ClientState::Switching { resets: true } => {
                self.resolver.reset(false);
                self.world.reset(false, &mut handler);
            }
            ClientState::Switching { resets: false } => {}
            ClientState::Online | ClientState::Ended => return,
        }
        self.state = ClientState::Online;
    }

    pub(super) fn end(
        &mut self,
        now: Duration,
        reason: LogOffReason,
        observer: &mut Observer<'_, S>,
    ) {
        if !matches!(self.state, ClientState::Ended) {
            self.state = ClientState::Ended;
            let reason = if self.has_asked_to_leave { LogOffReason::Requested } else { reason };
            self.expiry = now.saturating_add(LINGER);
            self.session_key = None;
            self.announce(Event::LoggedOff(&reason), observer);
        }
    }

    pub(super) fn read_from_server(
        &mut self,
        now: Duration,
        mut messages: Messages<'_>,
        traffic: &mut Traffic,
        observer: &mut Observer<'_, S>,
    ) {
        let link = self.link;
        self.world.begin_frame(now - self.last_frame);
        self.last_frame = now;
        while self.link == link && !matches!(self.state, ClientState::Ended) {
            let before = messages.remaining();
            let message = match self.resolver.next(&mut messages, &self.world) {
                Ok(Some(message)) => message,
                Ok(None) => break,
                Err(error) => return self.announce(Event::Skipped(&error), observer),
            };
            match self.read_server_message(
                message,
                before - messages.remaining(),
                traffic,
                observer,
            ) {
                Ok(()) => {}
                Err(error @ ProtocolError::OverLimit(_)) => {
                    self.end(now, LogOffReason::Protocol(error), observer);
                }
                Err(error) => self.announce(Event::Skipped(&error), observer),
            }
        }
        self.world.end_frame(&mut relay(self.number, &mut self.departed, observer));
    }

    pub(super) fn read_from_client(
        &mut self,
        mut messages: Messages<'_>,
        traffic: &mut Traffic,
        observer: &mut Observer<'_, S>,
    ) {
        loop {
            let before = messages.remaining();
            let message = match messages.next(|id| Some(ClientMessage::length(id))) {
                Ok(Some(message)) => message,
                Ok(None) => return,
                Err(error) => return self.announce(Event::Skipped(&error.into()), observer),
            };
            let subject = match self.read_client_message(message, observer) {
                Ok(subject) => subject,
                Err(error) => {
                    self.announce(Event::Skipped(&error), observer);
                    Subject::Message(message.id)
                }
            };
            traffic.count(Way::ToServer, subject, before - messages.remaining());
        }
    }

    fn read_server_message(
        &mut self,
        message: Message<'_>,
        size: usize,
        traffic: &mut Traffic,
        observer: &mut Observer<'_, S>,
    ) -> Result<(), ProtocolError> {
        let update = self.resolver.resolve(message)?;
        traffic.count(
            Way::ToClient,
            Subject::of_server_message(&self.world, message.id, update.as_ref()),
            size,
        );
        match (update, message.as_reply()) {
            (_, Some((_, answer))) if !matches!(self.state, ClientState::Online) => {
                self.session_key = u32::from_bytes(answer).ok();
                self.open(observer);
            }
            (None, _) => {}
            // An unreliable packet can overtake the reply.
            _ if !matches!(self.state, ClientState::Online) => {}
            (Some(Update::LoggedOff), _) => {
                self.end(self.last_frame, LogOffReason::by_server(message.body), observer);
            }
            (Some(Update::SwitchBaseApp { resets, .. }), _) => self.leave_link(resets),
            (Some(update), _) => {
                self.world.apply(update, &mut relay(self.number, &mut self.departed, observer))?;
            }
        }
        Ok(())
    }

    fn read_client_message(
        &mut self,
        Message { id, body, .. }: Message<'_>,
        observer: &mut Observer<'_, S>,
    ) -> Result<Subject, ProtocolError> {
        if let Some(call) = ServerCall::decode(id, body, &self.world.schema().info().constants)? {
            return self.read_call(id, call, observer);
        }
        let player = self.world.player().map_or(EntityId::NONE, |player| player.id());
        let (entity, vehicle, pose, on_ground, number) = match ClientMessage::decode(id, body)? {
            Some(ClientMessage::Move { pose, number }) => {
                (player, self.resolver.vehicle(player), pose, self.is_on_ground, Some(number))
            }
            Some(ClientMessage::MoveExplicit { vehicle, pose, on_ground, number }) => {
                self.is_on_ground = on_ground;
                (player, vehicle, pose, on_ground, Some(number))
            }
            Some(ClientMessage::WardMove { id, pose }) => {
                (id, self.resolver.vehicle(id), pose, false, None)
            }
            Some(ClientMessage::WardMoveExplicit { id, vehicle, pose, on_ground, .. }) => {
                (id, vehicle, pose, on_ground, None)
            }
            other => {
                self.awaits_player |= matches!(other, Some(ClientMessage::EnableEntities {}));
                self.has_asked_to_leave |= matches!(other, Some(ClientMessage::Disconnect { .. }));
                return Ok(Subject::Message(id));
            }
        };
        let motion = Motion { pose: pose.into(), vehicle, on_ground };
        let mut position = motion.pose.position;
        // The server, too, ignores a move that has crossed the entity's end or a loss of control.
        if let Some(entity) = self.world.entity(entity) {
            if entity.move_to(motion).is_ok() {
                position = entity.position();
            }
            observer(self.number, Sighting::Move { entity, motion });
        }
        if let Some(number) = number {
            self.resolver.note_move(number, position);
        }
        Ok(Subject::Message(id))
    }

    fn read_call(
        &mut self,
        message_id: u8,
        ServerCall { side, target, index, args }: ServerCall<Rest<'_>>,
        observer: &mut Observer<'_, S>,
    ) -> Result<Subject, ProtocolError> {
        if let Some(player) = self.world.player().filter(|_| self.awaits_player) {
            self.caller = Some((player.id(), player.type_info().id));
            self.awaits_player = false;
        }
        let found = match self.world.entity(target) {
            _ if target == EntityId::NONE => self.caller,
            Some(entity) => Some((target, entity.type_info().id)),
            None => self.departed.iter().copied().find(|&(id, _)| id == target),
        };
        let (target, type_id) = found.ok_or(ProtocolError::UnknownEntity(target))?;
        let info = self.world.schema().info().get(type_id);
        let info = info.filter(|info| index < info.exposed(side).len());
        let info = info.ok_or(ProtocolError::UnknownMember { entity: target, id: message_id })?;
        let call = ServerCall { side, target, index, args: args.0 };
        observer(self.number, Sighting::Call { info, call });
        Ok(Subject::Exposed(type_id, side, index))
    }

    fn leave_link(&mut self, resets: bool) {
        self.state = ClientState::Switching { resets };
        self.link = self.link.wrapping_add(1);
        self.world.downloads.clear();
    }

    fn announce(&self, event: Event<'_, S>, observer: &mut Observer<'_, S>) {
        observer(
            self.number,
            Sighting::Event { world: &self.world, id: EntityId::NONE, event: &event },
        );
    }
}

fn relay<S: Schema>(
    client: u32,
    departed: &mut VecDeque<Target>,
    observer: &mut Observer<'_, S>,
) -> impl Handler<S> {
    from_fn(move |world, id, event| {
        if let Event::Destroyed = event
            && let Some(entity) = world.entity(id)
        {
            departed.truncate(MAX_DEPARTED - 1);
            departed.push_front((id, entity.type_info().id));
        }
        observer(client, Sighting::Event { world, id, event });
    })
}
