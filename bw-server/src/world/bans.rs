//! Names that may not log in for a time. Each ban is a save of the server's own.

use std::time::Duration;

use bw_runtime::login::LoginStatus;
use bw_runtime::stream::{Encode, Reader};

use super::World;
use super::saves::SaveKey;
use crate::backend::{SERVER_ACCOUNT, name_key};
use crate::{Refusal, Save, SavedProperty};

const KIND: &str = "~Ban";
/// `until` is in seconds since 1970.
const LAYOUT: &str = "{until: UINT64, reason: UNICODE_STRING}";

impl World {
    /// Refuses logins under this name, and those that look like it, for a time. The client is told
    /// the reason. One that is online is [disconnected](Self::disconnect). A ban outlasts a restart.
    pub fn ban(&mut self, name: &str, time: Duration, reason: &str) {
        let until = self.unix_time().saturating_add(time);
        self.set_ban(
            name,
            until.as_secs().saturating_add(until.subsec_nanos().min(1).into()),
            reason,
        );
        let key = name_key(name);
        let namesakes = self.clients.all().filter(|it| name_key(&it.identity.name) == key);
        for client in Vec::from_iter(namesakes.map(|client| client.id)) {
            self.disconnect(client);
        }
    }

    /// Ends a ban.
    pub fn unban(&mut self, name: &str) {
        if self.saves.cache.get(&ban_key(name)).is_some() {
            self.set_ban(name, 0, "");
        }
    }

    /// Refuses a name that is banned.
    pub(crate) fn check_ban(&self, name: &str) -> Result<(), Refusal> {
        let Some(save) = self.saves.cache.get(&ban_key(name)) else { return Ok(()) };
        let mut reader = Reader::new(save.property("ban").map_or(&[], |ban| &ban.bytes));
        if reader.read::<u64>().unwrap_or_default() <= self.unix_time().as_secs() {
            return Ok(());
        }
        Err(Refusal { status: LoginStatus::BAN, message: reader.read().unwrap_or_default() })
    }

    fn set_ban(&mut self, name: &str, until: u64, reason: &str) {
        let bytes = (until, reason).to_bytes().expect("a reason is under 16 MiB");
        let properties = vec![SavedProperty { name: "ban".into(), layout: LAYOUT.into(), bytes }];
        let SaveKey { account, name } = ban_key(name);
        self.at_commit(|world| {
            world.saves.write(None, Save { account, name, kind: KIND.into(), properties });
        });
    }
}

fn ban_key(name: &str) -> SaveKey {
    SaveKey { account: SERVER_ACCOUNT.into(), name: format!("{KIND} {}", name_key(name)) }
}
