//! The embedded server, mostly through its test kit.

mod any_order;
mod authority;
mod congestion;
mod extensions;
mod guessing;
mod lab;
mod logins;
mod names;
mod overhearing;
mod overload;
mod presence;
mod reference_order;
mod replication;
mod saves;
mod soak;
mod sockets;
mod strain;
