//! `bw-bindgen WASM OUT` writes the module that a page loads, and its JavaScript and types.

use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, wasm, out] = &Vec::from_iter(std::env::args())[..] else {
        return Err("usage: bw-bindgen WASM OUT".into());
    };
    wasm_bindgen_cli_support::Bindgen::new()
        .input_path(wasm)
        .out_name("core")
        .web(true)?
        .typescript(true)
        .remove_name_section(true)
        .remove_producers_section(true)
        .generate(out)?;
    Ok(())
}
