//! The frames of a pcap or pcapng file.

use std::borrow::Cow;
use std::error::Error;
use std::io::{self, Chain, Cursor, ErrorKind, Read};
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use pcap_file::DataLink;
use pcap_file::pcap::{PcapReader, PcapTsResolution};
use pcap_file::pcapng::{Block, PcapNgReader};

/// One packet, with its link's header.
pub(super) struct Frame<'a> {
    /// Since 1970, if the capture says.
    pub(super) time: Option<Duration>,
    pub(super) link: DataLink,
    pub(super) bytes: Cow<'a, [u8]>,
    /// Whether the capture kept only its start.
    pub(super) is_snapped: bool,
}

/// The source, with the bytes that told its format put back.
type Source<R> = Chain<Cursor<[u8; 4]>, R>;

pub(super) enum Capture<R: Read> {
    Pcap(PcapReader<Source<R>>),
    PcapNg(PcapNgReader<Source<R>>),
}

/// What the next block of a capture is.
pub(super) enum Item<'a> {
    Frame(Frame<'a>),
    Other,
    End,
}

impl<R: Read> Capture<R> {
    pub(super) fn new(mut source: R) -> Result<Self> {
        let mut magic = [0; 4];
        source.read_exact(&mut magic).map_err(explain)?;
        let source = Cursor::new(magic).chain(source);
        Ok(match magic {
            [0x0A, 0x0D, 0x0D, 0x0A] => Self::PcapNg(PcapNgReader::new(source).map_err(explain)?),
            [0xA1, 0xB2, ..] | [.., 0xB2, 0xA1] => {
                Self::Pcap(PcapReader::new(source).map_err(explain)?)
            }
            [0x1F, 0x8B, ..] => bail!("it is compressed; pipe `gzip -dc FILE` to `bw sniff -`"),
            _ => bail!("it is neither pcap nor pcapng"),
        })
    }

    pub(super) fn next(&mut self) -> Result<Item<'_>> {
        let (time, link, bytes, length) = match self {
            Self::Pcap(reader) => {
                let header = reader.header();
                let Some(packet) = reader.next_raw_packet() else { return Ok(Item::End) };
                let packet = packet.map_err(explain)?;
                let fraction = match header.ts_resolution {
                    PcapTsResolution::MicroSecond => Duration::from_micros(packet.ts_frac.into()),
                    PcapTsResolution::NanoSecond => Duration::from_nanos(packet.ts_frac.into()),
                };
                let time = Duration::from_secs(packet.ts_sec.into()) + fraction;
                (Some(time), header.datalink, packet.data, packet.orig_len)
            }
            Self::PcapNg(reader) => {
                let Some(block) = reader.next_block() else { return Ok(Item::End) };
                let (block, state) = block.map_err(explain)?;
                let (time, interface, bytes, length) = match block {
                    Block::EnhancedPacket(it) => {
                        (Some(it.timestamp), it.interface_id, it.data, it.original_len)
                    }
                    Block::Packet(it) => {
                        (Some(it.timestamp), it.interface_id.into(), it.data, it.original_len)
                    }
                    Block::SimplePacket(it) => (None, 0, it.data, it.original_len),
                    _ => return Ok(Item::Other),
                };
                let Some(interface) = state.interfaces().get(interface as usize) else {
                    bail!("it is damaged: a packet has no interface");
                };
                (time, interface.linktype, bytes, length)
            }
        };
        Ok(Item::Frame(Frame { time, link, is_snapped: bytes.len() < length as usize, bytes }))
    }
}

fn explain(error: impl Error + Send + Sync + 'static) -> anyhow::Error {
    let error = anyhow!(error);
    match error.chain().find_map(|cause| cause.downcast_ref()).map(io::Error::kind) {
        Some(ErrorKind::UnexpectedEof) => anyhow!("it is cut off"),
        Some(_) => error,
        None => error.context("it is damaged"),
    }
}
