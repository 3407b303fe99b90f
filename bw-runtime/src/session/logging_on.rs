//! From an address and a password to a channel with a BaseApp.

use std::io;
use std::net::{Ipv4Addr, SocketAddrV4};
use std::time::Duration;

use super::link::{Link, Remote};
use super::{JobId, LinkId, Output, Purpose, Session, SessionState};
use crate::login::{Attempts, LogOnError, Login, LoginParams, LoginReply, Progress, split_address};
use crate::mercury::{Bundle, Channel, StreamChannel, UdpChannel};
use crate::protocol::{ClientMessage, Resolver};
use crate::schema::Schema;
use crate::stream::Decode;
use crate::world::Connectivity;
use crate::{Event, Handler};

const MAX_LOOKUP: Duration = Duration::from_secs(30);

impl<S: Schema> Session<S> {
    /// Starts to log on. `address` is a host name or an IPv4 address, with a port unless that is
    /// 20013. For a [hosted](crate::Transport::Hosted) connection it is any name or URL. The outcome
    /// comes as an event in a later frame.
    pub fn log_on(
        &mut self,
        address: &str,
        user: impl AsRef<[u8]>,
        password: impl AsRef<[u8]>,
    ) -> Result<(), LogOnError> {
        if !matches!(self.state, SessionState::Offline) {
            return Err(LogOnError::AlreadyActive);
        }
        if self.config.public_key.is_none() && !self.config.allows_unencrypted_login {
            return Err(LogOnError::NoPublicKey);
        }
        let is_hosted = self.config.transport.is_hosted();
        let host_and_port = if is_hosted { None } else { Some(split_address(address)?) };
        self.server_name = address.into();
        self.cipher_key = self.secrets.cipher_key();
        self.has_lost_calls = false;
        let digest = self.config.digest.unwrap_or(self.world.schema().info().digest);
        let params = LoginParams {
            user: user.as_ref().into(),
            password: password.as_ref().into(),
            cipher_key: &self.cipher_key,
            digest: Some(digest),
            nonce: self.secrets.nonce(),
        };
        let login = Box::new(Login::new(params, digest, self.config.public_key.as_ref())?);
        tracing::info!(address, transport = %self.config.transport, "logging on");
        let Some((host, port)) = host_and_port else {
            self.contact_login_app(login, SocketAddrV4::new(Ipv4Addr::UNSPECIFIED, 0));
            return Ok(());
        };
        match host.parse() {
            Ok(ip) => self.contact_login_app(login, SocketAddrV4::new(ip, port)),
            Err(_) => {
                let job = JobId(self.next_id());
                self.job = Some(Output::Resolve { job, host: host.into(), port });
                self.state = SessionState::Resolving { login, job, deadline: None };
            }
        }
        Ok(())
    }

    /// Takes the answer to an [`Output::Resolve`].
    pub fn resolved(
        &mut self,
        job: JobId,
        result: io::Result<SocketAddrV4>,
        handler: &mut impl Handler<S>,
    ) {
        match std::mem::replace(&mut self.state, SessionState::Offline) {
            SessionState::Resolving { login, job: awaited, .. } if job == awaited => match result {
                Ok(found) => self.contact_login_app(login, found),
                Err(error) => self.fail(self.bad_address(&error.to_string()), handler),
            },
            other => self.state = other,
        }
    }

    /// Takes the answer to an [`Output::Solve`].
    pub fn solved(
        &mut self,
        job: JobId,
        result: Result<Vec<u8>, String>,
        handler: &mut impl Handler<S>,
    ) {
        if let SessionState::LoginApp { login, job: awaited, .. } = &mut self.state
            && awaited.take_if(|awaited| *awaited == job).is_some()
            && let Err(error) = login.solved(self.now, result)
        {
            self.fail(error, handler);
        }
    }

    /// How often the present step of a login has sent its request. More than once shows a server or
    /// a link under strain.
    pub fn login_attempts(&self) -> u8 {
        match &self.state {
            SessionState::LoginApp { login, .. } => login.attempt_count(),
            SessionState::BaseApp { attempts, .. } => attempts.count(),
            _ => 0,
        }
    }

    /// Makes the next attempt, if one is due.
    pub(super) fn poll_login(&mut self) -> Result<(), LogOnError> {
        let now = self.now;
        let transport = self.config.transport;
        // A stream delivers what it was given, so it is asked again only if it has been lost.
        let has_requested = transport.is_stream() && self.link.is_some();
        match &mut self.state {
            SessionState::Resolving { deadline, .. } => {
                let deadline = *deadline.get_or_insert(now + MAX_LOOKUP);
                if now >= deadline {
                    return Err(self.bad_address("the look-up timed out"));
                }
            }
            SessionState::LoginApp { login, last_error, .. } => {
                let due = login.poll(now, LogOnError::NoLoginAppResponse(*last_error))?;
                if due.is_some_and(|attempt| attempt == 1 || !has_requested) {
                    let bundle = login.attempt(transport, &mut *self.secrets);
                    self.send_request(self.login_app, &bundle, false)?;
                }
            }
            SessionState::BaseApp { attempts, address, login_key, .. } => {
                let due =
                    attempts.poll(now).map_err(|_| LogOnError::NoBaseAppResponse(*address))?;
                // Once the BaseApp has spoken the key is spent, and acks recover a lost reply.
                let is_heard = self.link.as_ref().is_some_and(|link| link.last_heard().is_some());
                if let Some(attempt) = due.filter(|_| !has_requested && !is_heard) {
                    let mut bundle = Bundle::new(transport);
                    let address = *address;
                    let reply_id = attempts.new_reply_id(&mut *self.secrets);
                    bundle.request(0, ClientMessage::length(0), reply_id, &(*login_key, attempt));
                    self.send_request(address, &bundle, true)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn handle_login_reply(&mut self, reply: LoginReply) -> Result<(), LogOnError> {
        let id = JobId(self.next_id());
        let SessionState::LoginApp { login, job, .. } = &mut self.state else { return Ok(()) };
        match login.handle_reply(self.now, reply, &self.config.challenges)? {
            Some(Progress::Accepted { base_app, login_key, message }) => {
                self.retire_link(Duration::ZERO);
                self.contact_base_app(base_app, login_key, Purpose::LogOn { message })?;
            }
            Some(Progress::Solve(puzzle)) => {
                *job = Some(id);
                self.job = Some(Output::Solve { job: id, puzzle });
            }
            None => {}
        }
        Ok(())
    }

    pub(super) fn contact_base_app(
        &mut self,
        address: SocketAddrV4,
        login_key: u32,
        purpose: Purpose,
    ) -> Result<(), LogOnError> {
        tracing::debug!(%address, "contacting a BaseApp");
        self.state =
            SessionState::BaseApp { attempts: Attempts::default(), address, login_key, purpose };
        // Only the host knows where a hosted connection leads, so that choice is its own.
        if self.config.transport.is_hosted()
            || (self.config.allows_base_app)(self.login_app, address)
        {
            Ok(())
        } else {
            Err(LogOnError::BaseAppNotAllowed(address))
        }
    }

    /// Takes a reply on the channel, which may be the one that opens the session.
    pub(super) fn handle_base_app_reply(
        &mut self,
        reply_id: u32,
        answer: &[u8],
        handler: &mut impl Handler<S>,
    ) -> Result<(), LogOnError> {
        let SessionState::BaseApp { attempts, login_key, .. } = &self.state else { return Ok(()) };
        if !attempts.is_awaited(reply_id) {
            return Ok(());
        }
        let session_key = u32::from_bytes(answer).ok().filter(|key| ![0, *login_key].contains(key));
        let session_key =
            session_key.ok_or_else(|| LogOnError::BadReply("the session key is not new".into()))?;
        let SessionState::BaseApp { purpose, .. } =
            std::mem::replace(&mut self.state, SessionState::Online { session_key })
        else {
            return Ok(());
        };
        if matches!(purpose, Purpose::LogOn { .. }) {
            self.world.clear_server_entities(handler);
            self.resolver = Resolver::new(&self.world.schema().info().constants);
            self.resolver.limit_inflation(self.config.limits.max_stored);
        }
        let outbox = self.world.outbox_mut();
        outbox.clear();
        outbox.connectivity = Connectivity::Online { session_key };
        outbox.bundle = Bundle::with_mtu(self.config.transport, self.config.mtu);
        match purpose {
            Purpose::LogOn { message } => {
                tracing::info!("logged on");
                outbox.urgent_message(ClientMessage::EnableEntities {});
                self.world.announce(handler, Event::LoggedOn { message: message.as_ref() });
            }
            Purpose::Switch { resets: true } => {
                self.resolver.reset(false);
                self.world.reset(false, handler);
            }
            Purpose::Switch { resets: false } => {}
        }
        Ok(())
    }

    fn contact_login_app(&mut self, login: Box<Login>, address: SocketAddrV4) {
        self.login_app = address;
        self.state = SessionState::LoginApp { login, job: None, last_error: None };
    }

    /// Sends a request in the clear. A BaseApp encrypts all that follows it.
    fn send_request(
        &mut self,
        address: SocketAddrV4,
        request: &Bundle,
        is_base_app: bool,
    ) -> Result<(), LogOnError> {
        let mut link = self.link.take().unwrap_or_else(|| self.new_link(address, is_base_app));
        let fits = link.request(request);
        if is_base_app && let Some(Channel::Stream(stream)) = &mut link.channel {
            stream.encrypt(Some(self.cipher()));
        }
        self.link = Some(link);
        if fits { Ok(()) } else { Err(LogOnError::TooLong) }
    }

    fn new_link(&mut self, address: SocketAddrV4, is_base_app: bool) -> Box<Link> {
        let transport = self.config.transport;
        let limit = self.config.limits.max_bundle;
        let channel = if transport.is_stream() {
            let host = address.to_string();
            let key = self.secrets.handshake_key();
            Some(Channel::Stream(StreamChannel::connect(transport, &host, key, limit)))
        } else if is_base_app {
            let channel = UdpChannel::new(Some(self.cipher()), limit);
            Some(Channel::Udp(channel.with_mtu(self.config.mtu)))
        } else {
            None
        };
        let remote = if transport.is_hosted() {
            Remote::Named {
                name: self.server_name.clone(),
                base_app: is_base_app.then_some(address),
            }
        } else {
            Remote::Socket(address)
        };
        Box::new(Link::new(LinkId(self.next_id()), remote, transport, channel))
    }

    fn bad_address(&self, reason: &str) -> LogOnError {
        LogOnError::BadAddress { address: self.server_name.clone(), reason: reason.into() }
    }
}
