//! The `discovery` recording, from both ends.

use std::net::SocketAddrV4;

use bw_runtime::Transport;
use bw_runtime::discovery::{Answer, Ending, ProbeReply, Process, Query, Search};
use bw_runtime::login::LoginMessage;
use bw_runtime::mercury::{Bundle, Messages};
use bw_tests::json::Expect;
use bw_tests::recording::Recording;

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
fn a_message_of_the_other_kind_or_cut_short_is_not_read() {
    let [query, answer, ..] = recorded();
    assert_eq!((Query::decode(&answer), Answer::decode(&query)), (None, None));
    for length in 0..answer.len() {
        assert_eq!(Query::decode(&query[..length]), None);
        assert_eq!(Answer::decode(&answer[..length]), None);
    }
}
