//! Hints to the processor's cache. They change nothing that a program can see.
//!
//! With thousands of sessions in one process, each one's state has left the cache by its next tick.
//! Asked for together, it comes several times sooner than line by line.
//!
//! The loops over sessions ask in stages, with work between them, for two reasons. What lies behind a
//! pointer can be asked for only when the pointer has come. And a processor may ignore hints while
//! 2 KiB is on its way, so a larger block is asked for again in the next stage.

use crate::mercury::{Bundle, Channel};

const HOT_BYTES: usize = 640;

/// Starts to load `value`.
#[inline(always)]
pub fn prefetch<T: ?Sized>(value: &T) {
    prefetch_bytes(std::ptr::from_ref(value).cast(), size_of_val(value));
}

/// Starts to load the memory that a list will be written to, as far as a packet goes.
#[inline(always)]
pub(crate) fn prefetch_room<T>(list: &Vec<T>) {
    prefetch_items(list.as_ptr(), list.capacity().min(HOT_BYTES / size_of::<T>()));
}

/// Starts to load `count` items, which need not exist.
#[inline(always)]
pub(crate) fn prefetch_items<T>(first: *const T, count: usize) {
    prefetch_bytes(first.cast(), count * size_of::<T>());
}

#[inline(always)]
#[cfg_attr(target_arch = "x86_64", allow(unsafe_code, reason = "the load benchmark pays for it"))]
fn prefetch_bytes(start: *const i8, length: usize) {
    #[cfg(target_arch = "x86_64")]
    for offset in (0..length + start.addr() % 64).step_by(64) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: every x86-64 processor has the instruction, and it never faults.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(start.wrapping_add(offset)) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (start, length);
}

/// Starts to load a channel's list of packets.
#[inline]
pub fn prefetch_queue(channel: &Channel) {
    if let Channel::Udp(channel) = channel {
        channel.prefetch_queue();
    }
}

/// Starts to load the tables of a channel's cipher.
#[inline]
pub fn prefetch_cipher(channel: &Channel) {
    if let Channel::Udp(channel) = channel {
        channel.prefetch_cipher();
    }
}

/// Starts to load the memory for a channel's next packet. It is the stage after [`prefetch_queue`].
#[inline]
pub fn prefetch_packet(channel: &Channel) {
    if let Channel::Udp(channel) = channel {
        channel.prefetch_packet();
    }
}

/// Starts to load the memory of a bundle that is about to be written.
#[inline]
pub fn prefetch_bundle(bundle: &Bundle) {
    bundle.prefetch();
}
