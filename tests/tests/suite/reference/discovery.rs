//! The `discovery` recording from both ends, and the finder against a pretend daemon on loopback.

use std::io::ErrorKind;
use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4, UdpSocket};
use std::time::Duration;

use bw_runtime::discovery::{
    Answer, Ending, Finding, MAX_FOUND, ProbeReply, Process, Query, Search,
};
use bw_runtime::login::LoginMessage;
use bw_runtime::mercury::{Bundle, Messages};
use bw_runtime::{Finder, Prober, Transport};
use bw_tests::json::Expect;
use bw_tests::recording::Recording;

/// Longer than any test runs, for a search that must end for another reason.
const NEVER: Duration = Duration::from_secs(60);

/// The query, its answer, the probe and its reply.
fn recorded() -> [Vec<u8>; 4] {
    let datagrams = Recording::named("discovery").datagrams;
    Vec::from_iter(datagrams.iter().map(|it| it["hex"].bytes())).try_into().unwrap()
}

fn probe_id(datagram: &mut [u8]) -> u32 {
    let message = Messages::off_channel(datagram).unwrap().next(LoginMessage::length).unwrap();
    match LoginMessage::decode(message.unwrap()) {
        Some(LoginMessage::Probe { reply_id }) => reply_id,
        other => panic!("{other:?} is no probe"),
    }
}

fn answer(sequence: u16, buddy: Option<Ipv4Addr>, ports: impl IntoIterator<Item = u16>) -> Vec<u8> {
    let login_apps = ports.into_iter().map(|port| Process { pid: 1, port, ..Process::default() });
    Answer { sequence, buddy, login_apps: login_apps.collect() }.to_datagram().unwrap()
}

#[test]
fn as_the_client_we_send_and_report_what_the_original_did() {
    let recording = Recording::named("discovery");
    let reported = |name| recording.from("client").filter(move |event| event["event"] == name);
    let [query, answer, mut probe, mut reply] = recorded();

    let mut search = Search::new(0x4AF8);
    let asker = Process { pid: 0x67FE, user: "root".into(), ..Process::default() };
    assert_eq!(Query { asker, ..search.query() }.to_datagram().unwrap(), query);
    assert_eq!(search.ending(), None);
    let source: SocketAddrV4 = recording.datagrams[1]["server"].text().parse().unwrap();
    let found = search.receive(*source.ip(), &answer);
    let found = found.iter().map(|it| (it.address.to_string(), it.process.uid));
    let expected =
        reported("onServerFound").map(|it| (it["address"].text().into(), it["uid"].int()));
    assert_eq!(Vec::from_iter(found), Vec::from_iter(expected));
    assert_eq!(search.ending(), Some(Ending::Complete));

    let mut bundle = Bundle::new(Transport::Udp);
    let reply_id = probe_id(&mut probe);
    LoginMessage::Probe { reply_id }.write(&mut bundle);
    assert_eq!(bundle.to_datagram().unwrap(), probe);
    let pairs =
        reported("onProbeKeyValue").map(|it| (it["key"].text().into(), it["value"].text().into()));
    assert_eq!(ProbeReply::from_datagram(&mut reply, reply_id), Some(ProbeReply(pairs.collect())));
    assert_eq!(ProbeReply::from_datagram(&mut reply, reply_id + 1), None);
}

#[test]
fn as_the_server_we_answer_what_the_original_did() {
    let [query, answer, mut probe, reply] = recorded();
    let login_app = Process {
        pid: 0x6792,
        port: 20013,
        app_id: 1,
        version: [14, 4, 1],
        user: "root".into(),
        ..Process::default()
    };
    let ours = Answer::to(&Query::decode(&query).unwrap(), vec![login_app]);
    assert_eq!(ours.to_datagram().unwrap(), answer);
    assert_eq!(Answer::decode(&answer), Some(ours));
    assert_eq!(ProbeReply::new("vm", "root", 0).to_datagram(probe_id(&mut probe)).unwrap(), reply);
}

#[test]
fn only_the_query_for_login_apps_is_a_query() {
    let shortest = "00000000001f0003000100210000000000000000000e4c6f67696e496e746572666163650000";
    let shortest = hex::decode(shortest).unwrap();
    assert_eq!(Query::decode(&shortest), Some(Query { sequence: 1, ..Query::default() }));
    // The type, the flags, the fields to compare, the category and the name.
    for at in [7, 8, 11, 12, 22] {
        let mut other = shortest.clone();
        other[at] ^= 1;
        assert_eq!(Query::decode(&other), None, "byte {at}");
    }
    let [query, answer, ..] = recorded();
    assert_eq!((Query::decode(&answer), Answer::decode(&query)), (None, None));
    for length in 0..answer.len() {
        assert_eq!(Query::decode(&query[..length]), None);
        assert_eq!(Answer::decode(&answer[..length]), None);
    }
}

#[test]
fn a_search_waits_for_every_machine_of_the_ring() {
    let [a, b, c] = [1, 2, 3].map(|host| Ipv4Addr::new(192, 0, 2, host));
    let mut search = Search::new(7);
    let mut step =
        |source, datagram: Vec<u8>| (search.receive(source, &datagram).len(), search.ending());
    assert_eq!(step(a, answer(8, None, [1])), (0, None));
    assert_eq!(step(a, answer(7, Some(b), [1, 2])), (2, None));
    assert_eq!(step(a, answer(7, Some(b), [2])), (0, None));
    assert_eq!(step(c, answer(7, Some(a), [])), (0, None));
    assert_eq!(step(b, answer(7, Some(c), [1])), (1, Some(Ending::Complete)));
}

#[test]
fn a_flood_ends_a_search_at_the_limit() {
    let mut search = Search::new(7);
    let absent = Some(Ipv4Addr::new(192, 0, 2, 9));
    let batches = (0..10).map(|batch| answer(7, absent, batch * 300 + 1..=batch * 300 + 300));
    let found: usize = batches.map(|it| search.receive(Ipv4Addr::LOCALHOST, &it).len()).sum();
    assert_eq!((found, search.ending()), (MAX_FOUND, Some(Ending::Flooded)));

    let mut search = Search::new(7);
    let machines = (1..).take_while(|&machine| {
        search.receive(Ipv4Addr::from_bits(machine), &answer(7, absent, []));
        search.ending().is_none()
    });
    assert!(machines.count() < MAX_FOUND);
}

/// A socket on loopback that stands for the daemon or the LoginApp.
struct Peer(UdpSocket, SocketAddrV4);

impl Peer {
    fn new() -> Self {
        let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        socket.set_read_timeout(Some(NEVER)).unwrap();
        let port = socket.local_addr().unwrap().port();
        Self(socket, SocketAddrV4::new(Ipv4Addr::LOCALHOST, port))
    }

    fn receive(&self) -> (Vec<u8>, SocketAddr) {
        let mut buffer = [0; 256];
        let (length, source) = self.0.recv_from(&mut buffer).unwrap();
        (buffer[..length].into(), source)
    }
}

#[test]
fn the_finder_reports_each_server_and_then_the_end() {
    let daemon = Peer::new();
    let mut finder = Finder::start(daemon.1, NEVER).unwrap();
    assert_eq!(finder.poll().unwrap(), None);
    let (query, client) = daemon.receive();
    let sequence = Query::decode(&query).unwrap().sequence;
    for datagram in
        [vec![], vec![0xFF; 9000], answer(!sequence, None, [9]), answer(sequence, None, [1, 2])]
    {
        daemon.0.send_to(&datagram, client).unwrap();
    }
    for expected in ["127.0.0.1:1", "127.0.0.1:2"] {
        let Finding::Found(server) = finder.wait().unwrap() else { panic!("no {expected}") };
        assert_eq!(server.address.to_string(), expected);
    }
    assert_eq!(finder.wait().unwrap(), Finding::Finished(Ending::Complete));
    assert_eq!(finder.poll().unwrap(), Some(Finding::Finished(Ending::Complete)));
}

#[test]
fn silence_ends_in_a_time_out() {
    let silent = Peer::new();
    let timeout = Duration::from_millis(20);
    let finding = Finder::start(silent.1, timeout).unwrap().wait().unwrap();
    assert_eq!(finding, Finding::Finished(Ending::TimedOut));
    let error = Prober::start(silent.1, timeout).unwrap().wait().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::TimedOut);
}

#[test]
fn the_prober_takes_only_its_own_reply() {
    let login_app = Peer::new();
    let stranger = Peer::new();
    let mut prober = Prober::start(login_app.1, NEVER).unwrap();
    assert_eq!(prober.poll().unwrap(), None);
    let (mut probe, client) = login_app.receive();
    let id = probe_id(&mut probe);
    for (peer, host, id) in [(&stranger, "a", id), (&login_app, "b", !id), (&login_app, "c", id)] {
        peer.0.send_to(&ProbeReply::new(host, "", 0).to_datagram(id).unwrap(), client).unwrap();
    }
    assert_eq!(prober.wait().unwrap().get("hostName").unwrap(), "c");
}
