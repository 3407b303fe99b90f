//! The benchmark's messages as the peers declare them, each in its own format.

use std::fmt::Debug;

use speedy::LittleEndian;
use wincode::config::DefaultConfig;

use super::{decode, encode, game, keep, written};
use crate::Group;

macro_rules! plain {
    ($($item:item)+) => {$(
        #[derive(Debug, PartialEq)]
        #[derive(bitcode::Encode, bitcode::Decode, speedy::Writable, speedy::Readable)]
        #[derive(wincode::SchemaWrite, wincode::SchemaRead)]
        $item
    )+};
}

plain! {
    pub(super) struct Hit { target: u32, place: [f32; 3], damage: u16, kind: u8 }
    pub(super) struct Chat<'a> { id: u32, speaker: &'a str, text: &'a str }
    pub(super) struct Slot { kind: u16, serial: u32, count: u16 }
}

/// prost has no small integers and no borrowed text. Fixed widths are its fastest.
pub(super) mod proto {
    #[derive(PartialEq, prost::Message)]
    pub(crate) struct Hit {
        #[prost(fixed32, tag = 1)]
        pub(super) target: u32,
        #[prost(float, tag = 2)]
        pub(super) x: f32,
        #[prost(float, tag = 3)]
        pub(super) y: f32,
        #[prost(float, tag = 4)]
        pub(super) z: f32,
        #[prost(fixed32, tag = 5)]
        pub(super) damage: u32,
        #[prost(fixed32, tag = 6)]
        pub(super) kind: u32,
    }

    #[derive(PartialEq, prost::Message)]
    pub(crate) struct Chat {
        #[prost(fixed32, tag = 1)]
        pub(super) id: u32,
        #[prost(string, tag = 2)]
        pub(super) speaker: String,
        #[prost(string, tag = 3)]
        pub(super) text: String,
    }

    #[derive(PartialEq, prost::Message)]
    pub(crate) struct Slot {
        #[prost(fixed32, tag = 1)]
        pub(super) kind: u32,
        #[prost(fixed32, tag = 2)]
        pub(super) serial: u32,
        #[prost(fixed32, tag = 3)]
        pub(super) count: u32,
    }

    #[derive(PartialEq, prost::Message)]
    pub(crate) struct Inventory {
        #[prost(message, repeated, tag = 1)]
        pub(super) slots: Vec<Slot>,
    }
}

pub(super) fn fixed(hit: &game::types::Hit) -> (Hit, proto::Hit) {
    let game::types::Hit { target, place, damage, kind } = *hit;
    let place @ [x, y, z] = place.to_array();
    let proto = proto::Hit { target, x, y, z, damage: damage.into(), kind: kind.into() };
    (Hit { target, place, damage, kind }, proto)
}

pub(super) fn chat<'a>(&(id, speaker, text): &(u32, &'a str, &'a str)) -> (Chat<'a>, proto::Chat) {
    (Chat { id, speaker, text }, proto::Chat { id, speaker: speaker.into(), text: text.into() })
}

pub(super) fn inventory(slots: &[game::types::Slot]) -> (Vec<Slot>, proto::Inventory) {
    let both = |&game::types::Slot { kind, serial, count }| {
        let proto = proto::Slot { kind: kind.into(), serial, count: count.into() };
        (Slot { kind, serial, count }, proto)
    };
    let (plain, slots) = slots.iter().map(both).unzip();
    (plain, proto::Inventory { slots })
}

pub(super) trait Written:
    bitcode::Encode + speedy::Writable<LittleEndian> + wincode::SchemaWrite<DefaultConfig, Src = Self>
{
    #[inline(always)]
    fn wincode(&self, mut buffer: &mut [u8]) -> usize {
        let room = buffer.len();
        wincode::serialize_into(&mut buffer, self).unwrap();
        room - buffer.len()
    }

    /// It does not say how much it wrote, so it is spared that.
    #[inline(always)]
    fn speedy(&self, buffer: &mut [u8]) -> usize {
        self.write_to_buffer(buffer).unwrap();
        0
    }
}

impl Written for Hit {}
impl Written for Chat<'_> {}
impl Written for Vec<Slot> {}

pub(super) fn encode_all<M: Written>(
    group: &mut Group<'_>,
    (plain, proto): &(M, impl prost::Message),
) {
    encode(group, "wincode", plain, M::wincode);
    encode(group, "speedy", plain, M::speedy);
    let mut own = bitcode::Buffer::new();
    encode(group, "bitcode", plain, |message, _| std::hint::black_box(own.encode(message)).len());
    encode(group, "prost", proto, |message, mut buffer| {
        let room = buffer.len();
        message.encode_raw(&mut buffer);
        room - buffer.len()
    });
}

/// `bytes` is room for what each peer writes, from which the decoded messages borrow.
pub(super) fn decode_all<'a, M, P>(
    group: &mut Group<'_>,
    (plain, proto): &(M, P),
    bytes: &'a mut [Vec<u8>; 4],
) where
    M: Written + Debug + PartialEq + bitcode::Decode<'a> + speedy::Readable<'a, LittleEndian>,
    M: wincode::SchemaRead<'a, DefaultConfig, Dst = M>,
    P: prost::Message + Default + PartialEq,
{
    *bytes = [
        written(plain, M::wincode),
        plain.write_to_vec().unwrap(),
        bitcode::encode(plain),
        proto.encode_to_vec(),
    ];
    let [wincode, speedy, bitcode, prost]: &'a [_; 4] = bytes;
    let mut own = bitcode::Buffer::new();
    check(group, "wincode", wincode, plain, |bytes| wincode::deserialize::<M>(bytes));
    check(group, "speedy", speedy, plain, |bytes| M::read_from_buffer(bytes));
    check(group, "bitcode", bitcode, plain, |bytes| own.decode(bytes));
    check(group, "prost", prost, proto, |bytes| P::decode(bytes));
}

fn check<'a, M: PartialEq, E>(
    group: &mut Group<'_>,
    id: &str,
    bytes: &'a [u8],
    expected: &M,
    mut read: impl FnMut(&'a [u8]) -> Result<M, E>,
) {
    decode(group, id, bytes, |bytes| keep(read(bytes)));
    assert!(
        read(bytes).is_ok_and(|it| it == *expected),
        "{id} reads another message than it wrote"
    );
}
