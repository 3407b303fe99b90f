//! `bw sniff`.

mod captures;
mod reference;

use std::time::Duration;

use bw_runtime::dynamic::{Dynamic, Loader};
use bw_runtime::login::{PrivateKey, Secrets};
use bw_runtime::session::{Output, Session};
use bw_runtime::{ByteSlice, Config};
use pcap_file::DataLink::{self, ETHERNET};
use serde_json::{Value as Json, json};

use self::captures::{Frame, Recording, fragments, pcap, pcapng};
use crate::support::{Folder, Run, arena, command, json_lines, squeezed};

const TRANSPORTS: [&str; 3] = ["world", "tcp", "websocket"];

fn sniff(capture: &[u8], options: &[&str]) -> Run {
    Run::of(&mut command(["sniff", "-", "-qr", &arena()].iter().chain(options)), capture)
}

fn json_of(recording: &Recording, capture: &[u8]) -> Vec<Json> {
    json_lines(&sniff(capture, &["--json", &recording.key_option()]).ok())
}

/// One client's events of some kinds, without when they were seen.
fn events_of(lines: &[Json], client: u32, kinds: &[&str]) -> Vec<Json> {
    let is_wanted = |it: &&Json| it["client"] == client && kinds.iter().any(|&k| it["event"] == k);
    let mut events = Vec::from_iter(lines.iter().filter(is_wanted).cloned());
    for line in &mut events {
        line["time"] = Json::Null;
        line["client"] = Json::Null;
    }
    events
}

/// Each direction's reliable events. How the two interleave depends on the capture.
fn reliable_events(lines: &[Json], client: u32) -> [Vec<Json>; 2] {
    let down = ["logged_on", "method", "property", "leave", "skipped", "gap"];
    let directions = [events_of(lines, client, &down), events_of(lines, client, &["call"])];
    assert!(directions.iter().all(|it| !it.is_empty()));
    directions
}

fn as_recorded(recording: &Recording) -> Vec<Json> {
    json_of(recording, &std::fs::read(recording.path("traffic.pcap")).unwrap())
}

#[test]
fn text_has_the_events_and_the_bytes_by_member() {
    let recording = Recording::named("login-ok");
    let lines =
        squeezed(&sniff(&pcap(&recording.frames(), ETHERNET), &[&recording.key_option()]).ok());
    // A call has an id, a length of two bytes and a UINT32; the answer needs no length.
    for end in [
        "1 call Account 2 base.ping [3405705229]",
        "7 1 server Account.base.ping",
        "5 1 client Account.pong",
    ] {
        assert!(lines.iter().any(|line| line.ends_with(end)), "{end} in {lines:#?}");
    }
}

#[test]
fn every_format_and_link_reads_alike() {
    use DataLink::{LINUX_SLL, LINUX_SLL2, LOOP, NULL, RAW};
    let recording = Recording::named("lobby");
    let frames = recording.frames();
    let expected = as_recorded(&recording);
    let links = [ETHERNET, NULL, LOOP, RAW, LINUX_SLL, LINUX_SLL2];
    for link in links {
        assert_eq!(json_of(&recording, &pcap(&frames, link)), expected, "{link:?}");
    }
    assert_eq!(json_of(&recording, &pcapng(&frames, &links)), expected);
}

#[test]
fn duplicates_and_disorder_change_nothing() {
    for recording in TRANSPORTS.map(Recording::named) {
        let frames = recording.frames();
        let expected = as_recorded(&recording);
        // Past the login, each pair is swapped. Everything comes again two frames later.
        let mut shuffled = frames.clone();
        for pair in shuffled[30..].chunks_exact_mut(2) {
            pair.swap(0, 1);
        }
        let echoed = (0..frames.len()).flat_map(|at| [at, at.saturating_sub(2)]);
        let echoed = Vec::from_iter(echoed.map(|at| shuffled[at].clone()));
        let lines = json_of(&recording, &pcap(&echoed, ETHERNET));
        assert_eq!(reliable_events(&lines, 1), reliable_events(&expected, 1), "{}", recording.0);
        assert_eq!(lines.last().unwrap()["logins"], 1);
    }
}

#[test]
fn fragments_of_ip_packets_are_joined() {
    let recording = Recording::named("big-down");
    let frames = recording.frames();
    let pieces = Vec::from_iter(frames.iter().zip(0..).flat_map(|(it, id)| fragments(it, id)));
    assert!(pieces.len() > frames.len() + 100);
    let lines = json_of(&recording, &pcap(&pieces, ETHERNET));
    assert_eq!(reliable_events(&lines, 1), reliable_events(&as_recorded(&recording), 1));
}

#[test]
fn offloaded_segments_with_no_ip_length_are_read_with_and_without_a_vlan() {
    let recording = Recording::named("tcp");
    for tag in [&[][..], &[0x81, 0, 0, 7]] {
        let mut frames = recording.frames();
        for frame in &mut frames {
            frame.bytes[captures::ETHERNET_HEADER + 2..][..2].fill(0);
            frame.bytes.splice(12..12, tag.iter().copied());
        }
        let lines = json_of(&recording, &pcap(&frames, ETHERNET));
        assert_eq!(reliable_events(&lines, 1), reliable_events(&as_recorded(&recording), 1));
    }
}

#[test]
fn several_clients_are_told_apart() {
    let recordings =
        ["lossy", "tcp", "switch-handoff", "websocket", "switch-offload"].map(Recording::named);
    let delayed = recordings.iter().zip(0..).flat_map(|(recording, turn)| {
        let delay = Duration::from_millis(20) * turn;
        recording.frames().into_iter().map(move |it| Frame { time: it.time + delay, ..it })
    });
    let mut frames = Vec::from_iter(delayed);
    frames.sort_by_key(|frame| frame.time);
    let keys = recordings.each_ref().map(Recording::key_option);
    let options = Vec::from_iter(keys.iter().map(|key| &**key).chain(["--json"]));
    let lines = json_lines(&sniff(&pcap(&frames, ETHERNET), &options).ok());
    for (recording, client) in recordings.iter().zip(1..) {
        assert_eq!(
            reliable_events(&lines, client),
            reliable_events(&as_recorded(recording), 1),
            "{}",
            recording.0
        );
    }

    let run = sniff(&pcap(&frames, ETHERNET), &[&keys[0]]);
    assert!(run.stderr.contains("no key opens 6 of the sessions"), "{}", run.stderr);
    run.ok();
}

#[test]
fn a_packet_that_the_capture_lost_is_a_gap_and_reading_goes_on() {
    let recording = Recording::named("lobby");
    let expected = as_recorded(&recording);
    let events = recording.lines("events.jsonl");
    let first_method = events.iter().find(|it| it["event"] == "onEntityMethod").unwrap();
    let carries_it =
        |it: &Json| it["direction"] == "s2c" && it["t"].as_f64() <= first_method["t"].as_f64();
    let datagram = recording.lines("datagrams.jsonl").into_iter().rfind(carries_it).unwrap();
    let mut frames = recording.frames();
    frames.remove(datagram["frame"].as_u64().unwrap() as usize - 1);

    let lines = json_of(&recording, &pcap(&frames, ETHERNET));
    assert_eq!(events_of(&lines, 1, &["gap"]).len(), 1);
    assert_eq!(events_of(&lines, 1, &["call"]), events_of(&expected, 1, &["call"]));
    assert_eq!(events_of(&lines, 1, &["method"]), events_of(&expected, 1, &["method"])[1..]);
}

#[test]
fn a_segment_that_the_capture_lost_is_a_gap() {
    let recording = Recording::named("tcp");
    let mut frames = recording.frames();
    let longest = (0..frames.len()).max_by_key(|&at| frames[at].bytes.len()).unwrap();
    frames.remove(longest);
    let lines = json_of(&recording, &pcap(&frames, ETHERNET));
    let gap = json!({"event": "gap", "to": "client", "time": null, "client": null});
    assert_eq!(events_of(&lines, 1, &["gap"]), [gap]);
}

#[test]
fn a_cut_off_capture_gives_what_was_read_and_says_so() {
    let recording = Recording::named("world");
    let frames = recording.frames();
    let whole = as_recorded(&recording);
    for capture in [pcap(&frames, ETHERNET), pcapng(&frames, &[ETHERNET])] {
        let run = sniff(&capture[..capture.len() / 2 + 1], &["--json", &recording.key_option()]);
        let mut lines = json_lines(&run.fails("it is cut off"));
        assert_eq!(lines.pop().unwrap()["cut_off"], true);
        assert!(lines.len() > 20 && whole.starts_with(&lines));
    }
}

#[test]
fn what_cannot_be_read_is_explained() {
    for recording in TRANSPORTS.map(Recording::named) {
        let capture = pcap(&recording.frames(), ETHERNET);
        let text = sniff(&capture, &["--cipher-key=00112233"]).fails("no key opens any session");
        assert!(text.contains("1  locked"), "{text}");
    }
    let recording = Recording::named("world");
    let frames = recording.frames();
    let key = recording.key_option();
    sniff(&pcap(&frames[20..], ETHERNET), &[&key]).fails("sessions begun before the capture");
    let no_start = sniff(&pcap(&[&frames[..2], &frames[20..]].concat(), ETHERNET), &[&key]);
    assert!(no_start.stderr.contains("lacks the start of 1 of the sessions"), "{no_start:?}");
    sniff(&pcap(&frames, DataLink::PPP), &[&key]).fails("link type PPP");
    sniff(b"<html>", &[&key]).fails("neither pcap nor pcapng");
    sniff(b"", &[&key]).fails("cut off");
    assert_eq!(sniff(b"", &["--cipher-key=00"]).status, Some(2));
    assert_eq!(sniff(b"", &[]).status, Some(2));
}

#[test]
fn damage_anywhere_is_survived() {
    for recording in TRANSPORTS.map(Recording::named) {
        let mut frames = recording.frames();
        for (frame, seed) in frames.iter_mut().zip(0usize..).skip(25).step_by(3) {
            let at = seed * 7919 % frame.bytes.len();
            frame.bytes[at] ^= 1 << (seed % 8);
        }
        let lines = json_of(&recording, &pcap(&frames, ETHERNET));
        assert_eq!(lines.last().unwrap()["sessions"], 1);
    }
}

/// The numbers that a recorded client drew.
struct RecordedSecrets([u8; 16], u32);

impl Secrets for RecordedSecrets {
    fn cipher_key(&mut self) -> [u8; 16] {
        self.0
    }

    fn nonce(&mut self) -> u32 {
        1
    }

    fn reply_id(&mut self) -> u32 {
        self.1
    }

    fn handshake_key(&mut self) -> [u8; 16] {
        [0; 16]
    }
}

/// The recordings' private key was not kept, so the request is made anew for another.
#[test]
fn a_private_key_opens_a_session_and_shows_no_secret() {
    let recording = Recording::named("world");
    let key = PrivateKey::generate();
    let mut frames = recording.frames();
    let facts = recording.facts();
    let cipher_key = facts["blowfish_key"].as_str().unwrap();
    let request = frames[0].bytes.last_chunk_mut::<273>().unwrap();
    let reply_id = u32::from_le_bytes(*request[5..].first_chunk().unwrap());
    let secrets = RecordedSecrets(hex::decode(cipher_key).unwrap().try_into().unwrap(), reply_id);
    let schema = Dynamic::new(Loader::new().root(arena()).load().unwrap());
    let mut session = Session::with_secrets(schema, Config::new(key.public_key()), secrets);
    session.log_on("127.0.0.1", "eve\x1b[2J\u{9b}", "wonderland").unwrap();
    session.end_frame(&mut ()).unwrap();
    session.transmit(|output| {
        if let Output::Send { bytes, .. } = output {
            request.copy_from_slice(bytes);
        }
    });

    let capture = pcap(&frames, ETHERNET);
    let folder = Folder::with(&[("key", &key.to_pem())]);
    let option = format!("--private-key={}", folder.path("key"));
    let lines = json_lines(&sniff(&capture, &["--json", &option]).ok());
    assert_eq!(lines[0]["user"], "eve\x1b[2J\u{9b}");
    assert_eq!(lines[1..], as_recorded(&recording)[1..]);
    let run = sniff(&capture, &[&option, "--digest=00000000000000000000000000000000"]);
    assert!(run.stderr.contains("bw defs diff"));
    let text = run.ok();
    assert!(text.contains("eve") && !text.contains("wonderland") && !text.contains(cipher_key));
}

/// Every run is checked for control characters, so it is enough that the text is shown.
#[test]
fn a_servers_words_cannot_steer_the_terminal() {
    let recording = Recording::named("login-bad-password");
    let mut frames = recording.frames();
    let at = frames[1].bytes.find("password").unwrap();
    frames[1].bytes[at..at + 8].copy_from_slice(b"\x1b]0;pwn\x07");
    assert!(sniff(&pcap(&frames, ETHERNET), &[&recording.key_option()]).ok().contains("]0;pwn"));
}

#[cfg(target_os = "linux")]
#[test]
fn memory_does_not_grow_with_the_capture() {
    use std::io::Write;

    let recording = Recording::named("login-ok");
    let frames = recording.frames();
    let mut sniff = command(["sniff", "-", "-qr", &arena(), &recording.key_option()]);
    let mut child = sniff.stdout(std::process::Stdio::null()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let header = pcap(&[], ETHERNET);
    stdin.write_all(&header).unwrap();
    // One session again and again, each when the last has been forgotten.
    let mut peak_after = |turns: std::ops::Range<u32>| {
        for delay in turns.map(|turn| Duration::from_secs(10) * turn) {
            let again = frames.iter().map(|it| Frame { time: it.time + delay, ..it.clone() });
            stdin.write_all(&pcap(&Vec::from_iter(again), ETHERNET)[header.len()..]).unwrap();
        }
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        let peak = status.split_whitespace().skip_while(|&word| word != "VmHWM:").nth(1);
        peak.unwrap().parse::<u64>().unwrap()
    };
    let early = peak_after(0..500);
    let late = peak_after(500..2500);
    drop(stdin);
    assert!(child.wait().unwrap().success());
    assert!(late < early + 1024, "from {early} to {late} KiB");
}
