//! One message to bytes and back.
//!
//! Everyone writes into a buffer that exists already, borrows text where it can and checks it to
//! be UTF-8. Each decoder reads what its own encoder wrote.

mod limit;
mod peers;

use std::hint::black_box;

use bw_runtime::schema::Schema;
use bw_runtime::stream::{Encode, Reader};
use criterion::Throughput;

use self::game::avatar::Call;
use self::game::types::{Hit, Slot};
use crate::{Criterion, Group};

mod game {
    bw_runtime::bw_entities!("benches/micro/res");
}

/// Messages are written and read this many at a time. Alone, a short one takes less than the loop around it.
const BATCH: usize = 32;
/// Each has this much room, since not every peer says how much it has written.
const STRIDE: usize = 448;

/// Aligned, so that no one's writes cross a page by bad luck.
#[repr(align(4096))]
struct Room([u8; STRIDE * BATCH]);

fn encode<M: ?Sized>(
    group: &mut Group<'_>,
    id: &str,
    message: &M,
    mut write: impl FnMut(&M, &mut [u8]) -> usize,
) {
    let mut room = Box::new(Room([0; _]));
    let batch = [message; BATCH];
    group.throughput(Throughput::Elements(BATCH as u64));
    group.bench_function(id, |bencher| {
        bencher.iter(|| {
            let buffer = black_box(&mut room.0[..]);
            let mut length = 0;
            for (at, message) in black_box(&batch).iter().enumerate() {
                length += write(message, &mut buffer[at * STRIDE..]);
            }
            length
        });
    });
}

/// `read` gives its result to [`keep`] as it comes, so that no one pays for moving it.
fn decode<'a>(group: &mut Group<'_>, id: &str, bytes: &'a [u8], mut read: impl FnMut(&'a [u8])) {
    let batch = [bytes; BATCH];
    group.throughput(Throughput::Elements(BATCH as u64));
    group.bench_function(id, |bencher| {
        bencher.iter(|| {
            for &bytes in black_box(&batch) {
                read(bytes);
            }
        });
    });
}

#[inline(always)]
fn keep<T>(value: T) {
    black_box(&value);
}

fn written<M: ?Sized>(message: &M, write: impl FnOnce(&M, &mut [u8]) -> usize) -> Vec<u8> {
    let Room(mut buffer) = Room([0; _]);
    let length = write(message, &mut buffer);
    buffer[..length].to_vec()
}

#[inline(always)]
fn ours(args: impl Encode, buffer: &mut [u8]) -> usize {
    args.encode_into(buffer).unwrap()
}

#[inline(always)]
fn call<const INDEX: usize>(bytes: &[u8]) {
    let mut reader = Reader::new(bytes);
    keep(Call::decode(INDEX, &mut reader));
    reader.finish().unwrap();
}

/// Both groups of one message. `$write` encodes its arguments just as a generated mailbox does.
macro_rules! case {
    ($criterion:ident, $label:expr, $name:ident, $index:literal, $message:expr, $write:expr, $call:expr) => {
        let message = $message;
        let name = $label;
        let bytes = written(message, $write);
        assert_eq!(bytes, written(message, limit::$name::encode));
        assert_eq!(Call::decode($index, &mut Reader::new(&bytes)), Ok($call));
        assert!(limit::$name::decode(&bytes).is_some_and(|it| it == *message));
        let theirs = peers::$name(message);

        let mut group = $criterion.benchmark_group(format!("stream-{name}-encode"));
        encode(&mut group, "bw", message, $write);
        encode(&mut group, "limit", message, limit::$name::encode);
        peers::encode_all(&mut group, &theirs);
        group.finish();

        let mut group = $criterion.benchmark_group(format!("stream-{name}-decode"));
        decode(&mut group, "bw", &bytes, call::<$index>);
        decode(&mut group, "limit", &bytes, |bytes| keep(limit::$name::decode(bytes)));
        peers::decode_all(&mut group, &theirs, &mut Default::default());
        group.finish();
    };
}

pub(crate) fn groups(criterion: &mut Criterion) {
    let methods = &game::Entities.info().get(0).unwrap().client_methods;
    assert!(methods.iter().map(|it| &*it.name).eq(["onHit", "onChat", "onInventory"]));

    let hit = Hit { target: 70_123, place: [12.5, 3.0, -840.25].into(), damage: 310, kind: 2 };
    case!(criterion, "fixed", fixed, 0, &hit, |hit, buffer| ours(hit, buffer), Call::OnHit { hit });

    let id = 70_123;
    for (label, speaker, text) in [
        ("chat", "Alice", "Meet me at the north gate in five minutes"),
        ("cyrillic", "Алиса", "Встретимся у северных ворот через пять минут"),
    ] {
        case!(
            criterion,
            label,
            chat,
            1,
            &(id, speaker, text),
            |&(id, speaker, text), buffer| ours((id, (speaker, text)), buffer),
            Call::OnChat { id, speaker, text }
        );
    }

    let slot = |at: u16| Slot { kind: 100 + at, serial: 900_001 * u32::from(at), count: at % 5 };
    let slots = Vec::from_iter((0..20).map(slot));
    case!(
        criterion,
        "inventory",
        inventory,
        2,
        &slots[..],
        |slots, buffer| ours(slots, buffer),
        Call::OnInventory { slots: slots.clone() }
    );
}
