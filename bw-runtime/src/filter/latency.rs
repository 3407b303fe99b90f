//! How far in the past the avatar filter plays.

/// The tuning of an [`AvatarFilter`](super::AvatarFilter). The default numbers are BigWorld's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AvatarFilterSettings {
    /// How many update intervals to stay behind: 2. A higher number hides more lost packets, and
    /// adds lag.
    pub latency_frames: f32,
    /// The least lag to aim for, in seconds: 0.1.
    pub latency_minimum: f32,
    /// The fastest change of the lag, in seconds a second: 1.
    pub latency_velocity: f32,
    /// How sharply that change slows as the lag nears its target: 2.
    pub latency_curve_power: f32,
    /// If false, the newest sample is shown as it is.
    pub is_active: bool,
    /// Whether to repeat two faults of BigWorld's filter: roll is always 0, and an entity whose
    /// first sample has no height rises from 13 km below the ground. Off.
    pub keeps_quirks: bool,
}

impl Default for AvatarFilterSettings {
    fn default() -> Self {
        Self {
            latency_frames: 2.0,
            latency_minimum: 0.1,
            latency_velocity: 1.0,
            latency_curve_power: 2.0,
            is_active: true,
            keeps_quirks: false,
        }
    }
}

/// The filter's lag in seconds, which moves gradually toward a target.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Latency {
    pub(super) current: f32,
    target: f32,
    pub(super) last_output: f64,
}

impl Latency {
    /// Sets the target to `latency_frames` update intervals, of which `intervals` lie between the
    /// oldest and the newest sample.
    #[inline]
    pub(super) fn update_target(
        &mut self,
        now: f64,
        intervals: usize,
        (oldest, newest): (f64, f64),
        settings: &AvatarFilterSettings,
    ) {
        if intervals > 0 {
            let count = intervals as f32;
            let fraction =
                f64::from(count - settings.latency_frames.max(0.0).min(count)) / f64::from(count);
            self.target = (now - (oldest + fraction * (newest - oldest))) as f32;
        }
        self.target = self.target.max(settings.latency_minimum);
    }

    /// Moves toward the target, and returns the time to play.
    #[inline]
    pub(super) fn advance(&mut self, now: f64, settings: &AvatarFilterSettings) -> f64 {
        let gap = (self.target - self.current).abs();
        // The default power is spared a call that costs more than the rest of a frame.
        let power = settings.latency_curve_power;
        let pace = if power == 2.0 { gap * gap } else { gap.powf(power) };
        let step = settings.latency_velocity * (now - self.last_output) as f32 * pace.min(1.0);
        self.current = if self.target > self.current {
            (self.current + step).min(self.target)
        } else {
            (self.current - step).max(self.target)
        };
        self.last_output = now;
        now - f64::from(self.current)
    }
}
