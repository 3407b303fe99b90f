//! One sort for the whole crate.

/// Sorts by rising rank. Items of equal rank keep their order.
///
/// `sort_by_key` would compile a whole sort for each caller, in every client's build. This sorts
/// the ranks alone, so callers share one.
pub(crate) fn by_rank<T>(items: &mut [T], rank: impl FnMut(&T) -> usize) {
    items.sort_by_cached_key(rank);
}
