//! The bundles of `messages` again, through a whole session that has logged on.

#![no_main]

use std::sync::LazyLock;
use std::time::Duration;

use bw_fuzz::arena::Entities;
use bw_fuzz::{Game, LIMITS};
use bw_runtime::login::{LoginReply, Secrets};
use bw_runtime::mercury::{Blowfish, Bundle, Length, UdpChannel};
use bw_runtime::session::{LinkId, Output, Session};
use bw_runtime::stream::Rest;
use bw_runtime::{Config, Status, Transport};

const KEY: [u8; 16] = [7; 16];
const REPLY_ID: u32 = 1;
const TICK: Duration = Duration::from_millis(100);

static CIPHER: LazyLock<Blowfish> = LazyLock::new(|| Blowfish::new(&KEY).unwrap());

struct Known;

impl Secrets for Known {
    fn cipher_key(&mut self) -> [u8; 16] {
        KEY
    }

    fn nonce(&mut self) -> u32 {
        0
    }

    fn reply_id(&mut self) -> u32 {
        REPLY_ID
    }

    fn handshake_key(&mut self) -> [u8; 16] {
        KEY
    }
}

/// A session with no sockets, and the server's end of its newest link.
struct Client {
    session: Session<Entities>,
    game: Game,
    now: Duration,
    link: Option<(LinkId, UdpChannel)>,
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let counts_traffic = input.len().is_multiple_of(4);
    let config = Config {
        allows_unencrypted_login: true,
        counts_traffic,
        limits: LIMITS,
        ..Config::default()
    };
    let session = Session::with_secrets(Entities, config, Known);
    let mut client = Client { session, game: Game::default(), now: Duration::ZERO, link: None };
    client.log_on();

    for (piece, number) in bw_fuzz::pieces(input).zip(2u32..) {
        let mut bundle = Bundle::new(Transport::Udp);
        if matches!(client.session.status(), Status::LoggingOn | Status::Switching) {
            bundle.reply(REPLY_ID, &number);
        }
        if let Some((&id, rest)) = piece.split_first() {
            bundle.message(id, Length::Fixed(rest.len() as u32), &Rest(rest));
        }
        let mut datagrams = Vec::new();
        let (_, channel) = client.link.as_mut().unwrap();
        channel.send(&bundle);
        channel.transmit(client.now, |bytes| datagrams.push(bytes.to_vec()));
        client.frame(datagrams);
        if client.session.status() == Status::Offline {
            break;
        }
        client.game.blockers.truncate(number as usize % 4);
    }
    client.session.world_mut().clear(&mut client.game);
});

impl Client {
    fn log_on(&mut self) {
        self.session.log_on("127.0.0.1", "", "").unwrap();
        self.frame(Vec::new());
        let base_app = "127.0.0.1:20015".parse().unwrap();
        let mut reply = Bundle::new(Transport::Udp);
        let accepted = LoginReply::Accepted { base_app, login_key: 1, message: "".into() };
        reply.reply(REPLY_ID, &Rest(&accepted.encode(Some(&CIPHER)).unwrap()));
        self.frame(vec![reply.to_datagram().unwrap()]);
    }

    fn frame(&mut self, datagrams: Vec<Vec<u8>>) {
        self.now += TICK;
        self.session.begin_frame(self.now, TICK);
        for mut datagram in datagrams {
            self.session.receive(self.link.as_ref().unwrap().0, &mut datagram, &mut self.game);
        }
        self.session.end_frame(&mut self.game).ok();
        self.session.transmit(|output| match (output, &mut self.link) {
            (Output::Open { link, .. }, newest) => {
                *newest = Some((link, UdpChannel::new(Some(CIPHER.clone()), usize::MAX)));
            }
            (Output::Send { link, bytes }, Some((newest, channel))) if link == *newest => {
                channel.receive(self.now, &mut bytes.to_vec(), |_| {}).unwrap();
            }
            _ => {}
        });
    }
}
