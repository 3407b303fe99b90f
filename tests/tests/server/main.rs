//! The embedded server, mostly through its test kit.

mod any_order;
mod authority;
mod extensions;
mod lab;
mod logins;
mod names;
mod overhearing;
mod presence;
mod reference_order;
mod replication;
mod saves;
mod soak;
mod sockets;
mod strain;
