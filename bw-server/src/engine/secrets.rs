/// Where the engine gets its login keys, session keys and challenges.
pub(crate) trait SecretSource: Send {
    /// On a real network, nobody must be able to predict it.
    fn next_u64(&mut self) -> u64;

    /// A key that is not 0, and for which `is_free` holds.
    fn new_key(&mut self, is_free: &dyn Fn(u32) -> bool) -> u32 {
        loop {
            let key = self.next_u64() as u32;
            if key != 0 && is_free(key) {
                return key;
            }
        }
    }
}

/// Predictable from its seed, so it is for tests alone.
impl SecretSource for fastrand::Rng {
    fn next_u64(&mut self) -> u64 {
        self.u64(..)
    }
}
