//! What arrives on a session's sockets.

use std::io;
use std::net::SocketAddrV4;
use std::ops::ControlFlow::{self, Break, Continue};
use std::time::Duration;

use super::{LINGER, LinkId, Purpose, Session, SessionState};
use crate::login::{LogOnError, LoginReply};
use crate::mercury::{LinkError, Message, Messages};
use crate::protocol::{ProtocolError, ServerMessage, Update};
use crate::schema::Schema;
use crate::world::{Connectivity, Subject};
use crate::{Event, Handler, LogOffReason, Way};

/// Something that ends the use of the present link, and so waits until it is no longer being read.
enum Transition {
    LoginReply(LoginReply),
    Switch { address: SocketAddrV4, resets: bool, reply_id: Option<u32> },
    Fail(LogOnError),
    End(LogOffReason),
}

impl<S: Schema> Session<S> {
    /// Takes a datagram or a piece of a stream, decrypting it in place, and runs the callbacks of
    /// what it completes.
    pub fn receive(&mut self, link: LinkId, bytes: &mut [u8], handler: &mut impl Handler<S>) {
        let now = self.now;
        // The link is taken out so that `read_bundle` can borrow all of `self`. What needs the link
        // meanwhile returns a `Transition`.
        let Some(mut current) = self.link.take_if(|current| current.id == link) else {
            if let Some((retired, _)) = self.retired.iter_mut().find(|(it, _)| it.id == link) {
                retired.receive(now, bytes, |_| {}).ok();
            }
            return;
        };
        let mut flow = Continue(());
        let received = current.receive(now, bytes, |messages| {
            if flow.is_continue() {
                flow = self.read_bundle(messages, handler);
            }
        });
        self.link = Some(current);
        if let Break(transition) = flow {
            return self.make_transition(transition, handler);
        }
        match received {
            Ok(()) => {}
            Err(LinkError::Closed) => {
                self.closed(link, &io::ErrorKind::UnexpectedEof.into(), handler)
            }
            Err(error) => {
                let reason = LogOffReason::Protocol(error.into());
                self.make_transition(Transition::End(reason), handler);
            }
        }
    }

    /// Takes the news that a socket has failed, or that its stream has ended.
    ///
    /// Over UDP this only adds a cause to the error if the server never answers.
    pub fn closed(&mut self, link: LinkId, error: &io::Error, handler: &mut impl Handler<S>) {
        if self.link.as_ref().is_none_or(|current| current.id != link) {
            return;
        }
        if let SessionState::LoginApp { last_error, .. } = &mut self.state {
            *last_error = Some(error.kind());
        }
        match self.state {
            _ if !self.config.transport.is_stream() => {}
            SessionState::Online { .. } | SessionState::LoggingOff { .. } => {
                self.end(LogOffReason::Closed(error.kind()), handler);
            }
            // The next attempt opens another.
            _ => self.retire_link(Duration::ZERO),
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
    ) -> ControlFlow<Transition> {
        if let SessionState::LoginApp { login, .. } = &self.state {
            return match login.find_reply(messages, &self.cipher_key) {
                None => Continue(()),
                Some(Ok(reply)) => Break(Transition::LoginReply(reply)),
                Some(Err(error)) => Break(Transition::Fail(error)),
            };
        }
        // It resumes after each message that is skipped.
        loop {
            match self.read_messages(&mut messages, handler) {
                Ok(flow) => return flow,
                Err(error) if error.is_skippable() => {
                    tracing::warn!(%error, "skipped a message");
                    self.world.announce(handler, Event::Skipped(&error));
                }
                Err(error) => return Break(Transition::End(LogOffReason::Protocol(error))),
            }
        }
    }

    /// Reads on to the end of the bundle, to a transition, or to a message that fails.
    #[inline]
    fn read_messages(
        &mut self,
        messages: &mut Messages<'_>,
        handler: &mut impl Handler<S>,
    ) -> Result<ControlFlow<Transition>, ProtocolError> {
        // The opening, packed moves and fixed sizes are short cuts for what `Resolver::next` and
        // `read_message` do for any message.
        if self.uses_fast_path()
            && let Some(tick) = self.resolver.next_tick_sync(messages)
        {
            self.world.apply_tick(tick, handler);
        }
        loop {
            while self.uses_fast_path()
                && let Some((moved, alias)) = self.resolver.next_packed_move(messages)
            {
                self.world.apply_move(&moved, alias, handler)?;
            }
            let remaining = messages.remaining();
            let message = match messages.next_if_fixed(ServerMessage::size) {
                Some((id, body)) => Message { id, reply_id: None, body },
                None => match self.resolver.next(messages, &self.world)? {
                    Some(message) => message,
                    None => return Ok(Continue(())),
                },
            };
            let size = remaining - messages.remaining();
            if let Break(transition) = self.read_message(message, size, handler)? {
                return Ok(Break(transition));
            }
        }
    }

    /// Whether the messages that fill most bundles can go past [`Self::read_message`]. Only that
    /// counts traffic, and ignores what comes before the BaseApp's reply.
    #[inline]
    fn uses_fast_path(&self) -> bool {
        !self.config.counts_traffic && !matches!(self.state, SessionState::BaseApp { .. })
    }

    #[inline]
    fn read_message(
        &mut self,
        message: Message<'_>,
        size: usize,
        handler: &mut impl Handler<S>,
    ) -> Result<ControlFlow<Transition>, ProtocolError> {
        if let Some((reply_id, answer)) = message.as_reply() {
            return Ok(match self.handle_base_app_reply(reply_id, answer, handler) {
                Ok(()) => Continue(()),
                Err(error) => Break(Transition::Fail(error)),
            });
        }
        // Borrowed from the `Result`: moving a struct that was just written stalls the processor.
        let resolved = self.resolver.resolve(message);
        let update = match resolved {
            Ok(ref update) => update,
            Err(error) if ServerMessage::is_creation(message.id) && error.is_skippable() => {
                return Err(ProtocolError::Creation(Box::new(error)));
            }
            Err(error) => return Err(error),
        };
        if self.config.counts_traffic {
            let subject = Subject::of_server_message(&self.world, message.id, update.as_ref());
            let traffic = self.world.outbox_mut().traffic.get_or_insert_default();
            traffic.count(Way::ToClient, subject, size);
        }
        Ok(match *update {
            None => Continue(()),
            // An unreliable packet can overtake the reply.
            Some(_) if matches!(self.state, SessionState::BaseApp { .. }) => Continue(()),
            Some(Update::LoggedOff) => {
                Break(Transition::End(LogOffReason::by_server(message.body)))
            }
            Some(Update::SwitchBaseApp { address, resets }) => {
                Break(Transition::Switch { address, resets, reply_id: message.reply_id })
            }
            Some(ref update) => match self.world.apply_borrowed(update, handler) {
                Ok(()) => Continue(()),
                Err(error) => return Err(self.escalate(update, error)),
            },
        })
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

    fn make_transition(&mut self, transition: Transition, handler: &mut impl Handler<S>) {
        let is_up =
            matches!(self.state, SessionState::Online { .. } | SessionState::LoggingOff { .. });
        let outcome = match transition {
            Transition::LoginReply(reply) => self.handle_login_reply(reply),
            Transition::Switch { address, resets, reply_id } => match self.state {
                SessionState::Online { session_key } => {
                    self.switch(address, session_key, resets, reply_id)
                }
                _ => return self.end(LogOffReason::Unconfirmed, handler),
            },
            Transition::Fail(error) => Err(error),
            Transition::End(reason) if is_up => return self.end(reason, handler),
            Transition::End(reason) => Err(LogOnError::BadReply(match reason {
                LogOffReason::Protocol(error) => error.to_string(),
                other => other.to_string(),
            })),
        };
        if let Err(error) = outcome {
            self.fail(error, handler);
        }
    }

    fn switch(
        &mut self,
        address: SocketAddrV4,
        session_key: u32,
        resets: bool,
        reply_id: Option<u32>,
    ) -> Result<(), LogOnError> {
        if let Some(reply_id) = reply_id
            && let Ok(bundle) = self.world.outbox_mut().open()
        {
            bundle.reply(reply_id, &());
        }
        self.send_bundle();
        self.retire_link(LINGER);
        self.world.outbox_mut().connectivity = Connectivity::Switching;
        self.world.downloads.clear();
        self.contact_base_app(address, session_key, Purpose::Switch { resets })
    }
}
