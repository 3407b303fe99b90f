//! A connection whose handshake and message framing are the host's work.

use super::{StreamFilter, split_into_messages};
use crate::mercury::LinkError;

#[derive(Debug)]
pub(super) struct Hosted;

impl StreamFilter for Hosted {
    fn receive(&mut self, bytes: &[u8], deliver: &mut dyn FnMut(&[u8])) -> Result<(), LinkError> {
        deliver(bytes);
        Ok(())
    }

    fn transmit(&mut self, frames: &mut Vec<u8>, emit: &mut dyn FnMut(&[u8])) {
        for message in split_into_messages(frames) {
            emit(message);
        }
        frames.clear();
    }
}
