//! A data folder through first starts, upgrades, losses, backups and restores.

#![cfg(feature = "sqlite")]

mod backups;
mod losses;
mod names;
mod one_file;
mod support;
