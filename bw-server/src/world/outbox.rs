//! What one client will be sent at the end of the tick.

use bw_runtime::mercury::Bundle;
use bw_runtime::protocol::ServerMessage;
use bw_runtime::support::prefetch_bundle;
use bw_runtime::{EntityId, Transport};

use super::history::EncodedMessage;

/// `tickSync` carries only the tick's low byte, so a client would read a longer gap as time going
/// backwards. Beyond this, the whole tick is sent first.
const MAX_GAP: u32 = 100;

pub(super) struct Outbox {
    bundle: Bundle,
    /// The last tick that was announced.
    tick: Option<u32>,
    /// The witness selects others without noting it here. That is safe because it writes last, and
    /// each tick resets this.
    pub(super) selected: EntityId,
}

impl Outbox {
    pub(super) fn new(transport: Transport, mtu: usize) -> Self {
        Self { bundle: Bundle::with_mtu(transport, mtu), tick: None, selected: EntityId::NONE }
    }

    pub(super) fn len(&self) -> usize {
        self.bundle.len()
    }

    #[inline]
    pub(super) fn prefetch(&self) {
        prefetch_bundle(&self.bundle);
    }

    /// The bundle, with this tick announced in it.
    #[inline]
    pub(super) fn bundle_for(&mut self, tick: u32) -> &mut Bundle {
        if self.tick != Some(tick) {
            if self.tick.is_some_and(|last| tick.wrapping_sub(last) > MAX_GAP) {
                ServerMessage::GameTime { tick }.write(&mut self.bundle);
            }
            ServerMessage::TickSync { tick: tick as u8 }.write(&mut self.bundle);
            self.tick = Some(tick);
            self.selected = EntityId::NONE;
        }
        &mut self.bundle
    }

    pub(super) fn message(&mut self, tick: u32, message: ServerMessage<'_>) {
        message.write(self.bundle_for(tick));
    }

    pub(super) fn messages<'m>(
        &mut self,
        tick: u32,
        messages: impl Iterator<Item = ServerMessage<'m>>,
    ) {
        for message in messages {
            self.message(tick, message);
        }
    }

    /// A method or a property change of the client's own player.
    pub(super) fn player_message(&mut self, tick: u32, player: EntityId, message: &EncodedMessage) {
        self.select_player(tick, player);
        message.write(&mut self.bundle);
    }

    pub(super) fn select_player(&mut self, tick: u32, player: EntityId) {
        self.bundle_for(tick);
        if self.selected != player {
            self.selected = player;
            ServerMessage::SelectPlayer {}.write(&mut self.bundle);
        }
    }

    pub(super) fn flush(&mut self, send: impl FnOnce(&Bundle)) {
        send(&self.bundle);
        self.bundle.clear();
    }

    pub(super) fn discard(&mut self) {
        self.bundle.clear();
    }
}
