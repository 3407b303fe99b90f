//! Smoothing, and the ground that it follows.

use std::ffi::c_void;

use bw_runtime::SpaceId;
use bw_runtime::filter::{AvatarFilter, AvatarFilterSettings, Filter};

use crate::client::BwClient;
use crate::entity::with_entity;
use crate::error::{BwResult, Failure, bad_argument, guard};
use crate::pointers::required;

/// The tuning of BigWorld's avatar filter, which shows an entity slightly in the past.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct BwFilter {
    /// How many update intervals to stay behind: 2. More hides more loss, and lags more.
    pub latency_frames: f32,
    /// The least lag to aim for, in seconds: 0.1.
    pub latency_minimum: f32,
    /// The fastest change of the lag, in seconds a second: 1.
    pub latency_velocity: f32,
    /// How sharply that change slows near the aim: 2.
    pub latency_curve_power: f32,
}

/// Writes the ground's height at x and z to `height` and returns true, or returns false if it does
/// not know. It must not call the library.
pub type BwTerrainCallback = Option<
    unsafe extern "C" fn(user: *mut c_void, space: i32, x: f32, z: f32, height: *mut f32) -> bool,
>;

/// BigWorld's own tuning. Any thread may call this.
#[unsafe(no_mangle)]
pub extern "C" fn bw_filter_default() -> BwFilter {
    let defaults = AvatarFilterSettings::default();
    BwFilter {
        latency_frames: defaults.latency_frames,
        latency_minimum: defaults.latency_minimum,
        latency_velocity: defaults.latency_velocity,
        latency_curve_power: defaults.latency_curve_power,
    }
}

/// Chooses the filter that entities get from now on. With NULL they get none, and each is wherever
/// the server last said.
///
/// `filter` is copied. On the client's thread, and not from a callback.
#[unsafe(no_mangle)]
pub extern "C" fn bw_client_set_filter(
    client: Option<&BwClient>,
    filter: Option<&BwFilter>,
) -> BwResult {
    guard(|| {
        let settings = filter.map(settings).transpose()?;
        let mut connection = required(client, "client")?.connection()?;
        connection.world_mut().set_smoothing(move |_| settings.map(boxed));
        Ok(())
    })
}

/// Gives one entity another filter, or with NULL none, until it leaves the area of interest.
///
/// `filter` is copied. On the client's thread.
#[unsafe(no_mangle)]
pub extern "C" fn bw_entity_set_filter(
    client: Option<&BwClient>,
    id: i32,
    filter: Option<&BwFilter>,
) -> BwResult {
    with_entity(client, id, |_, entity| {
        entity.set_filter(filter.map(settings).transpose()?.map(boxed));
        Ok(())
    })
}

/// Says how high the ground is, for entities that the server sends without a height. With a NULL
/// callback, they keep the last height that they had.
///
/// `user` stays yours, and must be valid until the client is freed or this is called again. On the
/// client's thread, and not from a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_client_set_terrain(
    client: Option<&BwClient>,
    callback: BwTerrainCallback,
    user: *mut c_void,
) -> BwResult {
    guard(|| {
        // A pointer is not `Send`. The client is used on one thread at a time, and so is this.
        let user = user.expose_provenance();
        let terrain = move |space: SpaceId, x, z| {
            let user = std::ptr::with_exposed_provenance_mut(user);
            let mut height = 0.0;
            // SAFETY: The header requires a callback that takes these arguments and returns.
            unsafe { callback?(user, space.0, x, z, &mut height) }.then_some(height)
        };
        required(client, "client")?.connection()?.world_mut().set_terrain(terrain);
        Ok(())
    })
}

fn settings(filter: &BwFilter) -> Result<AvatarFilterSettings, Failure> {
    let &BwFilter { latency_frames, latency_minimum, latency_velocity, latency_curve_power } =
        filter;
    let numbers = [latency_frames, latency_minimum, latency_velocity, latency_curve_power];
    if !numbers.iter().all(|number| (0.0..=1000.0).contains(number)) {
        return Err(bad_argument("each number of a filter must be from 0 to 1,000"));
    }
    Ok(AvatarFilterSettings {
        latency_frames,
        latency_minimum,
        latency_velocity,
        latency_curve_power,
        ..AvatarFilterSettings::default()
    })
}

fn boxed(settings: AvatarFilterSettings) -> Box<dyn Filter> {
    Box::new(AvatarFilter::new(settings))
}
