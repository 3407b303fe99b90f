//! Joins the packets of a bundle that did not fit in one.

use super::messages::RequestChain;
use super::{LinkError, Messages, Seq};

/// What a packet says about its body.
#[derive(Clone, Copy, Debug)]
pub(super) struct Piece {
    pub(super) seq: Seq,
    pub(super) fragment: Option<(Seq, Seq)>,
    pub(super) first_request: Option<usize>,
}

#[derive(Debug, Default)]
pub(super) struct Assembler {
    bytes: Vec<u8>,
    chains: Vec<RequestChain>,
    /// The piece that must come next, and the last one of its bundle.
    awaited: Option<(Seq, Seq)>,
}

impl Assembler {
    /// Delivers the bundle that this piece completes. An error forgets the bundle in progress.
    #[inline(always)]
    pub(super) fn add(
        &mut self,
        piece: Piece,
        body: &mut [u8],
        limit: usize,
        deliver: &mut impl FnMut(Messages<'_>),
    ) -> Result<(), LinkError> {
        if piece.fragment.is_none() && self.awaited.is_none() {
            if !body.is_empty() {
                deliver(Messages::of_packet(body, piece.first_request));
            }
            return Ok(());
        }
        match self.append(piece, body, limit) {
            Ok(false) => Ok(()),
            Ok(true) => {
                deliver(Messages::of_fragments(&mut self.bytes, &self.chains));
                *self = Self::default();
                Ok(())
            }
            Err(error) => {
                *self = Self::default();
                Err(error)
            }
        }
    }

    /// Returns whether the bundle is now whole.
    fn append(&mut self, piece: Piece, body: &[u8], limit: usize) -> Result<bool, LinkError> {
        let (first, last) = piece.fragment.ok_or(LinkError::BadFragment)?;
        if self.awaited.unwrap_or((first, last)) != (piece.seq, last) {
            return Err(LinkError::BadFragment);
        }
        let packet_start = self.bytes.len();
        if packet_start + body.len() > limit {
            return Err(LinkError::BundleTooLong(limit));
        }
        if let Some(offset) = piece.first_request {
            self.chains.push(RequestChain { packet_start, first: packet_start + offset });
        }
        self.bytes.extend_from_slice(body);
        self.awaited = Some((piece.seq.plus(1), last));
        Ok(piece.seq == last)
    }
}
