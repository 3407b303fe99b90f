//! Pickles, zlib and MessagePack, in a blob or in a raw packet.

#![no_main]

use bw_runtime::game_replay::Data;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    for data in Data::unpack(input).into_iter().chain(Data::within_packet(input)) {
        serde_json::to_writer(std::io::sink(), &data).expect("all data has a form in JSON");
    }
});
