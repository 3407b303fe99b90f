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
        match self.saves.cache.get(&ban_key(name)).and_then(|save| self.read_ban(&save)) {
            Some((_, message)) => Err(Refusal { status: LoginStatus::BAN, message }),
            None => Ok(()),
        }
    }

    /// Each banned name in its folded form, with the seconds that are left and the reason.
    #[cfg(feature = "admin")]
    pub(crate) fn bans(&self) -> impl Iterator<Item = (&str, u64, String)> {
        self.saves.cache.of_account(SERVER_ACCOUNT).filter(|save| save.kind == KIND).filter_map(
            |save| {
                let (left, reason) = self.read_ban(save)?;
                Some((save.name.split_once(' ')?.1, left, reason))
            },
        )
    }

    /// The seconds that are left of a ban, and its reason, unless it has ended.
    fn read_ban(&self, save: &Save) -> Option<(u64, String)> {
        let mut reader = Reader::new(&save.property("ban")?.bytes);
        let left = reader.read::<u64>().ok()?.saturating_sub(self.unix_time().as_secs());
        (left > 0).then(|| (left, reader.read().unwrap_or_default()))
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
