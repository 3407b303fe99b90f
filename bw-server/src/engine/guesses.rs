//! Limits on wrong passwords, by address and by account.
//!
//! A limit on the account alone would let anyone lock its owner out. So it holds only against
//! addresses that have themselves given a wrong password lately.

use std::collections::HashMap;
use std::net::Ipv4Addr;
use std::time::Duration;

use crate::rates::{Buckets, Rate};

const WRONG_PASSWORDS: Rate = Rate::per_minute(10);
/// How long a wrong password counts against its address, at an account that is being guessed at.
const PENALTY_TIME: Duration = Duration::from_secs(600);
const MAX_LAST_ADDRESSES: usize = 1 << 16;

/// A keyed hash of a name, whether or not it is an account's, so that its length does not count.
type AccountHash = u64;

#[derive(Default)]
pub(super) struct Guesses {
    by_address: Buckets<Ipv4Addr>,
    by_account: Buckets<AccountHash>,
    /// Where each account last logged in from. Its owner may mistype there during an attack.
    last_addresses: HashMap<AccountHash, Ipv4Addr>,
}

impl Guesses {
    /// Whether a password for this account from this address may be checked.
    pub(super) fn allows(&self, account: AccountHash, address: Ipv4Addr, now: Duration) -> bool {
        if self.by_address.is_empty(&address, now, WRONG_PASSWORDS) {
            return false;
        }
        self.by_address.is_unused_since(&address, now.saturating_sub(PENALTY_TIME))
            || self.last_addresses.get(&account) == Some(&address)
            || !self.by_account.is_empty(&account, now, WRONG_PASSWORDS)
    }

    pub(super) fn note_wrong(&mut self, account: AccountHash, address: Ipv4Addr, now: Duration) {
        self.by_address.take(address, now, WRONG_PASSWORDS);
        self.by_account.take(account, now, WRONG_PASSWORDS);
    }

    pub(super) fn note_right(&mut self, account: AccountHash, address: Ipv4Addr) {
        if self.last_addresses.len() >= MAX_LAST_ADDRESSES {
            self.last_addresses.clear();
        }
        self.last_addresses.insert(account, address);
    }
}
