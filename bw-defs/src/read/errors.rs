//! Gathers the errors after which reading can go on, so that one load reports them all.

use std::collections::HashSet;
use std::mem;

use crate::diagnostic::Identity;
use crate::{Error, limits};

#[derive(Default)]
pub(super) struct Errors {
    /// Each once, although a file is read for every type that uses it.
    distinct: Vec<Error>,
    seen: HashSet<Identity>,
    failures: usize,
}

impl Errors {
    /// Keeps an error for later. It fails if reading must stop.
    pub(super) fn report(&mut self, error: Error) -> Result<(), Error> {
        self.failures += 1;
        for error in error.split() {
            if error.is_fatal() {
                return Err(error);
            }
            if !self.seen.insert(error.identity()) {
                continue;
            }
            if self.distinct.len() == limits::ERRORS {
                let message = format!("reading stops after {} errors", limits::ERRORS);
                return Err(Error::new(message).fatal());
            }
            self.distinct.push(error);
        }
        Ok(())
    }

    /// The value of a step, or `None` once its error is reported.
    pub(super) fn recover<T>(&mut self, step: Result<T, Error>) -> Result<Option<T>, Error> {
        match step {
            Ok(value) => Ok(Some(value)),
            Err(error) => {
                self.report(error)?;
                Ok(None)
            }
        }
    }

    /// How many steps have failed, repeats included. If it has not grown, nothing was left out.
    pub(super) fn failures(&self) -> usize {
        self.failures
    }

    /// The outcome of the whole, which fails if any step did.
    pub(super) fn finish<T>(&mut self, outcome: Result<T, Error>) -> Result<T, Error> {
        let mut errors = mem::take(&mut self.distinct).into_iter();
        let Some(mut all) = errors.next() else { return outcome };
        for error in errors {
            all.push(error);
        }
        if let Err(last) = outcome {
            all.push(last);
        }
        Err(all)
    }
}

#[cfg(test)]
mod tests;
