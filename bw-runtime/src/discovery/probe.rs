//! A LoginApp's answer to a probe.

use bstr::{BStr, BString};

use crate::mercury::{Bundle, Messages};
use crate::stream::{Decode, DecodeError, Encode, Reader, TooLong, Writer};

/// What a LoginApp says of itself, as pairs of a key and a value. A stock one answers only with
/// `allowProbe` set.
///
/// ```
/// use bw_runtime::discovery::ProbeReply;
///
/// let mut datagram = ProbeReply::new("vm", "root", 3).to_datagram(41)?;
/// let reply = ProbeReply::from_datagram(&mut datagram, 41).unwrap();
/// assert_eq!(reply.get("usersCount").unwrap(), "3");
/// # Ok::<(), bw_runtime::stream::TooLong>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ProbeReply(pub Vec<(BString, BString)>);

impl ProbeReply {
    /// The stock keys: `hostName`, `ownerName` (the account that the server runs under) and
    /// `usersCount` (the logins since it started, not the players online).
    pub fn new(host: &str, owner: &str, logins: u64) -> Self {
        let pairs = [("hostName", host), ("ownerName", owner), ("usersCount", &logins.to_string())];
        Self(pairs.map(|(key, value)| (key.into(), value.into())).into())
    }

    /// The first value with this key.
    pub fn get(&self, key: &str) -> Option<&BStr> {
        self.0.iter().find(|(other, _)| other == key).map(|(_, value)| value.as_ref())
    }

    /// Reads a datagram, if it is the answer to the probe with this id.
    pub fn from_datagram(datagram: &mut [u8], reply_id: u32) -> Option<Self> {
        let message = Messages::off_channel(datagram).ok()?.next(|_| None).ok()??;
        let (_, answer) = message.as_reply().filter(|&(id, _)| id == reply_id)?;
        Self::from_bytes(answer).ok()
    }

    /// The bytes that answer the probe with this id.
    pub fn to_datagram(&self, reply_id: u32) -> Result<Vec<u8>, TooLong> {
        let mut bundle = Bundle::default();
        bundle.reply(reply_id, self);
        bundle.to_datagram()
    }
}

impl Encode for ProbeReply {
    fn encoded_len(&self) -> usize {
        self.0.iter().map(Encode::encoded_len).sum()
    }

    fn encode(&self, writer: &mut Writer<'_>) {
        for pair in &self.0 {
            pair.encode(writer);
        }
    }
}

impl Decode<'_> for ProbeReply {
    fn decode(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let mut pairs = Vec::new();
        while !reader.is_empty() {
            pairs.push((reader.read()?, reader.read()?));
        }
        Ok(Self(pairs))
    }
}
