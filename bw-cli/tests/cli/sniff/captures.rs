//! The recorded captures, taken apart and written in other forms.

use std::fs::{self, File};
use std::time::Duration;

use pcap_file::DataLink;
use pcap_file::pcap::PcapReader;
use serde_json::Value as Json;

use crate::support::{checkout, json_lines, read_json};

pub(super) const ETHERNET_HEADER: usize = 14;

/// An Ethernet frame.
#[derive(Clone)]
pub(super) struct Frame {
    /// Since the first.
    pub(super) time: Duration,
    pub(super) bytes: Vec<u8>,
}

pub(super) struct Recording(pub(super) String);

impl Recording {
    /// Every one that has a login.
    pub(super) fn all() -> Vec<Self> {
        let folders = fs::read_dir(checkout("defs-fixtures/reference/sessions")).unwrap();
        let names = folders.map(|it| it.unwrap().file_name().into_string().unwrap());
        names.filter(|name| name != "discovery").map(Self).collect()
    }

    pub(super) fn named(name: &str) -> Self {
        Self(name.into())
    }

    pub(super) fn path(&self, file: &str) -> String {
        checkout(&format!("defs-fixtures/reference/sessions/{}/{file}", self.0))
    }

    pub(super) fn facts(&self) -> Json {
        read_json(self.path("session.json"))
    }

    pub(super) fn lines(&self, file: &str) -> Vec<Json> {
        json_lines(&fs::read_to_string(self.path(file)).unwrap())
    }

    pub(super) fn key_option(&self) -> String {
        format!("--cipher-key={}", self.facts()["blowfish_key"].as_str().unwrap())
    }

    pub(super) fn frames(&self) -> Vec<Frame> {
        let reader = PcapReader::new(File::open(self.path("traffic.pcap")).unwrap()).unwrap();
        let packets = Vec::from_iter(reader.into_iter().map(Result::unwrap));
        let since_start = |time: Duration| time.saturating_sub(packets[0].timestamp());
        let frames = packets.iter();
        frames
            .map(|it| Frame { time: since_start(it.timestamp()), bytes: it.data().into() })
            .collect()
    }
}

fn words(numbers: &[u32]) -> Vec<u8> {
    numbers.iter().flat_map(|it| it.to_be_bytes()).collect()
}

/// The frame as another kind of link has it.
fn relinked(frame: &Frame, link: DataLink) -> Vec<u8> {
    let (ethernet, packet) = frame.bytes.split_at(ETHERNET_HEADER);
    let protocol = &ethernet[12..];
    match link {
        DataLink::ETHERNET => frame.bytes.clone(),
        DataLink::NULL => [&[2, 0, 0, 0], packet].concat(),
        DataLink::LOOP => [&[0, 0, 0, 2], packet].concat(),
        DataLink::LINUX_SLL => [&[0, 0, 3, 4, 0, 6][..], &[0; 8], protocol, packet].concat(),
        DataLink::LINUX_SLL2 => {
            [protocol, &[0, 0, 0, 0, 0, 1, 3, 4, 0, 6], &[0; 8], packet].concat()
        }
        _ => packet.into(),
    }
}

/// Big-endian and in nanoseconds, where the recorded files are neither.
pub(super) fn pcap(frames: &[Frame], link: DataLink) -> Vec<u8> {
    let mut file = words(&[0xA1B2_3C4D, 0x0002_0004, 0, 0, 1 << 18, link.into()]);
    for frame in frames {
        let bytes = relinked(frame, link);
        let time = frame.time;
        let length = bytes.len() as u32;
        file.extend(words(&[time.as_secs() as u32, time.subsec_nanos(), length, length]));
        file.extend(bytes);
    }
    file
}

/// With the frames taking turns at the interfaces.
pub(super) fn pcapng(frames: &[Frame], links: &[DataLink]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut block = |kind: u32, mut body: Vec<u8>| {
        body.resize(body.len().next_multiple_of(4), 0);
        let length = body.len() as u32 + 12;
        file.extend([words(&[kind, length]), body, words(&[length])].concat());
    };
    block(0x0A0D_0D0A, words(&[0x1A2B_3C4D, 0x0001_0000, u32::MAX, u32::MAX]));
    for &link in links {
        block(1, words(&[u32::from(link) << 16, 0]));
    }
    block(0x0BAD_F00D, words(&[7]));
    for (frame, interface) in frames.iter().zip((0..links.len()).cycle()) {
        let bytes = relinked(frame, links[interface]);
        let time = frame.time.as_micros() as u32;
        let length = bytes.len() as u32;
        block(6, [words(&[interface as u32, 0, time, length, length]), bytes].concat());
    }
    file
}

/// The frame's packet in pieces of 512 bytes, the last first.
pub(super) fn fragments(frame: &Frame, id: u16) -> Vec<Frame> {
    let (head, payload) = frame.bytes.split_at(ETHERNET_HEADER + 20);
    let piece = |(index, bytes): (usize, &[u8])| {
        let has_more = (index + 1) * 512 < payload.len();
        let fields = [20 + bytes.len() as u16, id, u16::from(has_more) << 13 | (index as u16 * 64)];
        let fields = fields.map(u16::to_be_bytes).concat();
        Frame { bytes: [&head[..16], &fields, &head[22..], bytes].concat(), ..*frame }
    };
    payload.chunks(512).enumerate().map(piece).rev().collect()
}
