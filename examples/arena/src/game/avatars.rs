//! What players can do in the world.

use bw_runtime::{EntityId, Pose};
use bw_server::{Call, This, World};

use super::{ArenaGame, damage, is_in_reach};
use crate::server::{Avatar, AvatarHandler, DroppedItem, DroppedItemHandler};
use crate::types::Weapon;

const BACKPACK_SIZE: usize = 20;

impl AvatarHandler for ArenaGame {
    fn cell_say(&mut self, cx: &mut Call<'_, Avatar>, text: &str) {
        let name = cx.props().name.clone();
        cx.entity().all_clients().on_chat(&name, text);
    }

    fn base_whisper(&mut self, cx: &mut Call<'_, Avatar>, to: &str, text: &str) {
        let name = cx.props().name.clone();
        cx.world.call_group::<Avatar>(to, |listener| {
            listener.own_client().on_chat(&name, &format!("(whispers) {text}"));
        });
    }

    fn cell_emote(&mut self, cx: &mut Call<'_, Avatar>, kind: u8, target: i32) {
        cx.entity().all_clients().on_emote(kind, target);
    }

    fn cell_equip(&mut self, cx: &mut Call<'_, Avatar>, weapon: Option<&Weapon>) {
        cx.entity().set_weapon(weapon.copied());
    }

    fn cell_strike(&mut self, cx: &mut Call<'_, Avatar>, power: u8) {
        if cx.caller != cx.target && is_in_reach(cx) {
            hurt(cx.world, cx.target, cx.caller, damage(power));
        }
    }

    fn cell_drop_item(&mut self, cx: &mut Call<'_, Avatar>, slot: u8) {
        let pose = cx.entity().pose();
        let Some(item) = cx.entity().edit_inventory(|it| it.remove(slot.into())) else { return };
        cx.world.create(DroppedItem { item, dropped_by: cx.caller.0 }).place(self.field, pose);
    }

    fn base_return_to_lobby(&mut self, cx: &mut Call<'_, Avatar>) {
        if let Some(mut account) = cx.world.entity_mut(self.accounts[&cx.client]) {
            account.give_client(cx.client);
        }
        cx.world.destroy(cx.target);
    }

    fn base_log_off(&mut self, cx: &mut Call<'_, Avatar>) {
        cx.world.disconnect(cx.client);
    }
}

impl DroppedItemHandler for ArenaGame {
    fn cell_pick_up(&mut self, cx: &mut Call<'_, DroppedItem>) {
        let item = cx.props().item.clone();
        let is_in_reach = is_in_reach(cx);
        let Some(mut avatar) = cx.world.get_mut::<Avatar>(cx.caller) else { return };
        if is_in_reach && avatar.props().inventory.len() < BACKPACK_SIZE {
            avatar.own_client().on_item_gained(&item);
            avatar.edit_inventory(|inventory| inventory.push(item));
            cx.world.destroy(cx.target);
        }
    }
}

/// One who falls gets up again at the gate.
pub(super) fn hurt(world: &mut World, id: EntityId, attacker: EntityId, damage: i16) {
    let Some(mut avatar) = world.get_mut::<Avatar>(id) else { return };
    let &Avatar { health, max_health, .. } = avatar.props();
    avatar.all_clients().on_hit(attacker.0, damage);
    if health > damage {
        avatar.set_health(health - damage);
    } else {
        avatar.all_clients().on_death();
        avatar.set_health(max_health).teleport(Pose::default());
    }
}

/// Wounds heal slowly.
pub(super) fn recover(avatar: &mut This<'_, Avatar>) {
    let &Avatar { health, max_health, .. } = avatar.props();
    if health < max_health {
        avatar.entity().set_health(max_health.min(health + 10));
    }
}
