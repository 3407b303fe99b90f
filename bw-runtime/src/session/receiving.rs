//! What arrives on a session's sockets.

use std::io;
use std::net::SocketAddrV4;

use super::{LINGER, LinkId, Purpose, Session, Stage};
use crate::login::{LogOnError, LoginReply};
use crate::mercury::{LinkError, Message, Messages, Transport};
use crate::protocol::{ProtocolError, ServerMessage, Update};
use crate::schema::Schema;
use crate::world::Reach;
use crate::{Event, Handler, LogOffReason, Way};

/// Something that ends the use of the present link, and so waits until it is no longer being read.
enum Turn {
    LoginReply(LoginReply),
    Switch { address: SocketAddrV4, resets: bool, reply_id: Option<u32> },
    Fail(LogOnError),
    End(LogOffReason),
}

impl From<ProtocolError> for Turn {
    fn from(error: ProtocolError) -> Self {
        Self::End(LogOffReason::Protocol(error))
    }
}

impl<S: Schema> Session<S> {
    /// Takes a datagram or a piece of a stream, decrypting it in place, and runs the callbacks of
    /// what it completes.
    pub fn receive(&mut self, link: LinkId, bytes: &mut [u8], handler: &mut impl Handler<S>) {
        let now = self.now;
        let Some(mut current) = self.link.take_if(|current| current.id == link) else {
            if let Some((retired, _)) = self.retired.iter_mut().find(|(it, _)| it.id == link) {
                retired.receive(now, bytes, |_| {}).ok();
            }
            return;
        };
        let mut turn = None;
        let outcome = current.receive(now, bytes, |messages| {
            if turn.is_none() {
                turn = self.read_bundle(messages, handler).err();
            }
        });
        self.link = Some(current);
        match (turn, outcome) {
            (Some(turn), _) => self.take_turn(turn, handler),
            (None, Ok(())) => {}
            (None, Err(LinkError::Closed)) => {
                self.closed(link, &io::ErrorKind::UnexpectedEof.into(), handler)
            }
            (None, Err(error)) => self.take_turn(ProtocolError::Link(error).into(), handler),
        }
    }

    /// Takes the news that a socket has failed, or that its stream has ended.
    ///
    /// Over UDP this only colours the error if the server never answers.
    pub fn closed(&mut self, link: LinkId, error: &io::Error, handler: &mut impl Handler<S>) {
        if self.link.as_ref().is_none_or(|current| current.id != link) {
            return;
        }
        if let Stage::LoginApp { last_error, .. } = &mut self.stage {
            *last_error = Some(error.kind());
        }
        match self.stage {
            _ if self.config.transport == Transport::Udp => {}
            Stage::Online { .. } | Stage::LoggingOff { .. } => {
                self.end(LogOffReason::Closed(error.kind()), handler);
            }
            // The next attempt opens another.
            _ => self.retire_link(std::time::Duration::ZERO),
        }
    }

    /// Takes the news that a socket could not be opened, which ends the login.
    pub fn open_failed(&mut self, link: LinkId, error: &io::Error, handler: &mut impl Handler<S>) {
        if self.link.as_ref().is_some_and(|current| current.id == link) {
            self.fail(LogOnError::Socket(error.to_string()), handler);
        }
    }

    #[inline(always)]
    fn read_bundle(
        &mut self,
        mut messages: Messages<'_>,
        handler: &mut impl Handler<S>,
    ) -> Result<(), Turn> {
        if let Stage::LoginApp { login, .. } = &self.stage {
            let reply = login.find_reply(messages, &self.cipher_key);
            return reply
                .map_or(Ok(()), |reply| Err(reply.map_or_else(Turn::Fail, Turn::LoginReply)));
        }
        loop {
            match self.read_messages(&mut messages, handler) {
                Err(Turn::End(LogOffReason::Protocol(error))) if error.is_skippable() => {
                    tracing::warn!(%error, "skipped a message");
                    self.world.announce(handler, Event::Skipped(&error));
                }
                outcome => return outcome,
            }
        }
    }

    /// Reads on to the end of the bundle, or to a message that fails.
    #[inline]
    fn read_messages(
        &mut self,
        messages: &mut Messages<'_>,
        handler: &mut impl Handler<S>,
    ) -> Result<(), Turn> {
        if self.takes_short_cuts()
            && let Some(tick) = self.resolver.next_opening(messages)
        {
            self.world.apply_tick(tick, handler);
        }
        loop {
            while self.takes_short_cuts()
                && let Some(moved) = self.resolver.next_packed(messages)
            {
                self.world.apply_move(&moved, handler)?;
            }
            let remaining = messages.remaining();
            let message = match messages.next_if_fixed(ServerMessage::size) {
                Some((id, body)) => Message { id, reply_id: None, body },
                None => match self.resolver.next(messages, &self.world)? {
                    Some(message) => message,
                    None => return Ok(()),
                },
            };
            self.read_message(message, remaining - messages.remaining(), handler)?;
        }
    }

    /// Whether the messages that fill most bundles can go past [`Self::read_message`].
    #[inline]
    fn takes_short_cuts(&self) -> bool {
        !self.config.counts_traffic && !matches!(self.stage, Stage::BaseApp { .. })
    }

    #[inline]
    fn read_message(
        &mut self,
        message: Message<'_>,
        size: usize,
        handler: &mut impl Handler<S>,
    ) -> Result<(), Turn> {
        if let Some((reply_id, answer)) = message.as_reply() {
            return self.follow_base_app_reply(reply_id, answer, handler).map_err(Turn::Fail);
        }
        // It is read where it lies. A copy would have to wait for the writes that made it.
        let resolved = self.resolver.resolve(message);
        let update = match resolved {
            Ok(ref update) => update,
            Err(error) if ServerMessage::is_creation(message.id) && error.is_skippable() => {
                return Err(ProtocolError::Creation(Box::new(error)).into());
            }
            Err(error) => return Err(error.into()),
        };
        if self.config.counts_traffic {
            let subject = self.world.subject(message.id, update.as_ref());
            self.world.outbox_mut().traffic.get_or_insert_default().count(
                Way::ToClient,
                subject,
                size,
            );
        }
        match *update {
            None => Ok(()),
            // An unreliable packet can overtake the reply.
            Some(_) if matches!(self.stage, Stage::BaseApp { .. }) => Ok(()),
            Some(Update::LoggedOff) => Err(Turn::End(LogOffReason::by_server(message.body))),
            Some(Update::SwitchBaseApp { address, resets }) => {
                Err(Turn::Switch { address, resets, reply_id: message.reply_id })
            }
            Some(ref update) => match self.world.apply_borrowed(update, handler) {
                Ok(()) => Ok(()),
                Err(error) => Err(self.escalate(update, error).into()),
            },
        }
    }

    /// Makes an error fatal if the session could not in fact go on without its update.
    #[cold]
    fn escalate(&self, update: &Update<'_>, error: ProtocolError) -> ProtocolError {
        let is_needed = match *update {
            Update::CreateBasePlayer { .. } | Update::CreateCellPlayer { .. } => true,
            Update::Create { id, .. } => self.world.type_of(id).is_none(),
            _ => false,
        };
        if is_needed && error.is_skippable() {
            ProtocolError::Creation(Box::new(error))
        } else {
            error
        }
    }

    fn take_turn(&mut self, turn: Turn, handler: &mut impl Handler<S>) {
        let is_up = matches!(self.stage, Stage::Online { .. } | Stage::LoggingOff { .. });
        let outcome = match turn {
            Turn::LoginReply(reply) => self.follow_login_reply(reply),
            Turn::Switch { address, resets, reply_id } => match self.stage {
                Stage::Online { session_key } => {
                    self.switch(address, session_key, resets, reply_id)
                }
                _ => return self.end(LogOffReason::Unconfirmed, handler),
            },
            Turn::Fail(error) => Err(error),
            Turn::End(reason) if is_up => return self.end(reason, handler),
            Turn::End(reason) => Err(LogOnError::BadReply(match reason {
                LogOffReason::Protocol(error) => error.to_string(),
                other => other.to_string(),
            })),
        };
        outcome.unwrap_or_else(|error| self.fail(error, handler));
    }

    fn switch(
        &mut self,
        address: SocketAddrV4,
        session_key: u32,
        resets: bool,
        reply_id: Option<u32>,
    ) -> Result<(), LogOnError> {
        if let (Some(reply_id), Ok(bundle)) = (reply_id, self.world.outbox_mut().open()) {
            bundle.reply(reply_id, &());
        }
        self.hand_over_bundle();
        self.retire_link(LINGER);
        self.world.outbox_mut().reach = Reach::Switching;
        self.world.drop_downloads();
        self.approach_base_app(address, session_key, Purpose::Switch { resets })
    }
}
