//! What `bw_entities!` generates, and the run-time schema that must agree with it.

mod compiling;
#[path = "../differential/mod.rs"]
mod differential;
mod dynamic;
mod names;
mod options;
mod reference;
mod replace;
mod stubs;

pub mod fixtures {
    //! The arena, and the definitions of `defs-fixtures/macro`.
    include!(concat!(env!("OUT_DIR"), "/fixtures.rs"));
}

pub mod trees {
    //! Each definition tree that the original accepts.
    include!(concat!(env!("OUT_DIR"), "/trees.rs"));
}

#[test]
fn fixtures_generate_what_dynamic_does() {
    let mut coverage = differential::Coverage::default();
    for set in &fixtures::sets() {
        set.compare(&mut coverage);
    }
    let differential::Coverage { accepted, refused, nested, sent } = coverage;
    assert!([accepted, refused, nested, sent].iter().all(|&count| count > 100), "{coverage:?}");
}
