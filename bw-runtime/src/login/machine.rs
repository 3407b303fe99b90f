//! A client's side of the exchange with a LoginApp.

use std::net::SocketAddrV4;
use std::sync::Arc;
use std::time::Duration;

use bstr::BString;

use super::{
    Attempts, ChallengeSolver, LogOnError, LoginMessage, LoginParams, LoginReply, PublicKey,
    Puzzle, Secrets, VERSION, cuckoo,
};
use crate::Digest;
use crate::mercury::{Blowfish, Bundle, Messages, Transport};
use crate::stream::{Decode, Encode};

/// With a challenge's solution beside it, a longer request would not fit in a datagram.
const MAX_PARAMS: usize = 1200;
/// The server chooses how hard a challenge is, so the client chooses when to give up. On a busy
/// machine or in an unoptimised build, a stock `cuckoo_cycle` can take over a minute.
const MAX_CHALLENGE: Duration = Duration::from_secs(300);
const MAX_DELAY: Duration = Duration::from_secs(60);

pub(crate) struct Login {
    params: Vec<u8>,
    digest: Digest,
    attempts: Attempts,
    challenge: Option<Challenge>,
}

struct Challenge {
    kind: BString,
    since: Duration,
    /// Once it is known, and when it may be sent.
    solution: Option<(Vec<u8>, Duration)>,
    /// The solver gives up when this is dropped.
    wanted: Arc<()>,
}

pub(crate) enum Progress {
    Accepted { base_app: SocketAddrV4, login_key: u32, message: BString },
    Solve(Puzzle),
}

impl Login {
    pub(crate) fn new(
        params: LoginParams<'_>,
        digest: Digest,
        key: Option<&PublicKey>,
    ) -> Result<Self, LogOnError> {
        let plain = params.to_bytes().ok().filter(|plain| plain.len() <= MAX_PARAMS);
        let params = match key {
            Some(key) => plain.and_then(|plain| key.encrypt(&plain)),
            None => plain,
        };
        let params = params.filter(|it| it.len() <= MAX_PARAMS).ok_or(LogOnError::TooLong)?;
        Ok(Self { params, digest, attempts: Attempts::default(), challenge: None })
    }

    pub(crate) fn deadline(&self) -> Duration {
        match &self.challenge {
            None => self.attempts.deadline(),
            Some(Challenge { solution: Some((_, ready)), .. }) => {
                self.attempts.deadline().max(*ready)
            }
            Some(Challenge { since, .. }) => *since + MAX_CHALLENGE,
        }
    }

    pub(crate) fn attempt_count(&self) -> u8 {
        self.attempts.count()
    }

    /// The number of the attempt that is due. `silence` is the error for when none is left.
    pub(crate) fn poll(
        &mut self,
        now: Duration,
        silence: LogOnError,
    ) -> Result<Option<u8>, LogOnError> {
        if now < self.deadline() {
            return Ok(None);
        }
        if let Some(challenge) = self.challenge.as_ref().filter(|it| it.solution.is_none()) {
            return Err(challenge.failure("it took too long"));
        }
        self.attempts.poll(now).map_err(|_| silence)
    }

    pub(crate) fn attempt(&mut self, transport: Transport, secrets: &mut dyn Secrets) -> Bundle {
        let mut bundle = Bundle::new(transport);
        if let Some(Challenge { since, solution: Some((solution, ready)), .. }) = &self.challenge {
            let seconds = (*ready - *since).as_secs_f32();
            LoginMessage::Solution { seconds, solution }.write(&mut bundle);
        }
        let reply_id = self.attempts.new_reply_id(secrets);
        LoginMessage::Login { reply_id, version: VERSION, params: &self.params }.write(&mut bundle);
        bundle
    }

    /// The reply in a bundle, if it has one that is awaited. Anything else is ignored.
    pub(crate) fn find_reply(
        &self,
        mut messages: Messages<'_>,
        cipher_key: &[u8],
    ) -> Option<Result<LoginReply, LogOnError>> {
        let messages = std::iter::from_fn(|| messages.next(|_| None).ok().flatten());
        let mut replies = messages.filter_map(|message| message.as_reply());
        let (_, answer) = replies.find(|&(reply_id, _)| self.attempts.is_awaited(reply_id))?;
        let reply = LoginReply::decode(answer, Blowfish::new(cipher_key).ok().as_ref());
        Some(reply.map_err(|_| LogOnError::BadReply("it cannot be read".into())))
    }

    pub(crate) fn handle_reply(
        &mut self,
        now: Duration,
        reply: LoginReply,
        solvers: &[(String, Arc<dyn ChallengeSolver>)],
    ) -> Result<Option<Progress>, LogOnError> {
        match reply {
            LoginReply::Accepted { base_app, login_key, message } => {
                Ok(Some(Progress::Accepted { base_app, login_key, message }))
            }
            LoginReply::Refused { status, message } => {
                Err(LogOnError::Refused { status, message, digest: self.digest })
            }
            LoginReply::Challenged { .. } if self.challenge.is_some() => {
                Err(LogOnError::BadReply("it is a second challenge".into()))
            }
            LoginReply::Challenged { kind, data } => {
                self.attempts = Attempts::default();
                let challenge =
                    Challenge { kind, since: now, solution: None, wanted: Arc::default() };
                Ok(self.challenge.insert(challenge).begin(data, solvers)?.map(Progress::Solve))
            }
        }
    }

    pub(crate) fn solved(
        &mut self,
        now: Duration,
        result: Result<Vec<u8>, String>,
    ) -> Result<(), LogOnError> {
        if let Some(challenge) = &mut self.challenge {
            challenge.solution = Some((result.map_err(|reason| challenge.failure(&reason))?, now));
        }
        Ok(())
    }
}

impl Challenge {
    /// Answers at once the types that take no work, and gives a puzzle for the others.
    fn begin(
        &mut self,
        data: Vec<u8>,
        solvers: &[(String, Arc<dyn ChallengeSolver>)],
    ) -> Result<Option<Puzzle>, LogOnError> {
        let own = solvers.iter().find(|(kind, _)| self.kind == *kind);
        let wait = match (own, self.kind.as_slice()) {
            (Some((_, solver)), _) => {
                return Ok(Some(Puzzle::new(
                    self.kind.clone(),
                    solver.clone(),
                    data,
                    &self.wanted,
                )));
            }
            (_, b"cuckoo_cycle") => {
                let solver = Arc::new(cuckoo::solve);
                return Ok(Some(Puzzle::new(self.kind.clone(), solver, data, &self.wanted)));
            }
            (_, b"delay") => {
                f32::from_bytes(&data).ok().and_then(|it| Duration::try_from_secs_f32(it).ok())
            }
            (_, b"fail") => Some(Duration::ZERO),
            _ => return Err(self.failure("no solver is set for this type")),
        };
        let wait = wait.filter(|&wait| wait <= MAX_DELAY);
        let wait = wait.ok_or_else(|| self.failure("its delay is malformed or over a minute"))?;
        self.solution = Some((data, self.since + wait));
        Ok(None)
    }

    fn failure(&self, reason: &str) -> LogOnError {
        LogOnError::Challenge { kind: self.kind.clone(), reason: reason.into() }
    }
}
