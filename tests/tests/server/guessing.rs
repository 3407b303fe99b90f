//! What guessing at passwords and login keys buys, and what it costs the owner.

use std::net::UdpSocket;
use std::time::Duration;

use bw_runtime::login::{LoginMessage, LoginParams, LoginReply, LoginStatus, VERSION};
use bw_runtime::mercury::{Blowfish, Bundle, Messages};
use bw_runtime::protocol::ClientMessage;
use bw_runtime::stream::Encode;
use bw_runtime::{Error, Transport};
use bw_server::testing::{Seat, TestKit};
use bw_server::{Backend, Challenge, Config, Limits, Memory, Server};

use crate::lab::{Entities, Kit, Lab, SECOND, server};

const WRONG: Option<LoginStatus> = Some(LoginStatus::INVALID_PASSWORD);
const LIMITED: Option<LoginStatus> = Some(LoginStatus::RATE_LIMITED);

fn accounts() -> Memory {
    Memory::default().with_account("alice", "wonderland")
}

fn kit() -> Kit {
    let limits = Limits { logins_per_second: 100, ..Limits::default() };
    let config = Config { limits, ..Config::default() };
    TestKit::with(config, accounts(), server::definitions(), Lab::default()).unwrap()
}

fn refusal(kit: &mut Kit, seat: Seat) -> Option<LoginStatus> {
    match kit[seat].error.take()? {
        Error::LogOn(error) => error.status(),
        other => panic!("{other}"),
    }
}

/// Logs in again from a seat's address, and leaves at once.
fn try_again(kit: &mut Kit, seat: Seat, name: &str, password: &str) -> Option<LoginStatus> {
    kit[seat].session.log_on("192.0.2.1", name, password).unwrap();
    kit.run_until(|kit| kit[seat].session.status() != bw_runtime::Status::LoggingOn);
    kit[seat].session.log_off();
    kit.run_until(|kit| !kit[seat].is_active());
    refusal(kit, seat)
}

#[test]
fn an_address_gets_ten_wrong_passwords_a_minute_whatever_the_names() {
    let mut kit = kit();
    let mallory = kit.log_in(Entities, "nobody", "guess");
    assert_eq!(refusal(&mut kit, mallory), WRONG);
    let answers = Vec::from_iter(
        (0..11).map(|it| try_again(&mut kit, mallory, &format!("user{it}"), "guess")),
    );
    assert_eq!(answers, [&[WRONG; 9][..], &[LIMITED; 2]].concat());
    assert_eq!(try_again(&mut kit, mallory, "alice", "wonderland"), LIMITED);
    assert_eq!(kit.stats().refused_logins, 13);
    kit.run_for(6 * SECOND);
    assert_eq!(try_again(&mut kit, mallory, "alice", "wonderland"), None);
}

#[test]
fn many_addresses_get_one_guess_each_and_the_owner_still_gets_in() {
    let mut kit = kit();
    let home = kit.log_in(Entities, "alice", "wonderland");
    kit[home].session.log_off();
    let guessers = Vec::from_iter((0..20).map(|_| kit.log_in(Entities, "Alice", "guess")));
    for guesser in guessers {
        assert_eq!(refusal(&mut kit, guesser), WRONG);
        assert_eq!(try_again(&mut kit, guesser, "alice", "another"), LIMITED);
    }
    assert_eq!(try_again(&mut kit, home, "alice", "a slip"), WRONG);
    assert_eq!(try_again(&mut kit, home, "alice", "wonderland"), None);
    let abroad = kit.log_in(Entities, "alice", "wonderland");
    assert_eq!(refusal(&mut kit, abroad), None);
}

/// A server on loopback, which it does not trust, and sockets that speak to it by hand.
struct Rig(Server<Lab>);

impl Rig {
    const CIPHER_KEY: &[u8] = b"sixteen byte key";

    fn new(challenge: Challenge) -> Self {
        let limits = Limits { trusts_loopback: false, ..Limits::default() };
        let config = Config { challenge, limits, guests: false, ..Config::local() };
        let backend = Backend::in_memory(accounts());
        Self(Server::bind(config, backend, server::definitions(), Lab::default()).unwrap())
    }

    fn socket(&self, host: &str) -> UdpSocket {
        let socket = UdpSocket::bind((host, 0)).unwrap();
        socket.connect(self.0.address()).unwrap();
        socket.set_nonblocking(true).unwrap();
        socket
    }

    fn log_in(
        &mut self,
        socket: &UdpSocket,
        password: &str,
        solution: Option<&[u8]>,
    ) -> LoginReply {
        let params = LoginParams {
            user: "alice".into(),
            password: password.into(),
            cipher_key: Self::CIPHER_KEY,
            digest: Some(arena::DIGEST),
            nonce: 7,
        };
        let params = self.0.public_key().encrypt(&params.to_bytes().unwrap()).unwrap();
        let mut bundle = Bundle::new(Transport::Udp);
        if let Some(solution) = solution {
            LoginMessage::Solution { seconds: 1.0, solution }.write(&mut bundle);
        }
        LoginMessage::Login { reply_id: 1, version: VERSION, params: &params }.write(&mut bundle);
        socket.send(&bundle.to_datagram().unwrap()).unwrap();
        let mut buffer = [0; 2048];
        let mut poll =
            |_| self.0.poll(SECOND / 10).ok().and_then(|()| socket.recv(&mut buffer).ok());
        let length = (0..1000).find_map(&mut poll).unwrap();
        let mut messages = Messages::off_channel(&mut buffer[..length]).unwrap();
        let (_, answer) = messages.next(|_| None).unwrap().unwrap().as_reply().unwrap();
        LoginReply::decode(answer, Blowfish::new(Self::CIPHER_KEY).ok().as_ref()).unwrap()
    }

    #[cfg(target_os = "linux")]
    fn present(&mut self, socket: &UdpSocket, keys: impl IntoIterator<Item = u32>) {
        for key in keys {
            let mut bundle = Bundle::new(Transport::Udp);
            bundle.request(0, ClientMessage::length(0), 1, &(key, 1u8));
            socket.send(&bundle.to_datagram().unwrap()).unwrap();
        }
        self.0.poll(Duration::from_millis(10)).unwrap();
    }
}

#[test]
fn a_solved_challenge_serves_one_login_and_its_repeats() {
    let mut rig = Rig::new(Challenge::Delay);
    let socket = rig.socket("127.0.0.1");
    let LoginReply::Challenged { data, .. } = rig.log_in(&socket, "guess", None) else { panic!() };
    std::thread::sleep(SECOND);
    let statuses = ["guess", "guess", "wonderland"].map(|password| {
        match rig.log_in(&socket, password, Some(&data)) {
            LoginReply::Refused { status, .. } => Some(status),
            _ => None,
        }
    });
    assert_eq!(statuses, [WRONG, WRONG, Some(LoginStatus::CHALLENGE_ERROR)]);
    assert!(matches!(rig.log_in(&socket, "wonderland", None), LoginReply::Challenged { .. }));
}

#[cfg(target_os = "linux")]
#[test]
fn an_address_that_guesses_login_keys_cannot_spoil_a_login() {
    let mut rig = Rig::new(Challenge::None);
    let alice = rig.socket("127.0.0.1");
    let mallory = rig.socket("127.0.0.2");
    let LoginReply::Accepted { login_key, .. } = rig.log_in(&alice, "wonderland", None) else {
        panic!()
    };
    rig.present(&mallory, (0..=30).rev().map(|step| login_key.wrapping_add(step)));
    assert_eq!((rig.0.stats().clients, rig.0.stats().refused_logins), (0, 31));
    rig.present(&alice, [login_key]);
    assert_eq!(rig.0.stats().clients, 1);
}
