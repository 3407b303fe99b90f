//! The short way through an AoI. Nearly every turn is quiet: it sends one packed move, and
//! changes nothing. This writes the same bytes for those as [`EntityCache::send_update`] would.

use bw_runtime::mercury::Bundle;
use bw_runtime::protocol::packing::{fits, pack_xz, pack_y};
use bw_runtime::support::MoveRun;
use bw_runtime::{EntityId, Vector3};

use super::client_id::ClientId;
use super::detail_levels::DetailLevels;
use super::entities::{Header, PackedAngles};
use super::entity_cache::{CacheState, EntityCache, Recipient};
use super::settings::Settings;
use crate::Kind;

/// No distance is within this.
const NEVER: f32 = -1.0;

/// What witnesses ask about a kind for each entity on each tick, worked out once.
#[derive(Clone, Debug)]
pub(super) struct Ranges {
    /// By detail level, the least and the greatest distance at which a turn can be quiet.
    quiet: [[f32; 2]; DetailLevels::VALUES],
    /// How far one angle is sent, two, and all three.
    angles: [f32; 3],
    /// The square of the distance at which it leaves an AoI to which the game has not added it.
    pub(super) kept_squared: f32,
    /// Whether clients see it without the game's adding it.
    pub(super) enters_by_distance: bool,
}

impl Ranges {
    pub(super) fn new(kind: &Kind, settings: &Settings) -> Self {
        let [position, yaw, pitch, roll] = kind.volatile;
        let is_packed = position >= 0.0 && !kind.is_detailed;
        let kept = settings.radius + settings.hysteresis + kind.appeal_radius;
        let furthest =
            if is_packed && !kind.is_manual_aoi { position.max(yaw).min(kept) } else { NEVER };
        Self {
            quiet: std::array::from_fn(|level| {
                let [inner, outer] = DetailLevels::edges(&kind.levels, level);
                [inner, outer.min(furthest)]
            }),
            angles: [yaw, yaw.min(pitch), yaw.min(pitch).min(roll)],
            kept_squared: if kind.is_manual_aoi { NEVER } else { kept * kept },
            enters_by_distance: kind.type_id.is_some() && !kind.is_manual_aoi,
        }
    }
}

pub(super) struct QuietTurns<'a> {
    headers: &'a [Header],
    /// By kind.
    ranges: &'a [Ranges],
    run: MoveRun<'a>,
    /// No turn is taken once the bundle has this many bytes.
    limit: usize,
    // Copies of the recipient's, which the compiler can keep in registers.
    client: ClientId,
    centre: Vector3,
    reference: Vector3,
    scale: f32,
}

impl<'a> QuietTurns<'a> {
    /// Until it is [paused](Self::pause), nothing else may be added to the bundle.
    #[inline(always)]
    pub(super) fn start(
        headers: &'a [Header],
        ranges: &'a [Ranges],
        limit: usize,
        to: &Recipient<'_>,
        buffer: &'a mut [u8],
    ) -> Self {
        let &Recipient { client, centre, reference, scale, .. } = to;
        // In an overload, each turn counts the moves that are left out.
        let limit = if to.shedding_step.is_some() { 0 } else { limit };
        let run = MoveRun::new(buffer);
        let mut turns = Self { headers, ranges, run, limit, client, centre, reference, scale };
        turns.resume(to.bundle);
        turns
    }

    /// Takes an entity's turn if that is quiet and there is room, and then returns its distance.
    #[inline(always)]
    pub(super) fn take(&mut self, cache: &EntityCache) -> Option<f32> {
        let header = &self.headers[cache.slot()];
        let ranges = &self.ranges[usize::from(header.kind_index)];
        let distance = header.distance_squared(self.centre).sqrt();
        let [inner, outer] = ranges.quiet[usize::from(cache.levels.current())];
        let offset = header.position - self.reference;
        let is_quiet = cache.state() == CacheState::Created
            && !cache.is_behind(header)
            && header.controller != Some(self.client)
            && header.vehicle == EntityId::NONE
            && (inner..=outer).contains(&distance)
            && fits(offset, self.scale);
        if !is_quiet {
            return None;
        }
        let angle_count = ranges.angles.iter().map(|&range| u8::from(distance <= range)).sum();
        let PackedAngles { yaw_pitch_roll: mut angles, coarse_pitch } = header.angles;
        if angle_count < 3 {
            angles[1] = coarse_pitch;
        }
        let xz = pack_xz(offset.x, offset.z, self.scale);
        let y = (!header.on_ground).then(|| pack_y(offset.y));
        self.run.push(cache.who(header), xz, y, angles, angle_count).then_some(distance)
    }

    /// Adds the moves so far to the bundle.
    #[inline(always)]
    pub(super) fn pause(&mut self, bundle: &mut Bundle) {
        self.run.close(bundle);
    }

    #[inline(always)]
    pub(super) fn resume(&mut self, bundle: &Bundle) {
        self.run.open(bundle, self.limit);
    }
}

#[cfg(test)]
mod tests {
    use bw_runtime::protocol::NO_ALIAS;
    use bw_runtime::{Direction, Pose};

    use super::*;
    use crate::Config;
    use crate::world::entities::Entities;

    fn kind(random: &mut fastrand::Rng) -> Kind {
        Kind {
            name: "Any".into(),
            type_id: Some(0),
            has_cell: true,
            volatile: [(); 4].map(|()| [-1.0, 100.0, f32::MAX, f32::MAX][random.usize(..4)]),
            is_detailed: random.u8(..8) == 0,
            levels: vec![(50.0, 5.0), (200.0, -5.0)],
            appeal_radius: 300.0,
            is_manual_aoi: false,
            compression: None,
            properties: Vec::new(),
            methods: Vec::new(),
            signatures: Default::default(),
        }
    }

    #[test]
    fn a_quiet_turn_writes_what_an_ordinary_one_does() {
        let mut random = fastrand::Rng::with_seed(1);
        let settings = Settings::new(&Config::default());
        let client = ClientId { serial: 1, key: Default::default() };
        let mut entities = Entities::default();
        let mut taken = 0;
        for _ in 0..5000 {
            let kind = kind(&mut random);
            let reach = [40.0, 200.0, 700.0][random.usize(..3)];
            let mut any = |most: f32| [(); 3].map(|()| (random.f32() * 2.0 - 1.0) * most);
            let (centre, position) = (any(9.0).into(), any(reach).into());
            let [yaw, pitch, roll] = any(4.0);
            let mut header = Header {
                id: EntityId(70_000),
                position,
                on_ground: random.bool(),
                ..Header::default()
            };
            header.set_pose(Pose { position, direction: Direction { yaw, pitch, roll } });
            entities.headers = vec![header];
            let mut cache = EntityCache::new(0, &header);
            cache.set_state(CacheState::Created);
            cache.alias = if random.bool() { NO_ALIAS } else { 200 };
            cache.levels = DetailLevels::starting_at(random.u8(..3));

            let [mut quick, mut ordinary] = [(); 2].map(|()| Bundle::default());
            let to = &mut Recipient::new(&mut quick, client, centre, &settings);
            let (ranges, mut buffer) = ([Ranges::new(&kind, &settings)], [0; 64]);
            let mut turns = QuietTurns::start(&entities.headers, &ranges, 1, to, &mut buffer);
            let Some(distance) = turns.take(&cache) else { continue };
            turns.pause(to.bundle);
            let to = &mut Recipient::new(&mut ordinary, client, centre, &settings);
            let level = cache.levels.current();
            cache.send_update(&entities, &kind, distance, to);
            assert_eq!(quick.as_bytes(), ordinary.as_bytes(), "{header:?} {kind:?}");
            assert_eq!(cache.levels.current(), level);
            taken += 1;
        }
        assert!(taken > 500, "{taken}");
    }
}
