//! Hints to the processor's cache. They change nothing that a program can see.
//!
//! With thousands of sessions in one process, each one's state has left the cache by its next tick.
//! Asked for all at once, it comes several times sooner than line by line. This file alone knows
//! which memory that is.

use crate::mercury::Channel;
use crate::schema::Schema;
use crate::session::Session;

/// Aliases are given out from the top, and few clients see more entities than this.
const HOT_ALIASES: usize = 96;
const HOT_ENTITIES: usize = 128;

/// Starts to load `value`.
#[inline(always)]
#[cfg_attr(target_arch = "x86_64", allow(unsafe_code, reason = "the load benchmark pays for it"))]
pub fn prefetch<T: ?Sized>(value: &T) {
    #[cfg(target_arch = "x86_64")]
    for offset in (0..size_of_val(value)).step_by(64) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        let address = std::ptr::from_ref(value).cast::<i8>().wrapping_add(offset);
        // SAFETY: every x86-64 processor has the instruction, and it never faults.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = value;
}

/// Starts to load what a channel's next datagram will need.
#[inline]
pub fn prefetch_channel(channel: &Channel) {
    if let Some(cipher) = channel.datagram_cipher() {
        prefetch(&*cipher.0);
    }
}

/// Starts to load what a session's next send will need.
#[inline]
pub fn prefetch_for_sending<S: Schema>(session: &Session<S>) {
    if let Some(channel) = session.channel() {
        prefetch_channel(channel);
    }
}

/// Starts to load what a session will need for a tick of moves.
#[inline]
pub fn prefetch_for_receiving<S: Schema>(session: &Session<S>) {
    prefetch_for_sending(session);
    let aliases = &session.resolver.aliases;
    prefetch(&aliases[aliases.len() - HOT_ALIASES..]);
    let records = session.world().records.as_slice();
    prefetch(&records[..records.len().min(HOT_ENTITIES)]);
}
