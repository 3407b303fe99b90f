//! A session in simulated time, whose server says what a test tells it to.

use std::net::SocketAddrV4;
use std::time::Duration;

use bw_runtime::login::{LoginMessage, LoginReply, Puzzle, Secrets};
use bw_runtime::mercury::{Blowfish, Bundle, Messages, UdpChannel};
use bw_runtime::protocol::{ClientMessage, ServerMessage};
use bw_runtime::schema::EntityType;
use bw_runtime::session::{JobId, LinkId, Output, Session};
use bw_runtime::stream::Rest;
use bw_runtime::{Config, EntityId, Error, Status, Transport};
use bw_tests::arena::{Account, Entities};
use bw_tests::scene::Log;

pub(super) const PASSWORD: &str = "wonderland";
pub(super) const CIPHER_KEY: [u8; 16] = *b"sixteen byte key";
pub(super) const LOGIN_KEY: u32 = 0x1122_3344;
pub(super) const SESSION_KEY: u32 = 0x5566_7788;
pub(super) const TICK: Duration = Duration::from_millis(100);

/// Reply ids count up from 1.
struct KnownSecrets(u32);

impl Secrets for KnownSecrets {
    fn cipher_key(&mut self) -> [u8; 16] {
        CIPHER_KEY
    }

    fn nonce(&mut self) -> u32 {
        7
    }

    fn reply_id(&mut self) -> u32 {
        self.0 += 1;
        self.0
    }

    fn handshake_key(&mut self) -> [u8; 16] {
        [0; 16]
    }
}

pub(super) struct Scripted {
    pub(super) session: Session<Entities>,
    pub(super) now: Duration,
    pub(super) log: Log,
    pub(super) errors: Vec<Error>,
    /// The sockets that are open, oldest first.
    pub(super) links: Vec<LinkId>,
    /// The reply id of each request to the LoginApp or a BaseApp.
    pub(super) requests: Vec<u32>,
    pub(super) solutions: Vec<Vec<u8>>,
    pub(super) puzzle: Option<(JobId, Puzzle)>,
    /// The id and body of each message that has reached the BaseApp.
    pub(super) sent: Vec<(u8, Vec<u8>)>,
    /// Whether what the client sends on its channel is lost.
    pub(super) loses_uplink: bool,
    channel: Option<(LinkId, UdpChannel)>,
}

pub(super) fn plain_config() -> Config {
    Config { allows_unencrypted_login: true, ..Config::default() }
}

pub(super) fn cipher() -> Blowfish {
    Blowfish::new(&CIPHER_KEY).unwrap()
}

pub(super) fn base_app() -> SocketAddrV4 {
    "127.0.0.1:20015".parse().unwrap()
}

pub(super) fn accepted(base_app: SocketAddrV4) -> LoginReply {
    LoginReply::Accepted { base_app, login_key: LOGIN_KEY, message: "".into() }
}

impl Scripted {
    /// A session that has sent its first request to `login_app`.
    pub(super) fn logging_on_to(login_app: &str, config: Config) -> Self {
        let mut session = Session::with_secrets(Entities, config, KnownSecrets(0));
        session.log_on(login_app, "alice", PASSWORD).unwrap();
        let mut scripted = Self {
            session,
            now: Duration::ZERO,
            log: Log::default(),
            errors: Vec::new(),
            links: Vec::new(),
            requests: Vec::new(),
            solutions: Vec::new(),
            puzzle: None,
            sent: Vec::new(),
            loses_uplink: false,
            channel: None,
        };
        scripted.frame(Duration::ZERO);
        scripted
    }

    pub(super) fn logging_on(config: Config) -> Self {
        Self::logging_on_to("127.0.0.1", config)
    }

    /// A session whose player is an Account, with nothing logged or sent yet.
    pub(super) fn online(config: Config) -> Self {
        let mut scripted = Self::logging_on(config);
        scripted.answer_login(&accepted(base_app()));
        scripted.open_channel(SESSION_KEY);
        let id = EntityId(1);
        let type_id = Account::TYPE_ID;
        let properties = Rest(&[0, 0, 3]);
        scripted.say(ServerMessage::CreateBasePlayer { id, type_id, properties });
        assert_eq!(scripted.log.take(), "LoggedOn Created:1 BecomePlayer:1");
        assert_eq!(scripted.session.status(), Status::Online);
        scripted.frame(TICK);
        scripted.sent.clear();
        scripted
    }

    pub(super) fn answer_login(&mut self, reply: &LoginReply) {
        self.answer_request(*self.requests.last().unwrap(), reply);
    }

    pub(super) fn answer_request(&mut self, reply_id: u32, reply: &LoginReply) {
        let mut bundle = Bundle::new(Transport::Udp);
        bundle.reply(reply_id, &Rest(&reply.encode(Some(&cipher())).unwrap()));
        self.deliver([bundle.to_datagram().unwrap()]);
    }

    /// Answers the latest `baseAppLogin`.
    pub(super) fn open_channel(&mut self, session_key: u32) {
        let channel = UdpChannel::new(Some(cipher()), usize::MAX);
        self.channel = Some((*self.links.last().unwrap(), channel));
        let reply_id = *self.requests.last().unwrap();
        self.send(|bundle| bundle.reply(reply_id, &session_key));
    }

    pub(super) fn say(&mut self, message: ServerMessage<'_>) {
        self.send(|bundle| message.write(bundle));
    }

    pub(super) fn send(&mut self, write: impl FnOnce(&mut Bundle)) {
        let datagrams = self.datagrams(write);
        self.deliver(datagrams);
    }

    /// What the BaseApp emits for a bundle, for the test to deliver.
    pub(super) fn datagrams(&mut self, write: impl FnOnce(&mut Bundle)) -> Vec<Vec<u8>> {
        let mut bundle = Bundle::new(Transport::Udp);
        let mut datagrams = Vec::new();
        write(&mut bundle);
        let (_, channel) = self.channel.as_mut().unwrap();
        channel.send(&bundle);
        channel.transmit(self.now, |bytes| datagrams.push(bytes.to_vec()));
        datagrams
    }

    /// Runs a frame in which these arrive on the newest socket.
    pub(super) fn deliver(&mut self, datagrams: impl IntoIterator<Item = Vec<u8>>) {
        self.session.begin_frame(self.now, Duration::ZERO);
        for mut datagram in datagrams {
            self.session.receive(*self.links.last().unwrap(), &mut datagram, &mut self.log);
        }
        self.end_frame();
    }

    /// Runs a frame in which nothing arrives.
    pub(super) fn frame(&mut self, dt: Duration) {
        self.now += dt;
        self.session.begin_frame(self.now, dt);
        self.end_frame();
    }

    /// Lets a tick pass, and sends its `tickSync`.
    pub(super) fn tick(&mut self) {
        self.frame(TICK);
        self.say(ServerMessage::TickSync { tick: (self.now.as_millis() / 100) as u8 });
    }

    /// Jumps from deadline to deadline until the session is over, and returns its one error.
    pub(super) fn run_to_end(&mut self) -> Error {
        while self.session.status() != Status::Offline {
            self.frame(self.session.deadline().unwrap().saturating_sub(self.now));
        }
        assert_eq!((self.errors.len(), self.links.len()), (1, 0), "{:?}", self.errors);
        self.errors.remove(0)
    }

    fn end_frame(&mut self) {
        let Self { session, links, requests, solutions, puzzle, sent, channel, .. } = self;
        if let Err(error) = session.end_frame(&mut self.log) {
            self.errors.push(error);
        }
        session.transmit(|output| match output {
            Output::Open { link, .. } => links.push(link),
            Output::Close { link } => links.retain(|&other| other != link),
            Output::Solve { job, puzzle: set } => *puzzle = Some((job, set)),
            Output::Send { link, bytes } => match channel.as_mut().filter(|it| it.0 == link) {
                Some(_) if self.loses_uplink => {}
                Some((_, channel)) => {
                    let read = |mut messages: Messages<'_>| {
                        let length = |id| Some(ClientMessage::length(id));
                        while let Some(message) = messages.next(length).unwrap() {
                            sent.push((message.id, message.body.to_vec()));
                        }
                    };
                    channel.receive(self.now, &mut bytes.to_vec(), read).unwrap();
                }
                None => read_request(bytes.to_vec(), requests, solutions),
            },
            other => panic!("the address is numeric, and yet {other:?}"),
        });
    }
}

fn read_request(mut bytes: Vec<u8>, requests: &mut Vec<u32>, solutions: &mut Vec<Vec<u8>>) {
    let is_for_base_app = bytes.len() == 16;
    // The last packets of a channel that has been replaced are no request.
    let Ok(mut messages) = Messages::off_channel(&mut bytes) else { return };
    let length = |id| {
        if is_for_base_app { Some(ClientMessage::length(id)) } else { LoginMessage::length(id) }
    };
    while let Some(message) = messages.next(length).unwrap() {
        if let Some(reply_id) = message.reply_id {
            requests.push(reply_id);
        }
        if let Some(LoginMessage::Solution { solution, .. }) = LoginMessage::decode(message) {
            solutions.push(solution.to_vec());
        }
    }
}
