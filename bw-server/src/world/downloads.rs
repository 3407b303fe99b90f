//! Data that goes to a client in fragments, after each tick's other messages.

use std::collections::VecDeque;
use std::sync::Arc;

use bw_runtime::BString;
use bw_runtime::mercury::Bundle;
use bw_runtime::protocol::ServerMessage;
use bw_runtime::stream::Rest;

use super::World;
use super::client_id::ClientId;
use crate::Departure;

/// The longest description, and the most data in one fragment.
const MAX_PIECE: usize = 1 << 15;

/// A client with more downloads or bytes than this waiting, besides the newest, is dropped.
const MAX_WAITING: usize = 1024;
const MAX_WAITING_BYTES: usize = 64 << 20;

struct Download {
    id: u16,
    description: BString,
    data: Arc<[u8]>,
}

/// A client's downloads, which go one after another.
#[derive(Default)]
pub(super) struct Downloads {
    queue: VecDeque<Download>,
    /// How much of the first has been sent, once its header has.
    sent: Option<usize>,
    counter: u8,
}

impl Downloads {
    /// The client has dropped its unfinished download, as it does when it is given another player.
    pub(super) fn restart(&mut self) {
        self.sent = None;
    }

    /// Writes about `budget` bytes.
    #[inline]
    pub(super) fn write(&mut self, bundle: &mut Bundle, budget: usize) {
        let limit = bundle.len() + budget;
        while let Some(Download { id, description, data }) = self.queue.front()
            && bundle.len() < limit
        {
            if self.sent.is_none() {
                ServerMessage::DownloadHeader { id: *id, description: description.as_ref() }
                    .write(bundle);
                self.counter = 0;
            }
            let start = self.sent.unwrap_or(0);
            let end = data.len().min(start + limit.saturating_sub(bundle.len()).min(MAX_PIECE));
            let is_last = end == data.len();
            let data = Rest(&data[start..end]);
            ServerMessage::DownloadFragment { id: *id, counter: self.counter, is_last, data }
                .write(bundle);
            self.counter = self.counter.wrapping_add(1);
            self.sent = Some(end);
            if is_last {
                self.queue.pop_front();
                self.sent = None;
            }
        }
    }
}

impl World {
    /// Streams data to a client within [`Config::download_bandwidth`](crate::Config), as BigWorld's
    /// `streamStringToClient` does. The client gets it whole, with this id and description.
    ///
    /// Give many clients clones of one `Arc`, and they share its memory.
    ///
    /// # Panics
    ///
    /// If the description is over 32 KiB.
    pub fn send_download(
        &mut self,
        client: ClientId,
        id: u16,
        description: impl AsRef<[u8]>,
        data: impl Into<Arc<[u8]>>,
    ) {
        assert!(description.as_ref().len() <= MAX_PIECE, "a download's description is over 32 KiB");
        let download = Download { id, description: description.as_ref().into(), data: data.into() };
        self.at_commit(move |world| {
            let Some(to) = world.clients.get_mut(client) else { return };
            let queue = &mut to.downloads.queue;
            let waiting: usize = queue.iter().map(|it| it.data.len()).sum();
            if queue.len() > MAX_WAITING || waiting > MAX_WAITING_BYTES {
                return world.clients.disconnect(client, Departure::TooSlow);
            }
            world.caused_bytes = world.caused_bytes.saturating_add(download.data.len());
            queue.push_back(download);
        });
    }
}
