//! The embedded server, mostly through its test kit.

mod any_order;
mod aoi;
mod authority;
mod capture;
mod congestion;
mod determinism;
mod extensions;
mod guessing;
mod lab;
mod logins;
mod names;
mod overload;
mod reference_order;
mod replication;
mod saves;
mod soak;
mod sockets;
mod strain;
mod web;
