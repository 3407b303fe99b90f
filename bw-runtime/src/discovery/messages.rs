//! The one exchange with `bwmachined` that a client needs. The daemon can also start and signal
//! processes; nothing here reads or writes those messages.

use std::net::Ipv4Addr;

use bstr::BString;

use crate::stream::{DecodeError, Encode, Reader, Rest, TooLong};

/// The most bytes that `bwmachined` sends or takes at once.
pub const MAX_DATAGRAM: usize = 32_768;

const PROCESS_STATISTICS: u8 = 3;
const SERVER_COMPONENT: u8 = 0;
const LOGIN_INTERFACE: &[u8] = b"LoginInterface";
const INTERFACE_VERSION: u16 = 1;

/// The two bytes that tell a query from an answer.
#[derive(Clone, Copy, PartialEq)]
struct Role {
    flags: u8,
    /// Which fields the daemon is to compare.
    matching: u8,
}

/// Compare the category and the name.
const QUERY: Role = Role { flags: 0, matching: 0x21 };
/// `matching` means nothing in an answer. This is what the daemon leaves in it.
const ANSWER: Role = Role { flags: 1, matching: 0x81 };

/// A LoginApp, as its machine describes it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Process {
    /// The id of the account that it runs under.
    pub uid: u16,
    /// The low bits of its process id. It must not be 0, which stands for no process.
    pub pid: u16,
    /// The port that clients log on to.
    pub port: u16,
    /// Its number among the LoginApps of its cluster.
    pub app_id: u16,
    /// Its load on a processor, out of 255.
    pub cpu: u8,
    /// Its share of the memory, out of 255.
    pub memory: u8,
    /// The engine's version, such as `[14, 4, 1]`, or zeros if it is not given.
    pub version: [u16; 3],
    /// The name of the account that it runs under.
    pub user: BString,
    /// The digest of its definitions. A stock LoginApp leaves it empty.
    pub digest: BString,
}

/// Asks a machine for its LoginApps.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Query {
    /// What the answer must quote.
    pub sequence: u16,
    /// A stock client gives its own `uid`, `pid` and `user` here. The daemon ignores them.
    pub asker: Process,
}

impl Query {
    /// Reads a datagram, if it is this query and nothing else.
    pub fn decode(datagram: &[u8]) -> Option<Self> {
        let (_, messages) = read_datagram(datagram).ok()?;
        match &messages[..] {
            [Some(ProcessStats { role: QUERY, sequence, process })] => {
                Some(Self { sequence: *sequence, asker: process.clone() })
            }
            _ => None,
        }
    }

    /// The bytes to send.
    pub fn to_datagram(&self) -> Result<Vec<u8>, TooLong> {
        write_datagram(Ipv4Addr::UNSPECIFIED, QUERY, self.sequence, [&self.asker])
    }
}

/// One machine's answer to a [`Query`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer {
    /// The sequence number of the query that it answers.
    pub sequence: u16,
    /// The next machine in the ring of daemons, whose answer is also to be expected.
    pub buddy: Option<Ipv4Addr>,
    /// The machine's LoginApps, if it has any.
    pub login_apps: Vec<Process>,
}

impl Answer {
    /// The answer of a machine that is in no ring.
    pub fn to(query: &Query, login_apps: Vec<Process>) -> Self {
        Self { sequence: query.sequence, buddy: None, login_apps }
    }

    /// Reads a datagram, if it is such an answer.
    pub fn decode(datagram: &[u8]) -> Option<Self> {
        let (buddy, messages) = read_datagram(datagram).ok()?;
        let mut answers =
            messages.into_iter().flatten().filter(|it| it.role.flags == ANSWER.flags).peekable();
        let sequence = answers.peek()?.sequence;
        let found = answers.filter(|it| it.sequence == sequence && it.process.pid != 0);
        let buddy = if buddy.is_unspecified() { None } else { Some(buddy) };
        Some(Self { sequence, buddy, login_apps: found.map(|it| it.process).collect() })
    }

    /// The bytes to send to the query's source.
    pub fn to_datagram(&self) -> Result<Vec<u8>, TooLong> {
        // A machine with no LoginApp answers with one process whose id is 0.
        let no_process = [Process::default()];
        let processes = if self.login_apps.is_empty() { &no_process[..] } else { &self.login_apps };
        let buddy = self.buddy.unwrap_or(Ipv4Addr::UNSPECIFIED);
        write_datagram(buddy, ANSWER, self.sequence, processes)
    }
}

/// A message about the statistics of a LoginApp.
struct ProcessStats {
    role: Role,
    sequence: u16,
    process: Process,
}

/// The buddy, and each message: `None` for one about anything else.
fn read_datagram(datagram: &[u8]) -> Result<(Ipv4Addr, Vec<Option<ProcessStats>>), DecodeError> {
    let mut reader = Reader::new(datagram);
    let &[_flags, buddy @ ..] = reader.array::<5>()?;
    let mut messages = Vec::new();
    while !reader.is_empty() {
        let length = reader.read::<u16>()?;
        messages.push(read_message(&mut Reader::new(reader.take(length.into())?))?);
    }
    Ok((buddy.into(), messages))
}

fn read_message(reader: &mut Reader<'_>) -> Result<Option<ProcessStats>, DecodeError> {
    if reader.read::<u8>()? != PROCESS_STATISTICS {
        return Ok(None);
    }
    let flags = reader.read()?;
    let sequence = reader.read()?;
    let &[matching, category] = reader.array()?;
    let [uid, pid, port, app_id]: [u16; 4] = reader.read()?;
    let name = reader.bytes()?;
    let &[cpu, memory] = reader.array()?;
    let mut process =
        Process { uid, pid, port: port.swap_bytes(), app_id, cpu, memory, ..Process::default() };

    // Older engines end earlier, and newer ones may go on.
    if !reader.is_empty() {
        let size = reader.read::<u32>()?;
        let mut extension = Reader::new(reader.take(size as usize)?);
        process.version = extension.read().unwrap_or_default();
        if extension.read::<u16>().is_ok() {
            process.user = extension.read().unwrap_or_default();
            process.digest = extension.read().unwrap_or_default();
        }
    }
    let is_login_app = category == SERVER_COMPONENT && name == LOGIN_INTERFACE;
    Ok(is_login_app.then_some(ProcessStats { role: Role { flags, matching }, sequence, process }))
}

fn write_datagram<'p>(
    buddy: Ipv4Addr,
    Role { flags, matching }: Role,
    sequence: u16,
    processes: impl IntoIterator<Item = &'p Process>,
) -> Result<Vec<u8>, TooLong> {
    let mut datagram = (0u8, buddy.octets()).to_bytes()?;
    for process in processes {
        let head = ([PROCESS_STATISTICS, flags], (sequence, [matching, SERVER_COMPONENT]));
        let numbers = [process.uid, process.pid, process.port.swap_bytes(), process.app_id];
        let body = (numbers, (LOGIN_INTERFACE, [process.cpu, process.memory]));
        let extension = ((process.version, INTERFACE_VERSION), (&process.user, &process.digest));
        let message = ((head, body), (extension.encoded_len() as u32, extension)).to_bytes()?;
        TooLong::check(datagram.len() + 2 + message.len(), MAX_DATAGRAM)?;
        (message.len() as u16, Rest(&message)).append_to(&mut datagram)?;
    }
    Ok(datagram)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_query_for_login_apps_is_a_query() {
        let shortest = *b"\0\0\0\0\0\x1f\0\x03\0\x01\0\x21\0\0\0\0\0\0\0\0\0\x0eLoginInterface\0\0";
        assert_eq!(Query::decode(&shortest), Some(Query { sequence: 1, ..Query::default() }));
        // The type, the flags, the fields to compare, the category and the name.
        for at in [7, 8, 11, 12, 22] {
            let mut other = shortest;
            other[at] ^= 1;
            assert_eq!(Query::decode(&other), None, "byte {at}");
        }
    }
}
