//! Challenges, silence and replies that cannot be trusted.

use std::net::UdpSocket;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use bw_runtime::login::{Cancellation, LoginMessage, LoginReply, cuckoo};
use bw_runtime::mercury::{Bundle, Messages};
use bw_runtime::session::Session;
use bw_runtime::stream::Rest;
use bw_runtime::{Config, Connection, Error, LogOnError, Status, Transport};
use bw_tests::arena::Entities;
use bw_tests::scene::Log;

use super::scripted::{LOGIN_KEY, SESSION_KEY, Scripted, TICK, accepted, base_app, plain_config};

fn challenge(kind: &str, data: &[u8]) -> LoginReply {
    LoginReply::Challenged { kind: kind.into(), data: data.into() }
}

fn with_solver(
    solver: impl Fn(&[u8], &Cancellation) -> Result<Vec<u8>, String> + Send + Sync + 'static,
) -> Config {
    Config { challenges: vec![("riddle".into(), Arc::new(solver))], ..plain_config() }
}

fn challenged(config: Config, kind: &str, data: &[u8]) -> Scripted {
    let mut client = Scripted::logging_on(config);
    client.answer_login(&challenge(kind, data));
    client
}

fn solve(client: &mut Scripted) {
    let (job, puzzle) = client.puzzle.take().unwrap();
    client.session.solved(job, puzzle.solve(), &mut client.log);
    client.frame(TICK);
}

fn failure(client: &mut Scripted) -> LogOnError {
    let Error::LogOn(error) = client.run_to_end() else { panic!("it was no failed login") };
    assert_eq!(client.log.take(), "LogOnFailed");
    error
}

#[test]
fn a_game_s_own_challenge_is_solved_and_sent_from_the_same_socket() {
    let reverse = with_solver(|data, _| Ok(data.iter().rev().copied().collect()));
    let mut client = challenged(reverse, "riddle", b"abc");
    let links = client.links.clone();
    solve(&mut client);
    assert_eq!((&client.solutions[..], &client.links), (&[b"cba".to_vec()][..], &links));
    client.answer_login(&accepted(base_app()));
    client.open_channel(SESSION_KEY);
    assert_eq!(client.session.status(), Status::Online);
}

#[test]
fn a_slow_solver_has_five_minutes() {
    let mut client = challenged(with_solver(|_, _| Ok(b"at last".into())), "riddle", b"");
    client.frame(Duration::from_secs(299));
    solve(&mut client);
    assert_eq!(client.solutions, [b"at last"]);
}

#[test]
fn a_challenge_that_cannot_be_met_says_why() {
    let mut gives_up = challenged(with_solver(|_, _| Err("too hard".into())), "riddle", b"");
    solve(&mut gives_up);
    let mut too_wide =
        challenged(plain_config(), "cuckoo_cycle", &cuckoo::challenge("a:", 1 << 21));
    solve(&mut too_wide);
    let delay = |seconds: f32| challenged(plain_config(), "delay", &seconds.to_le_bytes());
    let bad_delay = "its delay is malformed or over a minute";
    for (mut client, expected) in [
        (gives_up, "too hard"),
        (too_wide, "its data is malformed or past the limits"),
        (challenged(plain_config(), "riddle", b""), "no solver is set for this type"),
        (challenged(with_solver(|_, _| Ok(Vec::new())), "riddle", b""), "it took too long"),
        (delay(61.0), bad_delay),
        (delay(-1.0), bad_delay),
        (delay(f32::NAN), bad_delay),
    ] {
        let LogOnError::Challenge { reason, .. } = failure(&mut client) else {
            panic!("{expected}")
        };
        assert_eq!(reason, expected);
    }
}

#[test]
fn a_second_challenge_ends_the_login_and_a_repeat_of_the_first_does_not() {
    let delay = challenge("delay", &0.5f32.to_le_bytes());
    let mut client = Scripted::logging_on(plain_config());
    client.answer_request(1, &delay);
    client.answer_request(1, &delay);
    client.frame(TICK * 4);
    assert_eq!(client.solutions.len(), 0);
    client.frame(TICK);
    assert_eq!(client.solutions, [0.5f32.to_le_bytes()]);
    client.answer_login(&delay);
    assert!(matches!(failure(&mut client), LogOnError::BadReply(_)));
}

#[test]
fn cancelling_stops_the_solver_and_is_no_error() {
    let hopeless = cuckoo::challenge("a:", 42);
    let mut client = challenged(plain_config(), "cuckoo_cycle", &hopeless);
    client.session.log_off();
    solve(&mut client);
    assert_eq!((&*client.log.take(), client.session.status()), ("LogOnFailed", Status::Offline));
    assert_eq!((client.errors.len(), client.links.len(), client.solutions.len()), (0, 0, 0));
}

#[test]
fn a_connection_solves_off_the_frame_until_it_is_cancelled() {
    let (news, solver) = mpsc::channel();
    let config = with_solver(move |_, cancellation| {
        news.send("started").unwrap();
        while !cancellation.is_cancelled() {
            std::thread::sleep(Duration::from_millis(1));
        }
        news.send("stopped").unwrap();
        Err("it was cancelled".into())
    });
    let login_app = UdpSocket::bind("127.0.0.1:0").unwrap();
    let mut connection = Connection::new(Entities, config).unwrap();
    let mut log = Log::default();
    connection.log_on(&login_app.local_addr().unwrap().to_string(), "alice", "").unwrap();
    connection.update(TICK, &mut log).unwrap();

    let mut request = [0; 1472];
    let mut reply = Bundle::new(Transport::Udp);
    let (length, from) = login_app.recv_from(&mut request).unwrap();
    let mut messages = Messages::off_channel(&mut request[..length]).unwrap();
    let reply_id = messages.next(LoginMessage::length).unwrap().unwrap().reply_id.unwrap();
    reply.reply(reply_id, &Rest(&challenge("riddle", b"").encode(None).unwrap()));
    login_app.send_to(&reply.to_datagram().unwrap(), from).unwrap();
    while solver.try_recv() != Ok("started") {
        let dt = connection.wait(TICK / 10).unwrap();
        connection.update(dt, &mut log).unwrap();
    }

    connection.log_off();
    connection.update(TICK, &mut log).unwrap();
    assert_eq!((&*log.take(), connection.is_active()), ("LogOnFailed", false));
    assert_eq!(solver.recv(), Ok("stopped"));
}

#[test]
fn silence_is_reported_after_ten_attempts_and_17_seconds() {
    let mut client = Scripted::logging_on(plain_config());
    assert_eq!(failure(&mut client), LogOnError::NoLoginAppResponse(None));
    assert_eq!((client.requests.len(), client.now.as_secs()), (10, 17));

    let mut client = Scripted::logging_on(plain_config());
    client.answer_login(&accepted(base_app()));
    assert_eq!(failure(&mut client), LogOnError::NoBaseAppResponse(base_app()));
    assert_eq!((client.requests.len(), client.now.as_secs()), (11, 17));
}

#[test]
fn only_a_reply_to_one_of_its_own_attempts_counts() {
    let mut client = Scripted::logging_on(plain_config());
    client.frame(TICK * 10);
    client.answer_request(3, &challenge("riddle", b""));
    client.deliver([vec![], vec![0xFF; 40], vec![0, 0, 0xFF, 9]]);
    client.answer_request(1, &accepted(base_app()));
    client.open_channel(SESSION_KEY);
    assert_eq!(client.log.take(), "LoggedOn");
}

#[test]
fn the_session_key_must_be_new() {
    for key in [0, LOGIN_KEY] {
        let mut client = Scripted::logging_on(plain_config());
        client.answer_login(&accepted(base_app()));
        client.open_channel(key);
        assert!(matches!(failure(&mut client), LogOnError::BadReply(_)));
    }
}

/// No socket is involved, so nothing goes to any of these addresses.
#[test]
fn an_implausible_or_vetoed_base_app_is_sent_nothing() {
    let veto = Config { allows_base_app: Arc::new(|_, _| false), ..plain_config() };
    let implausible =
        ["127.0.0.1:22", "0.0.0.0:20015", "224.0.0.1:20015", "255.255.255.255:1", "192.0.2.2:0"];
    let cases = implausible.map(|address| (address, plain_config()));
    for (address, config) in cases.into_iter().chain([("192.0.2.2:20015", veto)]) {
        let mut client = Scripted::logging_on_to("192.0.2.1", config);
        let address = address.parse().unwrap();
        client.answer_login(&accepted(address));
        assert_eq!(failure(&mut client), LogOnError::BaseAppNotAllowed(address));
        assert_eq!(client.requests.len(), 1);
    }
}

#[test]
fn a_password_goes_in_the_clear_only_if_that_is_allowed() {
    let mut session = Session::new(Entities, Config::default());
    assert_eq!(session.log_on("127.0.0.1", "alice", "x"), Err(LogOnError::NoPublicKey));
    assert_eq!(session.status(), Status::Offline);
}
