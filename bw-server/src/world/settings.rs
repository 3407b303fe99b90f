//! What the world needs of the [`Config`].

use bw_runtime::protocol::packing::scale_for;

use crate::Config;

/// What IP, UDP, Mercury and the cipher add to each tick's packet.
const PACKET_OVERHEAD: usize = 48;

#[derive(Clone, Copy, Debug)]
pub(super) struct Settings {
    pub(super) tick_rate: u8,
    pub(super) radius: f32,
    pub(super) hysteresis: f32,
    /// The scale of packed positions.
    pub(super) scale: f32,
    /// Bytes for each client and tick.
    pub(super) budget: usize,
    pub(super) download_budget: usize,
    pub(super) compression: u8,
    pub(super) max_backlog: usize,
    pub(super) mtu: usize,
}

impl Settings {
    pub(super) fn new(config: &Config) -> Self {
        let bytes_per_tick = |bits: u32| bits as usize / 8 / usize::from(config.tick_rate);
        Self {
            tick_rate: config.tick_rate,
            radius: config.radius,
            hysteresis: config.hysteresis,
            scale: scale_for(config.radius + config.hysteresis),
            budget: bytes_per_tick(config.bandwidth).saturating_sub(PACKET_OVERHEAD),
            download_budget: bytes_per_tick(config.download_bandwidth).max(1),
            compression: config.compression,
            max_backlog: config.limits.max_backlog,
            mtu: config.mtu,
        }
    }
}
