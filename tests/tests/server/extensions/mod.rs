//! Extensions, rooms and users.

mod life;
mod probes;
mod reloading;
mod services;
