//! From a frame to the UDP datagram or the TCP segment in it.

use std::net::SocketAddrV4;

use bw_runtime::sniff::Segment;
use etherparse::defrag::IpDefragPool;
use etherparse::{
    EtherType, IpNumber, Ipv4HeaderSlice, LaxSlicedPacket, SlicedPacket, TcpSlice, UdpSlice,
};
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
        let packet = self.ip_packet(frame)?;
        let header = Ipv4HeaderSlice::from_slice(packet).ok()?;
        let bytes = if header.total_len() == 0 {
            // A segment that the network card will cut up is captured before it has a length.
            &packet[header.slice().len()..]
        } else {
            self.ip_payload(packet)?
        };
        let (from, to, payload) = match header.protocol() {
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
        let from = SocketAddrV4::new(header.source_addr(), from);
        Some(((from, SocketAddrV4::new(header.destination_addr(), to)), payload))
    }

    /// The payload of a packet, or of the whole packet that it is the last piece of.
    fn ip_payload<'a>(&'a mut self, packet: &'a [u8]) -> Option<&'a [u8]> {
        let packet = SlicedPacket::from_ip(packet).ok()?;
        let payload = packet.ip_payload()?;
        if !payload.fragmented {
            return Some(payload.payload);
        }
        self.fragment_count += 1;
        let count = self.fragment_count;
        self.fragments.retain(|began| count - began < MAX_FRAGMENTS);
        self.joined = self.fragments.process_sliced_packet(&packet, count, ()).ok()??.payload;
        Some(&self.joined)
    }

    /// What follows the link's header and any VLAN tags.
    fn ip_packet<'a>(&mut self, frame: &'a Frame<'_>) -> Option<&'a [u8]> {
        let bytes = &*frame.bytes;
        let after_header = |protocol_at: usize, header: usize| {
            let protocol = EtherType(u16::from_be_bytes(*bytes.get(protocol_at..)?.first_chunk()?));
            let rest = bytes.get(header..)?;
            if protocol == EtherType::IPV4 {
                return Some(rest);
            }
            let inner = LaxSlicedPacket::from_ether_type(protocol, rest).ether_payload()?;
            (inner.ether_type == EtherType::IPV4).then_some(inner.payload)
        };
        match frame.link {
            DataLink::ETHERNET => after_header(12, 14),
            DataLink::LINUX_SLL => after_header(14, 16),
            DataLink::LINUX_SLL2 => after_header(0, 20),
            DataLink::NULL | DataLink::LOOP => bytes.get(4..),
            DataLink::RAW | DataLink::IPV4 => Some(bytes),
            other => {
                if self.unknown_link.is_none() {
                    self.unknown_link = Some(other);
                }
                None
            }
        }
    }
}
