//! From an address and a password to a channel with a BaseApp.

use std::io;
use std::net::SocketAddrV4;
use std::time::Duration;

use super::link::Link;
use super::{JobId, LinkId, Output, Purpose, Session, Stage};
use crate::login::{Attempts, DEFAULT_PORT, LogOnError, Login, LoginParams, LoginReply, Progress};
use crate::mercury::{Bundle, Channel, StreamChannel, Transport, UdpChannel};
use crate::protocol::{ClientMessage, Resolver};
use crate::schema::Schema;
use crate::stream::Decode;
use crate::world::Reach;
use crate::{Event, Handler};

const MAX_LOOKUP: Duration = Duration::from_secs(30);

impl<S: Schema> Session<S> {
    /// Starts to log on. `address` is a host name or an IPv4 address, with a port unless that is
    /// 20013. The outcome comes as an event in a later frame.
    pub fn log_on(
        &mut self,
        address: &str,
        user: impl AsRef<[u8]>,
        password: impl AsRef<[u8]>,
    ) -> Result<(), LogOnError> {
        if !matches!(self.stage, Stage::Offline) {
            return Err(LogOnError::AlreadyActive);
        }
        if self.config.public_key.is_none() && !self.config.allows_unencrypted_login {
            return Err(LogOnError::NoPublicKey);
        }
        let (host, port) = split_address(address)?;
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
        let login = Login::new(params, digest, self.config.public_key.as_ref())?;
        tracing::info!(address, transport = %self.config.transport, "logging on");
        match host.parse() {
            Ok(ip) => self.approach_login_app(login, SocketAddrV4::new(ip, port)),
            Err(_) => {
                let job = JobId(self.next_id());
                self.job = Some(Output::Resolve { job, host: host.into(), port });
                self.stage =
                    Stage::Resolving { login, address: address.into(), job, deadline: None };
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
        match std::mem::replace(&mut self.stage, Stage::Offline) {
            Stage::Resolving { login, address, job: awaited, .. } if job == awaited => match result
            {
                Ok(found) => self.approach_login_app(login, found),
                Err(error) => {
                    self.fail(
                        LogOnError::BadAddress { address, reason: error.to_string() },
                        handler,
                    );
                }
            },
            other => self.stage = other,
        }
    }

    /// Takes the answer to an [`Output::Solve`].
    pub fn solved(
        &mut self,
        job: JobId,
        result: Result<Vec<u8>, String>,
        handler: &mut impl Handler<S>,
    ) {
        if let Stage::LoginApp { login, job: awaited, .. } = &mut self.stage
            && awaited.take_if(|awaited| *awaited == job).is_some()
            && let Err(error) = login.solved(self.now, result)
        {
            self.fail(error, handler);
        }
    }

    /// Whether the login has had to ask again, which shows a server or a link under strain.
    #[cfg(feature = "swarm")]
    pub(crate) fn is_login_late(&self) -> bool {
        match &self.stage {
            Stage::LoginApp { login, .. } => login.has_repeated(),
            Stage::BaseApp { attempts, .. } => attempts.has_repeated(),
            _ => false,
        }
    }

    /// Makes the next attempt, if one is due.
    pub(super) fn poll_login(&mut self) -> Result<(), LogOnError> {
        let now = self.now;
        let transport = self.config.transport;
        // A stream delivers what it was given, so it is asked again only if it has been lost.
        let is_asked = transport != Transport::Udp && self.link.is_some();
        match &mut self.stage {
            Stage::Resolving { address, deadline, .. } => {
                let deadline = *deadline.get_or_insert(now + MAX_LOOKUP);
                if now >= deadline {
                    let reason = "the look-up timed out".into();
                    return Err(LogOnError::BadAddress { address: address.clone(), reason });
                }
            }
            Stage::LoginApp { login, last_error, .. } => {
                let due = login.poll(now, LogOnError::NoLoginAppResponse(*last_error))?;
                if due.is_some_and(|attempt| attempt == 1 || !is_asked) {
                    let bundle = login.attempt(transport, &mut *self.secrets);
                    self.ask(self.login_app, &bundle, false)?;
                }
            }
            Stage::BaseApp { attempts, address, login_key, .. } => {
                let due =
                    attempts.poll(now).map_err(|_| LogOnError::NoBaseAppResponse(*address))?;
                // Once the BaseApp has spoken the key is spent, and acks recover a lost reply.
                let is_heard = self.link.as_ref().is_some_and(|link| link.last_heard().is_some());
                if let Some(attempt) = due.filter(|_| !is_asked && !is_heard) {
                    let mut bundle = Bundle::new(transport);
                    let address = *address;
                    let reply_id = attempts.new_reply_id(&mut *self.secrets);
                    bundle.request(0, ClientMessage::length(0), reply_id, &(*login_key, attempt));
                    self.ask(address, &bundle, true)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn follow_login_reply(&mut self, reply: LoginReply) -> Result<(), LogOnError> {
        let id = JobId(self.next_id());
        let Stage::LoginApp { login, job, .. } = &mut self.stage else { return Ok(()) };
        match login.follow(self.now, reply, &self.config.challenges)? {
            Some(Progress::Accepted { base_app, login_key, message }) => {
                self.retire_link(Duration::ZERO);
                self.approach_base_app(base_app, login_key, Purpose::LogOn { message })?;
            }
            Some(Progress::Solve(puzzle)) => {
                (*job, self.job) = (Some(id), Some(Output::Solve { job: id, puzzle }));
            }
            None => {}
        }
        Ok(())
    }

    pub(super) fn approach_base_app(
        &mut self,
        address: SocketAddrV4,
        login_key: u32,
        purpose: Purpose,
    ) -> Result<(), LogOnError> {
        tracing::debug!(%address, "approaching a BaseApp");
        self.stage = Stage::BaseApp { attempts: Attempts::default(), address, login_key, purpose };
        let is_allowed = (self.config.allows_base_app)(self.login_app, address);
        is_allowed.then_some(()).ok_or(LogOnError::BaseAppNotAllowed(address))
    }

    /// Takes a reply on the channel, which may be the one that opens the session.
    pub(super) fn follow_base_app_reply(
        &mut self,
        reply_id: u32,
        answer: &[u8],
        handler: &mut impl Handler<S>,
    ) -> Result<(), LogOnError> {
        let Stage::BaseApp { attempts, login_key, .. } = &self.stage else { return Ok(()) };
        if !attempts.is_awaited(reply_id) {
            return Ok(());
        }
        let session_key = u32::from_bytes(answer).ok().filter(|key| ![0, *login_key].contains(key));
        let session_key =
            session_key.ok_or_else(|| LogOnError::BadReply("the session key is not new".into()))?;
        let Stage::BaseApp { purpose, .. } =
            std::mem::replace(&mut self.stage, Stage::Online { session_key })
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
        outbox.reach = Reach::Online { session_key };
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

    fn approach_login_app(&mut self, login: Login, address: SocketAddrV4) {
        self.login_app = address;
        self.stage = Stage::LoginApp { login, job: None, last_error: None };
    }

    /// Sends a request in the clear. A BaseApp encrypts all that follows it.
    fn ask(
        &mut self,
        address: SocketAddrV4,
        request: &Bundle,
        is_base_app: bool,
    ) -> Result<(), LogOnError> {
        let mut link = self.link.take().unwrap_or_else(|| self.new_link(address, is_base_app));
        let fits = link.request(request);
        if let (true, Some(Channel::Stream(stream))) = (is_base_app, &mut link.channel) {
            stream.encrypt(Some(self.cipher()));
        }
        self.link = Some(link);
        fits.then_some(()).ok_or(LogOnError::TooLong)
    }

    fn new_link(&mut self, address: SocketAddrV4, is_base_app: bool) -> Box<Link> {
        let transport = self.config.transport;
        let limit = self.config.limits.max_bundle;
        let channel = if transport == Transport::Udp {
            let channel = || UdpChannel::new(Some(self.cipher()), limit).with_mtu(self.config.mtu);
            is_base_app.then(|| Channel::Udp(channel()))
        } else {
            let host = address.to_string();
            let key = self.secrets.handshake_key();
            Some(Channel::Stream(StreamChannel::connect(transport, &host, key, limit)))
        };
        Box::new(Link::new(LinkId(self.next_id()), address, transport, channel))
    }
}

pub(crate) fn split_address(address: &str) -> Result<(&str, u16), LogOnError> {
    let parts = match address.trim().split_once(':') {
        None => Some((address.trim(), DEFAULT_PORT)),
        Some((host, port)) => port.parse().ok().map(|port| (host, port)),
    };
    parts.filter(|&(host, port)| !host.is_empty() && port != 0).ok_or_else(|| {
        LogOnError::BadAddress {
            address: address.into(),
            reason: "expected HOST or HOST:PORT, and BigWorld has no IPv6".into(),
        }
    })
}
