//! What `bw_entities!` generates, and the run-time schema that must agree with it.

mod compiling;
mod dynamic;
mod names;
mod options;
mod reference;
mod replace;
mod stubs;
#[path = "../twins/mod.rs"]
mod twins;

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
    let mut tally = twins::Tally::default();
    fixtures::sets().iter().for_each(|set| set.compare(&mut tally));
    let twins::Tally { accepted, refused, nested, sent } = tally;
    assert!([accepted, refused, nested, sent].iter().all(|&count| count > 100), "{tally:?}");
}
