//! BigWorld's avatar filter. Times are `f64` and all else `f32`; several branches compare nearly
//! equal numbers, so the order of the arithmetic matters.

use std::any::Any;

use super::latency::Latency;
use super::segment::{Segment, Waypoint, fraction, lerp};
use super::{
    AvatarFilterSettings, Filter, FilterEnvironment, Frame, Output, Sample, is_ground_marker,
};
use crate::{Direction, Pose, Vector3};

const HISTORY: usize = 8;
/// The pretended interval between the copies of a first sample.
const SEED_INTERVAL: f32 = 0.01;
/// Errors that differ by less than this count as the same precision.
const SAME_ERROR: f32 = 0.0004;

/// Plays samples back slightly in the past, along a path that stays inside each one's rounding box.
///
/// It never goes beyond its data: an entity whose updates stop stands still.
#[derive(Clone, Debug)]
// Most frames read only the fields before `heading`, which fill two cache lines.
#[repr(C, align(64))]
pub struct AvatarFilter {
    segment: Segment,
    latency: Latency,
    settings: AvatarFilterSettings,
    is_seeded: bool,
    has_new_input: bool,
    /// How many samples have come since the seed, up to `HISTORY`.
    count: u8,
    newest: u8,
    /// The direction at the end of the segment.
    heading: Direction,
    /// The sample that the end of the segment was made from.
    source: Option<Sample>,
    history: [Sample; HISTORY],
}

impl Default for AvatarFilter {
    fn default() -> Self {
        Self::new(AvatarFilterSettings::default())
    }
}

impl AvatarFilter {
    /// A filter with no samples yet.
    pub fn new(settings: AvatarFilterSettings) -> Self {
        let mut filter = Self {
            settings,
            latency: Latency::default(),
            segment: Segment::default(),
            heading: Direction::default(),
            source: None,
            is_seeded: false,
            has_new_input: false,
            count: 0,
            newest: 0,
            history: Default::default(),
        };
        filter.seed(Sample { time: -2000.0, ..Sample::default() }, Pose::default());
        filter.reset();
        filter
    }

    /// How many seconds behind the output runs.
    pub fn latency(&self) -> f32 {
        self.latency.current
    }

    /// The sample that came `age` samples before the newest.
    #[inline]
    fn sample(&self, age: usize) -> &Sample {
        &self.history[(usize::from(self.newest) + age) % HISTORY]
    }

    /// Starts a history with copies of `sample`, and the path at `pose`.
    #[cold]
    fn seed(&mut self, sample: Sample, pose: Pose) {
        let earlier = |age: usize| sample.time - f64::from((age as f64 * 0.01) as f32);
        self.history = std::array::from_fn(|age| Sample { time: earlier(age), ..sample });
        let to = Waypoint { time: earlier(1), pose };
        self.set_segment(
            sample.frame,
            Waypoint { time: to.time - f64::from(SEED_INTERVAL), pose },
            to,
        );
        self.latency.current = self.settings.latency_frames * SEED_INTERVAL;
        self.latency.last_output = sample.time;
        self.newest = 0;
        self.count = 0;
        self.is_seeded = true;
        self.has_new_input = true;
    }

    #[inline]
    fn push(&mut self, sample: &Sample) {
        if sample.time > self.sample(0).time {
            self.newest = self.newest.wrapping_sub(1) % HISTORY as u8;
            self.history[usize::from(self.newest)] = *sample;
            self.count = (self.count + 1).min(HISTORY as u8);
            self.has_new_input = true;
        }
    }

    #[inline(never)]
    fn ground_and_input(&mut self, as_sent: &Sample, environment: &dyn FilterEnvironment) {
        let mut sample = *as_sent;
        sample.pose.position = environment.ground(sample.frame, sample.pose.position);
        if self.is_seeded {
            self.push(&sample);
        } else {
            self.seed(sample, if self.settings.keeps_quirks { as_sent.pose } else { sample.pose });
        }
    }

    #[inline]
    fn set_segment(&mut self, frame: Frame, from: Waypoint, to: Waypoint) {
        self.segment = Segment::new(frame, from, to);
        self.heading = to.pose.direction;
    }

    /// Starts the next segment, now that `time` has passed the end of the current one.
    #[inline(never)]
    fn choose_next_waypoint(&mut self, time: f64, environment: &dyn FilterEnvironment) {
        let segment = &self.segment;
        let newest = self.sample(0);
        let mut reached = Waypoint {
            time: segment.end,
            pose: Pose { position: segment.to, direction: self.heading },
        };
        if newest.time < time {
            self.set_segment(segment.frame, reached, Waypoint { time, ..reached });
            return;
        }
        let ahead = (1..HISTORY).take_while(|&age| self.sample(age).time > time).count();
        let next = self.sample(ahead);
        let convert = |position, from: Frame, to: Frame| {
            if from == to {
                position
            } else {
                change_frame(Pose::at(position), from, to, environment).position
            }
        };
        if segment.frame != next.frame {
            reached.pose = change_frame(reached.pose, segment.frame, next.frame, environment);
        }

        let here = reached.pose.position;
        let mut position = here;
        if !self.source.as_ref().is_some_and(|source| only_precision_differs(source, next)) {
            let behind = convert(segment.from, segment.frame, next.frame);
            let extrapolated =
                lerp(behind, here, fraction(newest.time, segment.start, segment.end));
            let goal = convert(extrapolated, next.frame, newest.frame);
            let goal = convert(clamp(goal, newest), newest.frame, next.frame);
            position = lerp(here, goal, fraction(next.time, segment.end, newest.time));
        }
        if !is_inside(position, next) {
            let travel = position - here;
            let wanted = clamp(position, next) - here;
            let length = travel.dot(travel);
            let slid =
                if length > 0.0 { here + travel * (wanted.dot(travel) / length) } else { here };
            position = clamp(slid, next);
        }

        let next = *next;
        let to = Waypoint { time: next.time, pose: Pose { position, ..next.pose } };
        self.set_segment(next.frame, reached, to);
        self.source = Some(next);
    }
}

impl Filter for AvatarFilter {
    fn reset(&mut self) {
        self.is_seeded = false;
    }

    #[inline]
    fn input(&mut self, sample: Sample, environment: &dyn FilterEnvironment) {
        if self.is_seeded && !is_ground_marker(sample.pose.position.y) {
            self.push(&sample);
        } else {
            self.ground_and_input(&sample, environment);
        }
    }

    #[inline]
    fn output(&mut self, now: f64, environment: &dyn FilterEnvironment) -> Output {
        if self.has_new_input {
            self.has_new_input = false;
            let intervals = usize::from(self.count.saturating_sub(1));
            let span = (self.sample(intervals).time, self.sample(0).time);
            self.latency.update_target(now, intervals, span, &self.settings);
        }
        let time = self.latency.advance(now, &self.settings);
        if !self.settings.is_active {
            let Sample { frame, pose, .. } = *self.sample(0);
            return Output { frame, pose, velocity: Vector3::ZERO };
        }
        if time > self.segment.end {
            self.choose_next_waypoint(time, environment);
        }
        let mut output = self.segment.at(time);
        if self.settings.keeps_quirks {
            output.pose.direction.roll = 0.0;
        }
        output
    }

    fn take_over(&mut self, old: &dyn Filter) -> bool {
        let Some(old) = (old as &dyn Any).downcast_ref::<Self>() else { return false };
        *self = Self { settings: self.settings, ..old.clone() };
        true
    }
}

#[cold]
fn change_frame(pose: Pose, from: Frame, to: Frame, environment: &dyn FilterEnvironment) -> Pose {
    environment.to_frame(to, environment.to_world(from, pose))
}

#[inline]
fn corners(sample: &Sample) -> [[f32; 3]; 2] {
    [sample.pose.position - sample.error, sample.pose.position + sample.error]
        .map(Vector3::to_array)
}

#[inline]
fn clamp(point: Vector3, sample: &Sample) -> Vector3 {
    let point = point.to_array();
    let [low, high] = corners(sample);
    std::array::from_fn(|axis| point[axis].max(low[axis]).min(high[axis])).into()
}

#[inline]
fn is_inside(point: Vector3, sample: &Sample) -> bool {
    let point = point.to_array();
    let [low, high] = corners(sample);
    (0..3).all(|axis| (low[axis]..high[axis]).contains(&point[axis]))
}

/// Whether two samples could be one position, rounded more and less finely.
#[inline]
fn only_precision_differs(a: &Sample, b: &Sample) -> bool {
    let [a_low, a_high] = corners(a);
    let [b_low, b_high] = corners(b);
    (a.error - b.error).to_array().iter().any(|change| change.abs() >= SAME_ERROR)
        && a.frame == b.frame
        && (0..3).all(|axis| a_low[axis] <= b_high[axis] && b_low[axis] <= a_high[axis])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::filter::FlatGround;

    #[test]
    fn by_default_a_first_sample_is_grounded_and_roll_is_kept() {
        let mut filter = AvatarFilter::default();
        let floor = FlatGround(2.0);
        let pose = Pose {
            position: [0.0, -13000.0, 0.0].into(),
            direction: Direction::new(0.0, 0.0, 0.5),
        };
        filter.input(Sample { time: 1.0, pose, ..Sample::default() }, &floor);
        let shown = filter.output(1.0, &floor).pose;
        assert_eq!((shown.position.y, shown.direction.roll), (2.0, 0.5));
    }
}
