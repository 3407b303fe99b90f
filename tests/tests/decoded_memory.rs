//! A few bytes from a server cannot take much memory. The count is of the whole process, so this
//! test is alone in it.

use std::alloc::System;
use std::borrow::Cow;
use std::fs;

use bw_runtime::dynamic::{Dynamic, Loader};
use bw_runtime::protocol::{ProtocolError, Update};
use bw_runtime::schema::{EntityType, Schema};
use bw_runtime::{EntityId, Pose, World};
use bw_tests::arena::{Entities, Sampler};
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const MIB: usize = 1 << 20;

fn hoarder() -> Dynamic {
    let folder = tempfile::tempdir().unwrap();
    let defs = folder.path().join("scripts/entity_defs");
    fs::create_dir_all(&defs).unwrap();
    let list = "<root><ClientServerEntities><Hoarder/></ClientServerEntities></root>";
    fs::write(defs.with_file_name("entities.xml"), list).unwrap();
    let dict = "FIXED_DICT<Properties><it><Type>UINT8</Type></it></Properties>";
    let hoard =
        format!("<hoard><Type>ARRAY<of>{dict}</of></Type><Flags>ALL_CLIENTS</Flags></hoard>");
    fs::write(defs.join("Hoarder.def"), format!("<root><Properties>{hoard}</Properties></root>"))
        .unwrap();
    Dynamic::new(Loader::new().root(folder.path()).load().unwrap())
}

/// Creates entities whose property is an array of `count` elements of `size` zeros, until that is
/// refused. Returns how many there are by then.
fn fill<S: Schema>(schema: S, type_id: u16, property: &str, count: usize, size: usize) -> usize {
    let properties = &schema.info().get(type_id).unwrap().properties;
    let index = properties.iter().position(|it| &*it.name == property).unwrap() as u8;
    let [low, middle, high, ..] = count.to_le_bytes();
    let tagged = [&[1, index, 0xFF, low, middle, high][..], &vec![0; count * size]].concat();
    let mut world = World::new(schema);
    let region = Region::new(ALLOCATOR);
    for id in 1.. {
        let vehicle = EntityId::NONE;
        let pose = Pose::default();
        let properties = Cow::Borrowed(&*tagged);
        let creation = Update::Create { id: EntityId(id), type_id, vehicle, pose, properties };
        let outcome = world.apply(creation, &mut ());
        let change = region.change();
        assert!(change.bytes_allocated - change.bytes_deallocated < 200 * MIB, "{change:?}");
        if let Err(error) = outcome {
            assert_eq!(error, ProtocolError::OverLimit("stored bytes"));
            assert!(id > 1 || change.bytes_allocated < 100 * MIB, "{change:?}");
            break;
        }
    }
    world.entities().count()
}

#[test]
fn values_are_refused_by_their_memory_before_it_is_allocated() {
    assert_eq!(fill(hoarder(), 0, "hoard", 16_000_000, 1), 0);
    assert_eq!(fill(hoarder(), 0, "hoard", 1_000_000, 1), 0);
    assert!((4..=10).contains(&fill(hoarder(), 0, "hoard", 100_000, 1)));

    let item = bw_runtime::stream::Encode::encoded_len(&bw_tests::arena::types::Item::default());
    assert!((4..=20).contains(&fill(Entities, Sampler::TYPE_ID, "valueDictArray", 50_000, item)));
}
