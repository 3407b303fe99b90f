//! Hints to the processor's cache. They change nothing that a program can see.
//!
//! With thousands of sessions in one process, each one's state has left the cache by its next tick.
//! Asked for all at once, it comes several times sooner than line by line.

use crate::mercury::{Bundle, Channel};
use crate::schema::Schema;
use crate::session::Session;

/// Aliases are given out from the top, and few clients see more entities than this.
const HOT_ALIASES: usize = 96;
const HOT_ENTITIES: usize = 128;
const HOT_BYTES: usize = 640;

/// Starts to load `value`.
#[inline(always)]
pub fn prefetch<T: ?Sized>(value: &T) {
    prefetch_bytes(std::ptr::from_ref(value).cast(), size_of_val(value));
}

/// Starts to load the memory that a list will be written to, as far as a packet goes.
#[inline(always)]
pub(crate) fn prefetch_room<T>(list: &Vec<T>) {
    prefetch_bytes(list.as_ptr().cast(), (list.capacity() * size_of::<T>()).min(HOT_BYTES));
}

#[inline(always)]
#[cfg_attr(target_arch = "x86_64", allow(unsafe_code, reason = "the load benchmark pays for it"))]
fn prefetch_bytes(start: *const i8, length: usize) {
    #[cfg(target_arch = "x86_64")]
    for offset in (0..length).step_by(64) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: every x86-64 processor has the instruction, and it never faults.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(start.wrapping_add(offset)) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (start, length);
}

/// Starts to load what a channel's next datagram will need.
#[inline]
pub fn prefetch_channel(channel: &Channel) {
    if let Channel::Udp(channel) = channel {
        channel.prefetch();
    }
}

/// Starts to load the memory of a bundle that is about to be written.
#[inline]
pub fn prefetch_bundle(bundle: &Bundle) {
    bundle.prefetch();
}

/// Starts to load what a session will need for a tick of moves.
#[inline]
pub fn prefetch_for_receiving<S: Schema>(session: &Session<S>) {
    if let Some(channel) = session.channel() {
        prefetch_channel(channel);
    }
    let aliases = &session.resolver.aliases;
    prefetch(&aliases[aliases.len() - HOT_ALIASES..]);
    let records = session.world().records.as_slice();
    prefetch(&records[..records.len().min(HOT_ENTITIES)]);
}
