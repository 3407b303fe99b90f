//! The header is what cbindgen makes of the source. `BW_WRITE_HEADER=1` makes this test write it.

use std::fs;

/// `bw defs generate` has its own copy, because a published crate holds only its own folder.
const COPIES: [&str; 2] = ["include/bigworld.h", "../../bw-cli/templates/c/bigworld.h"];

#[test]
fn both_copies_of_the_header_are_up_to_date() {
    let config = cbindgen::Config::from_file("cbindgen.toml").unwrap();
    let builder = cbindgen::Builder::new().with_config(config).with_src("src/lib.rs");
    let mut header = Vec::new();
    builder.generate().unwrap().write(&mut header);
    let header = String::from_utf8(header).unwrap();
    for path in COPIES {
        if std::env::var_os("BW_WRITE_HEADER").is_some() {
            fs::write(path, &header).unwrap();
        }
        assert!(fs::read_to_string(path).unwrap().lines().eq(header.lines()), "{path} is stale");
    }
}
