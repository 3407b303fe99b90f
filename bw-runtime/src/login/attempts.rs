//! The schedule of a request that is repeated until it is answered.

use std::time::Duration;

use super::Secrets;

const MAX_ATTEMPTS: u8 = 10;
const INTERVAL: Duration = Duration::from_secs(1);
const LAST_WAIT: Duration = Duration::from_secs(8);

/// Attempts overlap and all stay good: a slow server answers only the one that it saw first.
#[derive(Debug, Default)]
pub(crate) struct Attempts {
    made: u8,
    reply_ids: Vec<u32>,
    due: Duration,
}

pub(crate) struct Exhausted;

impl Attempts {
    pub(crate) fn deadline(&self) -> Duration {
        self.due
    }

    /// The number of the attempt that is due, if one is.
    pub(crate) fn poll(&mut self, now: Duration) -> Result<Option<u8>, Exhausted> {
        if now < self.due {
            return Ok(None);
        }
        if self.made == MAX_ATTEMPTS {
            return Err(Exhausted);
        }
        self.made += 1;
        self.due = now + if self.made == MAX_ATTEMPTS { LAST_WAIT } else { INTERVAL };
        Ok(Some(self.made))
    }

    pub(crate) fn count(&self) -> u8 {
        self.made
    }

    pub(crate) fn new_reply_id(&mut self, secrets: &mut dyn Secrets) -> u32 {
        let reply_id = secrets.reply_id();
        self.reply_ids.push(reply_id);
        reply_id
    }

    pub(crate) fn is_awaited(&self, reply_id: u32) -> bool {
        self.reply_ids.contains(&reply_id)
    }
}
