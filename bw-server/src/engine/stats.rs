/// Counts since a server started.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ServerStats {
    /// Clients that are logged in now.
    pub clients: usize,
    /// Sessions that have begun.
    pub logins: u64,
    /// Logins that were refused.
    pub refused_logins: u64,
    /// Sessions whose end was not [orderly](crate::Departure::is_orderly).
    pub dropped: u64,
    /// Ticks that were due.
    pub ticks: u64,
    /// Those of them that had not ended when the next was due.
    pub late_ticks: u64,
    /// Calls that were passed to the game.
    pub calls: u64,
    /// Calls and moves that were not allowed, or came too late.
    pub refused: u64,
    /// Panics in the game's code.
    pub panics: u64,
    /// Whether so many ticks are late that distant entities' moves are being left out.
    pub is_overloaded: bool,
}
