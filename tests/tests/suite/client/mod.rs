//! The client, in what no recording shows.

mod blocking;
mod bounds;
mod filters;
mod handlers;
mod link;
mod login;
mod offline;
mod scripted;
mod secrecy;
mod wire;
