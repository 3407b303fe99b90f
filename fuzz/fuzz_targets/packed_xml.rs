//! A packed `.def` file, through to the model.

#![no_main]

use std::hint::black_box;

use bw_runtime::dynamic::{Dynamic, Loader};

const ENTITIES: &[u8] = b"<root><ClientServerEntities><Thing/></ClientServerEntities></root>";

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    let packed = [b"\x45\x4E\xA1\x62", body].concat();
    let files = [("scripts/entities.xml", ENTITIES), ("scripts/entity_defs/Thing.def", &packed)];
    match Loader::new().files(files).load() {
        Ok(definitions) => {
            black_box(Dynamic::new(definitions));
        }
        Err(error) => {
            black_box(error.to_string());
        }
    }
});
