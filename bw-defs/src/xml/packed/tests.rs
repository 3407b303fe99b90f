//! Packed binary XML.

use crate::Value;
use crate::testing::packed::{element, file, sample, text, with_property};
use crate::testing::{refusal, thing_file};

#[test]
fn every_kind_reads_as_its_text() {
    let property = |bytes| thing_file(bytes).load().unwrap().entities[0].properties[0].clone();
    let x = property(sample());
    assert_eq!((x.ty.keyword(), x.default, x.persistent), ("INT8", Value::Int(-5), true));
    assert_eq!(x.origin.line, None);

    let floats = [1.5_f32, -2.0].iter().flat_map(|float| float.to_le_bytes()).collect();
    for (default, expected) in [
        ((2, vec![]), "0"),
        ((2, (-300_i16).to_le_bytes().into()), "-300"),
        ((2, 70_000_i32.to_le_bytes().into()), "70000"),
        ((2, (1_i64 << 40).to_le_bytes().into()), "1099511627776"),
        ((3, floats), "1.500000 -2.000000"),
        ((3, vec![0; 48]), ""),
        ((4, vec![]), "false"),
    ] {
        let x = property(with_property(text("STRING"), default));
        assert_eq!(x.default, Value::Bytes(expected.as_bytes().into()));
    }
}

#[test]
fn a_mistake_in_a_packed_file_names_the_file() {
    let error =
        refusal(&thing_file(with_property(text("INT24"), text(""))), "unknown type `INT24`");
    assert_eq!(error.line(), None);
    assert!(error.to_string().contains("--> scripts/entity_defs/Thing.def\n"), "{error}");
}

#[test]
fn corrupt_files_are_refused() {
    let whole = sample();
    for len in 4..whole.len() {
        refusal(&thing_file(&whole[..len]), "corrupt packed XML");
    }
    let holding = |value| thing_file(file(element(&[("x", value)])));
    refusal(&holding((6, vec![1])), "encrypted kind 6");
    refusal(&holding((2, vec![0; 3])), "an integer is 3 bytes long");
    refusal(&holding((3, vec![0; 5])), "floats is 5 bytes long");
    refusal(&holding((0, vec![0xFF, 0xFF, 0, 0, 0, 0])), "negative number of children");
    refusal(&holding((0, vec![1, 0, 0, 0, 0, 16, 99, 0, 0, 0, 0, 16])), "not in the name table");
    let nested = (0..200).fold(text(""), |inner, _| element(&[("x", inner)]));
    refusal(&holding(nested), "deeper than the limit of 128");
}
