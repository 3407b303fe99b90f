//! A packed `.def` file, through to the model.

#![no_main]

use bw_runtime::dynamic::{Dynamic, Loader};

const ENTITIES: &[u8] = b"<root><ClientServerEntities><Thing/></ClientServerEntities></root>";

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    let packed = [b"\x45\x4E\xA1\x62", body].concat();
    let files = [("scripts/entities.xml", ENTITIES), ("scripts/entity_defs/Thing.def", &packed)];
    match Loader::new().files(files).load() {
        Ok(definitions) => drop(Dynamic::new(definitions)),
        Err(error) => drop(error.to_string()),
    }
});
