//! Runs the `bw` binary as a user would.

#[cfg(unix)]
mod admin;
mod connect;
#[cfg(unix)]
mod data_folder;
mod decode;
mod describe;
mod diff;
mod discovery;
mod game_replay;
mod generate;
#[cfg(unix)]
mod load_test;
#[cfg(target_os = "linux")]
mod password;
mod render;
mod replay;
mod saves;
mod scaffold;
#[cfg(unix)]
mod scripts;
#[cfg(unix)]
mod serve;
#[cfg(unix)]
mod serving;
mod sniff;
#[cfg(unix)]
mod strain;
mod support;
// Only on Unix does `cargo run` become the program, so that killing it stops a server.
#[cfg(unix)]
mod tutorial;
