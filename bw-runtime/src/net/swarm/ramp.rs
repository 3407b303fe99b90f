//! How many logins may be under way. Like a congestion window, it grows while the server answers
//! at once and halves when it does not.

use std::time::Duration;

const MIN_WINDOW: usize = 2;
/// A login asks again after this long, so a change of the window cannot show sooner.
const ROUND: Duration = Duration::from_secs(1);
/// A server that has let nobody in for this long is not just limiting the rate.
const PATIENCE: Duration = Duration::from_secs(20);

/// How a login has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Outcome {
    Admitted,
    RateLimited,
    Unanswered,
    /// It was refused for good, or cancelled.
    Failed,
}

/// One try at logging on.
#[derive(Clone, Copy, Debug)]
pub(super) struct Attempt {
    began: Duration,
    is_late: bool,
}

#[derive(Debug)]
pub(super) struct Ramp {
    most: usize,
    window: usize,
    under_way: usize,
    /// The window is not halved again before this.
    next_cut: Duration,
    paused_until: Duration,
    last_admission: Option<Duration>,
}

impl Ramp {
    pub(super) fn new(most: usize) -> Self {
        Self {
            most,
            window: most,
            under_way: 0,
            next_cut: Duration::ZERO,
            paused_until: Duration::ZERO,
            last_admission: None,
        }
    }

    /// Starts a login if there is room for one. It must then be [ended](Self::end).
    pub(super) fn begin(&mut self, now: Duration) -> Option<Attempt> {
        if self.under_way >= self.window || now < self.paused_until {
            return None;
        }
        self.under_way += 1;
        Some(Attempt { began: now, is_late: false })
    }

    /// A login has had to ask again.
    pub(super) fn note_late(&mut self, attempt: &mut Attempt, now: Duration) {
        // A server that never answers is not helped by a slower ramp, which only fails later.
        if !attempt.is_late && self.last_admission.is_some() {
            self.halve(now);
        }
        attempt.is_late = true;
    }

    /// Returns whether the login is worth another try.
    pub(super) fn end(&mut self, attempt: Attempt, outcome: Outcome, now: Duration) -> bool {
        self.under_way -= 1;
        let is_worth_retrying = match outcome {
            Outcome::Admitted => {
                self.last_admission = Some(now);
                self.window = (self.window + usize::from(!attempt.is_late)).min(self.most);
                return false;
            }
            Outcome::Failed => return false,
            Outcome::RateLimited => now < self.last_admission.unwrap_or_default() + PATIENCE,
            Outcome::Unanswered => self.last_admission.is_some_and(|time| time > attempt.began),
        };
        if is_worth_retrying {
            self.halve(now);
            self.paused_until = now + ROUND;
        } else {
            self.window = self.most;
        }
        is_worth_retrying
    }

    fn halve(&mut self, now: Duration) {
        if now >= self.next_cut {
            self.next_cut = now + ROUND;
            self.window = (self.window / 2).max(MIN_WINDOW).min(self.most);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::VecDeque;

    use super::*;

    const STEP: Duration = Duration::from_micros(62_500);

    /// Logs `count` bots on, each asking as a session does: ten times, and for 17 s. At each step,
    /// `serve` may answer some of the requests that wait. Returns the time and the failures.
    fn run(
        count: usize,
        mut serve: impl FnMut(u32, &mut VecDeque<usize>) -> Vec<(usize, Outcome)>,
    ) -> (Duration, usize) {
        let mut ramp = Ramp::new(32);
        let mut waiting = count;
        let mut failures = 0;
        let mut attempts: Vec<Option<Attempt>> = Vec::new();
        let mut requests = VecDeque::new();
        for step in 0.. {
            let now = STEP * step;
            while let Some(attempt) = (waiting > 0).then(|| ramp.begin(now)).flatten() {
                waiting -= 1;
                attempts.push(Some(attempt));
            }
            let mut ends = Vec::new();
            for (id, attempt) in attempts.iter_mut().enumerate() {
                let Some(attempt) = attempt else { continue };
                let age = now - attempt.began;
                if age.subsec_nanos() == 0 && age < 10 * ROUND {
                    requests.push_back(id);
                }
                if age >= ROUND {
                    ramp.note_late(attempt, now);
                }
                if age >= 17 * ROUND {
                    ends.push((id, Outcome::Unanswered));
                }
            }
            ends.extend(serve(step, &mut requests));
            for (id, outcome) in ends {
                let Some(attempt) = attempts[id].take() else { continue };
                let is_retried = ramp.end(attempt, outcome, now);
                waiting += usize::from(is_retried);
                failures += usize::from(!is_retried && outcome != Outcome::Admitted);
            }
            if waiting == 0 && ramp.under_way == 0 {
                return (now, failures);
            }
        }
        unreachable!()
    }

    #[test]
    fn a_login_app_that_answers_sixteen_requests_a_second_lets_all_in() {
        let (time, failures) = run(200, |_, requests| {
            Vec::from_iter(requests.pop_front().map(|id| (id, Outcome::Admitted)))
        });
        assert!(failures == 0 && time < 25 * ROUND, "{failures} in {time:?}");
    }

    #[test]
    fn a_limit_of_five_a_second_lets_all_in_at_nearly_that_rate() {
        let mut allowance = 20.0_f32;
        let (time, failures) = run(200, |_, requests| {
            allowance = (allowance + 5.0 * STEP.as_secs_f32()).min(20.0);
            let mut answer = |id| {
                let is_admitted = allowance >= 1.0;
                allowance -= f32::from(u8::from(is_admitted));
                (id, if is_admitted { Outcome::Admitted } else { Outcome::RateLimited })
            };
            requests.drain(..).map(&mut answer).collect()
        });
        assert!(failures == 0 && time < 45 * ROUND, "{failures} in {time:?}");
    }

    #[test]
    fn a_server_that_lets_nobody_in_is_given_up_on() {
        assert_eq!(run(64, |_, _| Vec::new()), (34 * ROUND + STEP, 64));
        let (time, failures) = run(64, |_, requests| {
            requests.drain(..).map(|id| (id, Outcome::RateLimited)).collect()
        });
        assert!(failures == 64 && time < PATIENCE + 2 * ROUND, "{failures} in {time:?}");
    }
}
