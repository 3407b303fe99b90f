//! The command that the README starts with.

use std::process::Command;

#[test]
fn the_demo_plays_to_its_end() {
    let output = Command::new(env!("CARGO_BIN_EXE_arena")).output().unwrap();
    let mut story = str::from_utf8(&output.stdout).unwrap();
    assert!(output.status.success(), "{story}{}", String::from_utf8_lossy(&output.stderr));
    for step in [
        "Logged on",
        "Welcome to the arena",
        "walks to Monster",
        "is hit for 25",
        "falls",
        "\"wolf pelt\"",
        "Alice says",
        "Logged off",
    ] {
        story = story.split_once(step).unwrap_or_else(|| panic!("no {step:?} in {story}")).1;
    }
}
