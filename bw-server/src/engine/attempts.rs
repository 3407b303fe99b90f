//! Logins that have been challenged, or whose password is being checked.

use std::collections::HashMap;
use std::time::Duration;

use bw_runtime::login::{LoginReply, cuckoo};

use super::route::Route;
use super::secrets::SecretSource;
use crate::Challenge;

const MAX_ATTEMPTS: usize = 1 << 14;
/// A client asks this often at most, so a solved challenge need pay for no more decryptions.
const MAX_REPEATS: u8 = 10;
/// As long as a client may take to solve a challenge.
const ATTEMPT_TIMEOUT: Duration = Duration::from_secs(300);
const DELAY: Duration = Duration::from_secs(1);

#[derive(Default)]
struct Attempt {
    since: Duration,
    challenge: Vec<u8>,
    /// Set once a solution has come.
    has_passed: Option<bool>,
    /// Whether its password is being checked, or its saves are being read.
    is_in_progress: bool,
    /// The fingerprint of the login that came with the solution. It is good for no other.
    bound_to: Option<u64>,
    repeats: u8,
}

pub(super) enum ChallengeOutcome {
    /// It is solved, or none is needed.
    Passed,
    /// The client must be sent this, and solve it.
    Issued(LoginReply),
    Failed,
}

#[derive(Default)]
pub(super) struct Attempts(HashMap<Route, Attempt>);

impl Attempts {
    /// Issues the route's challenge, or checks its solution.
    pub(super) fn challenge(
        &mut self,
        route: Route,
        challenge: Challenge,
        solution: Option<&[u8]>,
        now: Duration,
        secrets: &mut dyn SecretSource,
    ) -> ChallengeOutcome {
        let kind = match challenge {
            Challenge::None => return ChallengeOutcome::Passed,
            Challenge::Delay => "delay",
            Challenge::CuckooCycle => "cuckoo_cycle",
        };
        let is_delay = challenge == Challenge::Delay;
        self.make_room();
        // A login with no solution is a new one, which must earn its own.
        if solution.is_none() && self.0.get(&route).is_some_and(|old| old.has_passed.is_some()) {
            self.0.remove(&route);
        }
        let attempt = self.0.entry(route).or_insert_with(|| {
            let challenge = if is_delay {
                random_delay(secrets).to_le_bytes().into()
            } else {
                cuckoo::challenge(&format!("{:x}:", secrets.next_u64()), cuckoo::DEFAULT_EDGES)
            };
            Attempt { since: now, challenge, ..Attempt::default() }
        });
        if attempt.has_passed.is_none()
            && let Some(solution) = solution
        {
            attempt.has_passed = Some(if is_delay {
                solution == attempt.challenge && now >= attempt.since + DELAY * 9 / 10
            } else {
                cuckoo::verify(&attempt.challenge, solution)
            });
        }
        match attempt.has_passed {
            None => ChallengeOutcome::Issued(LoginReply::Challenged {
                kind: kind.into(),
                data: attempt.challenge.clone(),
            }),
            Some(true) if attempt.repeats < MAX_REPEATS => {
                attempt.repeats += 1;
                ChallengeOutcome::Passed
            }
            Some(_) => ChallengeOutcome::Failed,
        }
    }

    pub(super) fn is_in_progress(&self, route: Route) -> bool {
        self.0.get(&route).is_some_and(|attempt| attempt.is_in_progress)
    }

    /// The route's further logins are ignored until [`Self::finish`].
    pub(super) fn begin(&mut self, route: Route, now: Duration) {
        let attempt = self.0.entry(route).or_insert(Attempt { since: now, ..Attempt::default() });
        attempt.is_in_progress = true;
    }

    /// Lets the route ask again. A solved challenge stays solved, in case the reply is lost.
    pub(super) fn finish(&mut self, route: Route) {
        if let Some(attempt) = self.0.get_mut(&route)
            && attempt.has_passed.is_some()
        {
            attempt.is_in_progress = false;
        } else {
            self.0.remove(&route);
        }
    }

    /// Ties the route's challenge to the first login that was checked with it.
    pub(super) fn bind(&mut self, route: Route, fingerprint: u64) {
        if let Some(attempt) = self.0.get_mut(&route) {
            attempt.bound_to.get_or_insert(fingerprint);
        }
    }

    pub(super) fn bound_to(&self, route: Route) -> Option<u64> {
        self.0.get(&route)?.bound_to
    }

    pub(super) fn expire(&mut self, now: Duration) {
        self.0.retain(|_, attempt| attempt.is_in_progress || now < attempt.since + ATTEMPT_TIMEOUT);
    }

    /// Forged addresses never answer their challenges, and must not keep others from getting one.
    /// So when there are too many, the older half goes, but for those that are in progress.
    fn make_room(&mut self) {
        if self.0.len() >= MAX_ATTEMPTS {
            let mut times = Vec::from_iter(self.0.values().map(|attempt| attempt.since));
            let (_, &mut middle, _) = times.select_nth_unstable(MAX_ATTEMPTS / 2);
            self.0.retain(|_, attempt| attempt.is_in_progress || attempt.since > middle);
        }
    }
}

/// The client sends it back, so it has digits that a forged address cannot know.
fn random_delay(secrets: &mut dyn SecretSource) -> f32 {
    let noise = secrets.next_u64() as u32 >> 12;
    f32::from_bits(DELAY.as_secs_f32().to_bits() + noise)
}

#[cfg(test)]
mod tests {
    use std::net::{Ipv4Addr, SocketAddrV4};

    use super::*;

    #[test]
    fn a_delay_is_about_a_second_and_hard_to_guess() {
        let mut secrets = fastrand::Rng::with_seed(1);
        let mut delays = Vec::from_iter((0..100).map(|_| random_delay(&mut secrets)));
        delays.sort_by(f32::total_cmp);
        delays.dedup();
        assert!(delays.len() > 90 && delays.iter().all(|delay| (1.0..1.125).contains(delay)));
    }

    #[test]
    fn unanswered_challenges_give_way_to_new_ones() {
        let mut attempts = Attempts::default();
        let address = |ip| SocketAddrV4::new(Ipv4Addr::from_bits(ip), 1);
        let route = |ip| Route { address: address(ip), local: None, stream: None };
        let count = 3 * MAX_ATTEMPTS as u32;
        for ip in 0..count {
            attempts.make_room();
            let since = Duration::from_millis(ip.into());
            let attempt = Attempt { since, is_in_progress: ip == 0, ..Attempt::default() };
            attempts.0.insert(route(ip), attempt);
            assert!(attempts.0.len() <= MAX_ATTEMPTS);
        }
        assert!(attempts.0.contains_key(&route(0)));
        assert!((count - 8000..count).all(|ip| attempts.0.contains_key(&route(ip))));
    }
}
