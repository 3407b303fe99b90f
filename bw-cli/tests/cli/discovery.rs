//! `bw discover` and `bw probe`, against a socket on loopback that plays the other end.

use std::net::UdpSocket;
use std::time::Duration;

use bw_runtime::discovery::{Answer, ProbeReply, Process, Query};
use bw_runtime::login::LoginMessage;
use bw_runtime::mercury::Messages;
use serde_json::json;

use crate::support::{Run, bw, json_lines, squeezed};

/// Runs `bw COMMAND ADDRESS OPTIONS..`, and answers its one datagram if `answer` has something.
fn ask(command: &str, options: &[&str], answer: fn(&mut [u8]) -> Option<Vec<u8>>) -> Run {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    let address = socket.local_addr().unwrap().to_string();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let mut buffer = [0; 256];
            let (length, source) = socket.recv_from(&mut buffer).unwrap();
            if let Some(bytes) = answer(&mut buffer[..length]) {
                socket.send_to(&bytes, source).unwrap();
            }
        });
        bw([command, &address].iter().chain(options))
    })
}

const PATIENT: &str = "--timeout=60";

fn one_server(query: &mut [u8]) -> Option<Vec<u8>> {
    let user = "ops\x1b[2J".into();
    let process =
        Process { uid: 5, pid: 77, port: 20013, version: [14, 4, 1], user, ..Process::default() };
    Answer::to(&Query::decode(query)?, vec![process]).to_datagram().ok()
}

fn probe_reply(probe: &mut [u8]) -> Option<Vec<u8>> {
    let message = Messages::off_channel(probe).ok()?.next(LoginMessage::length).ok()??;
    let LoginMessage::Probe { reply_id } = LoginMessage::decode(message)? else { return None };
    ProbeReply::new("box\x1b]0;x\x07", "ops", 3).to_datagram(reply_id).ok()
}

#[test]
fn discover_lists_each_server() {
    assert_eq!(
        squeezed(&ask("discover", &[PATIENT], one_server).ok()),
        [r"127.0.0.1:20013 BigWorld 14.4.1 run by ops\u{1b}[2J"]
    );
    assert_eq!(
        json_lines(&ask("discover", &[PATIENT, "--json"], one_server).ok()),
        [json!({
            "address": "127.0.0.1:20013", "version": "14.4.1", "user": "ops\x1b[2J",
            "uid": 5, "pid": 77,
        })]
    );
}

#[test]
fn discover_tells_silence_from_a_machine_with_no_server() {
    let silence = ask("discover", &["--timeout=0.05"], |_| None);
    assert!(silence.stderr.contains("No server answered"), "{silence:?}");
    let empty = ask("discover", &[PATIENT], |query| {
        Answer::to(&Query::decode(query)?, Vec::new()).to_datagram().ok()
    });
    assert!(empty.stderr.contains("registerExternalInterface"), "{empty:?}");
    assert_eq!(silence.ok() + &empty.ok(), "");
}

#[test]
fn probe_prints_the_reply() {
    assert_eq!(
        squeezed(&ask("probe", &[PATIENT], probe_reply).ok()),
        [r"hostName: box\u{1b}]0;x\u{7}", "ownerName: ops", "usersCount: 3"]
    );
    assert_eq!(
        json_lines(&ask("probe", &[PATIENT, "--json"], probe_reply).ok()),
        [json!({"hostName": "box\x1b]0;x\x07", "ownerName": "ops", "usersCount": "3"})]
    );
    ask("probe", &["--timeout=0.05"], |_| None).fails("allowProbe");
}
