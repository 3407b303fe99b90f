//! `cargo run -p lobby`.

use std::process::Command;

#[test]
fn the_demo_plays_a_whole_match() {
    let output = Command::new(env!("CARGO_BIN_EXE_lobby")).output().unwrap();
    let mut story = str::from_utf8(&output.stdout).unwrap();
    assert!(output.status.success(), "{story}{}", String::from_utf8_lossy(&output.stderr));
    for step in [
        "reserved",
        "The match",
        "takes the sword",
        "puts the sack into the chest",
        "is defeated",
        "The lobby again",
        "wins: ",
    ] {
        story = story.split_once(step).unwrap_or_else(|| panic!("no {step:?} in {story}")).1;
    }
}
