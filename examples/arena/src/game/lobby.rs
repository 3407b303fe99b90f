//! What a client can do before it enters the world.

use std::time::Duration;

use bw_runtime::Pose;
use bw_server::Call;

use super::{ArenaGame, avatars};
use crate::server::{Account, AccountHandler, Avatar};
use crate::types::CharacterInfo;

const MAX_NAME: usize = 32;

impl AccountHandler for ArenaGame {
    fn base_ping(&mut self, cx: &mut Call<'_, Account>, token: u32) {
        cx.entity().own_client().pong(token);
    }

    fn base_list_characters(&mut self, cx: &mut Call<'_, Account>) {
        let characters = cx.props().characters.clone();
        cx.entity().own_client().on_character_list(&characters);
    }

    fn base_create_character(&mut self, cx: &mut Call<'_, Account>, name: &str, role: u8) {
        let Account { characters, character_slots, .. } = cx.props();
        let refusal = if name.len() > MAX_NAME {
            "name too long"
        } else if characters.iter().any(|it| it.name == name) {
            "name taken"
        } else if characters.len() >= usize::from(*character_slots) {
            "no free slot"
        } else {
            ""
        };
        let mut account = cx.entity();
        if refusal.is_empty() {
            account
                .edit_characters(|it| it.push(CharacterInfo { name: name.into(), role, level: 1 }));
        }
        account.own_client().on_character_created(refusal.is_empty().into(), refusal);
    }

    fn base_enter_world(&mut self, cx: &mut Call<'_, Account>, name: &str) {
        let name = &name[..name.floor_char_boundary(MAX_NAME)];
        let fresh = Avatar { name: name.into(), health: 120, ..Avatar::default() };
        let failure = match cx.world.load(Some(cx.client), "avatar", fresh) {
            Ok(mut avatar) => {
                avatar.give_client(cx.client).place(self.field, Pose::default());
                // A whisper goes to all who have a name, since guests may share one.
                let name = avatar.props().name.clone();
                avatar.join_group(&name);
                avatar.every(Duration::from_secs(10), avatars::recover);
                return;
            }
            Err(error) => error.to_string(),
        };
        cx.entity().own_client().on_news(failure);
    }

    fn base_log_off(&mut self, cx: &mut Call<'_, Account>) {
        cx.world.disconnect(cx.client);
    }
}
