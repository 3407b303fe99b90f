//! BigWorld's avatar filter. Times are `f64` and all else `f32`; several branches compare nearly
//! equal numbers, so the order of the arithmetic matters.

use std::any::Any;
use std::f32::consts::{PI, TAU};

use super::latency::Latency;
use super::{AvatarFilterSettings, Filter, FilterEnvironment, Frame, Output, Sample};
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
pub struct AvatarFilter {
    settings: AvatarFilterSettings,
    latency: Latency,
    from: Waypoint,
    to: Waypoint,
    /// The sample that `to` was made from.
    source: Option<Sample>,
    is_seeded: bool,
    has_news: bool,
    /// How many samples have come since the seed, up to `HISTORY`.
    count: u8,
    newest: u8,
    history: [Sample; HISTORY],
}

#[derive(Clone, Copy, Debug, Default)]
struct Waypoint {
    time: f64,
    frame: Frame,
    pose: Pose,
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
            from: Waypoint::default(),
            to: Waypoint::default(),
            source: None,
            is_seeded: false,
            has_news: false,
            count: 0,
            newest: 0,
            history: Default::default(),
        };
        filter.seed(Sample { time: -2000.0, ..Sample::default() });
        filter.reset();
        filter
    }

    /// How many seconds behind the output runs.
    pub fn latency(&self) -> f32 {
        self.latency.present
    }

    /// The sample that came `age` samples before the newest.
    #[inline]
    fn sample(&self, age: usize) -> &Sample {
        &self.history[(usize::from(self.newest) + age) % HISTORY]
    }

    fn seed(&mut self, sample: Sample) {
        let earlier = |age: usize| sample.time - f64::from((age as f64 * 0.01) as f32);
        self.history = std::array::from_fn(|age| Sample { time: earlier(age), ..sample });
        self.to = Waypoint { time: earlier(1), frame: sample.frame, pose: sample.pose };
        self.from = Waypoint { time: self.to.time - f64::from(SEED_INTERVAL), ..self.to };
        self.latency.present = self.settings.latency_frames * SEED_INTERVAL;
        self.latency.last_output = sample.time;
        (self.newest, self.count, self.is_seeded, self.has_news) = (0, 0, true, true);
    }

    /// Chooses the next waypoint, now that `time` has passed the present one.
    fn advance(&mut self, time: f64, environment: &dyn FilterEnvironment) {
        let newest = *self.sample(0);
        if newest.time < time {
            self.from = self.to;
            self.to.time = time;
            return;
        }
        let ahead = (1..HISTORY).take_while(|&age| self.sample(age).time > time).count();
        let next = *self.sample(ahead);
        let convert = |pose, from: Frame, to: Frame| match from == to {
            true => pose,
            false => environment.to_frame(to, environment.to_world(from, pose)),
        };
        let [from, to] = [self.from, self.to].map(|point| Waypoint {
            pose: convert(point.pose, point.frame, next.frame),
            frame: next.frame,
            ..point
        });

        let here = to.pose.position;
        let mut position = here;
        if !self.source.is_some_and(|source| only_precision_differs(&source, &next)) {
            let carried_on = mix(from.pose.position, here, share(newest.time, from.time, to.time));
            let goal = convert(Pose::at(carried_on), next.frame, newest.frame).position;
            let goal = convert(Pose::at(clamp(goal, &newest)), newest.frame, next.frame).position;
            position = mix(here, goal, share(next.time, to.time, newest.time));
        }
        if !is_inside(position, &next) {
            let (travel, wanted) = (position - here, clamp(position, &next) - here);
            let length = travel.dot(travel);
            let slid =
                if length > 0.0 { here + travel * (wanted.dot(travel) / length) } else { here };
            position = clamp(slid, &next);
        }

        self.from = to;
        self.to =
            Waypoint { time: next.time, frame: next.frame, pose: Pose { position, ..next.pose } };
        self.source = Some(next);
    }
}

impl Filter for AvatarFilter {
    fn reset(&mut self) {
        self.is_seeded = false;
    }

    #[inline]
    fn input(&mut self, mut sample: Sample, environment: &dyn FilterEnvironment) {
        let as_sent = sample.pose;
        sample.pose.position = environment.ground(sample.frame, as_sent.position);
        if !self.is_seeded {
            self.seed(sample);
            if self.settings.keeps_quirks {
                (self.from.pose, self.to.pose) = (as_sent, as_sent);
            }
        } else if sample.time > self.sample(0).time {
            self.newest = (self.newest + HISTORY as u8 - 1) % HISTORY as u8;
            self.history[usize::from(self.newest) % HISTORY] = sample;
            self.count = (self.count + 1).min(HISTORY as u8);
            self.has_news = true;
        }
    }

    #[inline]
    fn output(&mut self, now: f64, environment: &dyn FilterEnvironment) -> Output {
        if std::mem::take(&mut self.has_news) {
            let intervals = usize::from(self.count.saturating_sub(1));
            let span = (self.sample(intervals).time, self.sample(0).time);
            self.latency.aim(now, intervals, span, &self.settings);
        }
        let time = self.latency.advance(now, &self.settings);
        if !self.settings.is_active {
            let Sample { frame, pose, .. } = *self.sample(0);
            return Output { frame, pose, velocity: Vector3::ZERO };
        }
        if time > self.to.time {
            self.advance(time, environment);
        }

        let (from, to) = (self.from.pose, self.to.pose);
        let share = share(time, self.from.time, self.to.time);
        let yaw = turn(from.direction.yaw, to.direction.yaw, share);
        let pitch = turn(from.direction.pitch, to.direction.pitch, share);
        let roll = match self.settings.keeps_quirks {
            true => 0.0,
            false => turn(from.direction.roll, to.direction.roll, share),
        };
        let position = mix(from.position, to.position, share);
        Output {
            frame: self.to.frame,
            pose: Pose { position, direction: Direction { yaw, pitch, roll } },
            velocity: (to.position - from.position)
                * (1.0 / (self.to.time - self.from.time) as f32),
        }
    }

    fn take_over(&mut self, old: &dyn Filter) -> bool {
        let old = (old as &dyn Any).downcast_ref::<Self>();
        old.map(|old| *self = Self { settings: self.settings, ..old.clone() }).is_some()
    }
}

/// How far `time` is along the way from `start` to `end`.
#[inline]
fn share(time: f64, start: f64, end: f64) -> f32 {
    ((time - start) / (end - start)) as f32
}

#[inline]
fn mix(a: Vector3, b: Vector3, share: f32) -> Vector3 {
    a * (1.0 - share) + b * share
}

#[inline]
fn corners(sample: &Sample) -> [[f32; 3]; 2] {
    [sample.pose.position - sample.error, sample.pose.position + sample.error]
        .map(Vector3::to_array)
}

#[inline]
fn clamp(point: Vector3, sample: &Sample) -> Vector3 {
    let (point, [low, high]) = (point.to_array(), corners(sample));
    std::array::from_fn(|axis| point[axis].max(low[axis]).min(high[axis])).into()
}

#[inline]
fn is_inside(point: Vector3, sample: &Sample) -> bool {
    let (point, [low, high]) = (point.to_array(), corners(sample));
    (0..3).all(|axis| (low[axis]..high[axis]).contains(&point[axis]))
}

/// Whether two samples could be one position, rounded more and less finely.
#[inline]
fn only_precision_differs(a: &Sample, b: &Sample) -> bool {
    let ([a_low, a_high], [b_low, b_high]) = (corners(a), corners(b));
    (a.error - b.error).to_array().iter().any(|change| change.abs() >= SAME_ERROR)
        && a.frame == b.frame
        && (0..3).all(|axis| a_low[axis] <= b_high[axis] && b_low[axis] <= a_high[axis])
}

/// The same angle in (−π, π].
#[inline]
fn wrap(angle: f32) -> f32 {
    if -PI < angle && angle <= PI {
        return angle;
    }
    match angle % TAU {
        over if over > PI => over - TAU,
        under if under <= -PI => under + TAU,
        within => within,
    }
}

/// Part of the shorter way from one angle to another.
#[inline]
fn turn(from: f32, to: f32, share: f32) -> f32 {
    let (from, mut to) = (wrap(from), wrap(to));
    if (to - from).abs() > PI {
        to -= TAU.copysign(to - from);
    }
    wrap((to - from) * share + from)
}
