//! From a frame to the UDP datagram or the TCP segment in it.

use std::net::SocketAddrV4;

use bw_runtime::sniff::Segment;
use etherparse::defrag::IpDefragPool;
use etherparse::{EtherType, IpNumber, NetSlice, SlicedPacket, TcpSlice, UdpSlice};
use pcap_file::DataLink;

use super::capture::Frame;

/// A piece of an IP packet is forgotten once so many other pieces have come.
const MAX_FRAGMENTS: u64 = 256;

pub(super) enum Payload<'a> {
    Udp(&'a [u8]),
    Tcp(Segment<'a>),
}

#[derive(Default)]
pub(super) struct Layers {
    fragments: IpDefragPool<u64>,
    fragment_count: u64,
    /// The last packet that was put together.
    joined: Vec<u8>,
    /// The first kind of link that could not be read.
    pub(super) unknown_link: Option<DataLink>,
}

impl Layers {
    /// The source, the destination and the payload. BigWorld has no IPv6.
    pub(super) fn decapsulate<'a>(
        &'a mut self,
        frame: &'a Frame<'_>,
    ) -> Option<((SocketAddrV4, SocketAddrV4), Payload<'a>)> {
        let packet = self.slice(frame)?;
        let Some(NetSlice::Ipv4(ip)) = &packet.net else { return None };
        let protocol = ip.payload().ip_number;
        let mut bytes = ip.payload().payload;
        if ip.is_payload_fragmented() {
            self.fragment_count += 1;
            let count = self.fragment_count;
            self.fragments.retain(|began| count - began < MAX_FRAGMENTS);
            self.joined = self.fragments.process_sliced_packet(&packet, count, ()).ok()??.payload;
            bytes = &self.joined;
        }
        let (from, to, payload) = match protocol {
            IpNumber::UDP => {
                let udp = UdpSlice::from_slice(bytes).ok()?;
                (udp.source_port(), udp.destination_port(), Payload::Udp(udp.payload()))
            }
            IpNumber::TCP => {
                let tcp = TcpSlice::from_slice(bytes).ok()?;
                let segment = Segment {
                    sequence: tcp.sequence_number(),
                    acknowledged: tcp.ack().then(|| tcp.acknowledgment_number()),
                    opens: tcp.syn(),
                    closes: tcp.fin() || tcp.rst(),
                    payload: tcp.payload(),
                };
                (tcp.source_port(), tcp.destination_port(), Payload::Tcp(segment))
            }
            _ => return None,
        };
        let from = SocketAddrV4::new(ip.header().source_addr(), from);
        Some(((from, SocketAddrV4::new(ip.header().destination_addr(), to)), payload))
    }

    fn slice<'a>(&mut self, frame: &'a Frame<'_>) -> Option<SlicedPacket<'a>> {
        let bytes = &*frame.bytes;
        // The header of Linux's "cooked" capture, which has the protocol at this offset.
        let cooked = |protocol_at: usize, header: usize| {
            let protocol = u16::from_be_bytes(*bytes.get(protocol_at..)?.first_chunk()?);
            SlicedPacket::from_ether_type(EtherType(protocol), bytes.get(header..)?).ok()
        };
        match frame.link {
            DataLink::ETHERNET => SlicedPacket::from_ethernet(bytes).ok(),
            DataLink::LINUX_SLL => cooked(14, 16),
            DataLink::LINUX_SLL2 => cooked(0, 20),
            DataLink::NULL | DataLink::LOOP => SlicedPacket::from_ip(bytes.get(4..)?).ok(),
            DataLink::RAW | DataLink::IPV4 => SlicedPacket::from_ip(bytes).ok(),
            other => {
                if self.unknown_link.is_none() {
                    self.unknown_link = Some(other);
                }
                None
            }
        }
    }
}
