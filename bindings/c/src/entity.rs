//! Reading, calling and moving one entity.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use bw_runtime::dynamic::{CallError, Embedded};
use bw_runtime::protocol::Side;
use bw_runtime::{AnyEntity, EntityId, EntryBlocker, Motion, Value as BwValue};

use crate::args::BwArgs;
use crate::client::BwClient;
use crate::error::{BwResult, Failure, bad_argument, guard, not_found};
use crate::math::{BwPose, BwVector3};
use crate::pointers::{required, text};

/// The part of an entity that stays with its account.
pub const BW_SIDE_BASE: u32 = 0;
/// The part of an entity that is in a space.
pub const BW_SIDE_CELL: u32 = 1;

/// An entity at one moment.
#[repr(C)]
pub struct BwEntity {
    /// Its type's name. It is valid for as long as the client is.
    pub type_name: *const c_char,
    /// Its type's id.
    pub type_id: u16,
    /// Whether this client plays it.
    pub is_player: bool,
    /// Whether it has a place and may be shown.
    pub is_in_world: bool,
    /// Whether this client decides how it moves.
    pub is_controlled: bool,
    /// The space that it is in, or 0.
    pub space: i32,
    /// The entity that it rides, or 0.
    pub vehicle: i32,
    /// Where to show it in its space, after smoothing.
    pub pose: BwPose,
    /// The same pose, relative to its vehicle.
    pub local_pose: BwPose,
    /// In metres a second, or zero without a filter.
    pub velocity: BwVector3,
}

/// A move that this client makes.
#[repr(C)]
pub struct BwMotion {
    /// The new pose, relative to the vehicle.
    pub pose: BwPose,
    /// The entity to ride, or 0.
    pub vehicle: i32,
    /// Whether the server may leave out the height when it tells other clients.
    pub on_ground: bool,
}

/// Holds an entity out of the world for as long as it exists.
pub struct BwBlocker {
    _blocker: EntryBlocker,
}

/// Runs the body of a function that is about one entity.
pub(crate) fn with_entity(
    client: Option<&BwClient>,
    id: i32,
    body: impl FnOnce(&BwClient, AnyEntity<'_, Embedded>) -> Result<(), Failure>,
) -> BwResult {
    guard(|| {
        let client = required(client, "client")?;
        client.with_world(|world| match world.entity(id) {
            Some(entity) => body(client, entity),
            None => Err(not_found(format_args!("there is no entity {id}"))),
        })
    })
}

/// Copies an entity's type and place to `entity`. On the client's thread.
#[unsafe(no_mangle)]
pub extern "C" fn bw_entity_get(
    client: Option<&BwClient>,
    id: i32,
    entity: Option<&mut MaybeUninit<BwEntity>>,
) -> BwResult {
    with_entity(client, id, |client, found| {
        let type_id = found.type_info().id;
        required(entity, "entity")?.write(BwEntity {
            type_name: client.names[usize::from(type_id)].name.as_ptr(),
            type_id,
            is_player: found.is_player(),
            is_in_world: found.is_in_world(),
            is_controlled: found.is_controlled(),
            space: found.space().0,
            vehicle: found.vehicle().unwrap_or_default().0,
            pose: found.pose().into(),
            local_pose: found.local_pose().into(),
            velocity: found.velocity().into(),
        });
        Ok(())
    })
}

/// Lends the property that has this name in the definitions. On the client's thread.
///
/// The value is valid until the next update, or until the callback that asked for it returns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_entity_property(
    client: Option<&BwClient>,
    id: i32,
    name: *const c_char,
    value: Option<&mut MaybeUninit<*const BwValue>>,
) -> BwResult {
    with_entity(client, id, |_, entity| {
        // SAFETY: The header requires a string that ends in a zero.
        let name = unsafe { text(name, "name") }?;
        let codecs = entity.world().schema().entity_at(entity.type_info().id);
        let index = codecs.and_then(|codecs| Some(codecs.property(name)?.index()));
        let found = index.and_then(|index| entity.properties().get(index));
        let missing = || not_found(format_args!("{entity} has no property {name:?}"));
        required(value, "value")?.write(found.ok_or_else(missing)?);
        Ok(())
    })
}

/// Lends the property with this client index, which `bw defs describe` shows. On the client's thread.
///
/// The value is valid until the next update, or until the callback that asked for it returns.
#[unsafe(no_mangle)]
pub extern "C" fn bw_entity_property_at(
    client: Option<&BwClient>,
    id: i32,
    index: usize,
    value: Option<&mut MaybeUninit<*const BwValue>>,
) -> BwResult {
    with_entity(client, id, |_, entity| {
        let missing = || not_found(format_args!("{entity} has no property {index}"));
        required(value, "value")?.write(entity.properties().get(index).ok_or_else(missing)?);
        Ok(())
    })
}

/// Queues a call of an exposed method. It leaves with the next send. On the client's thread.
///
/// `side` is `BW_SIDE_BASE` or `BW_SIDE_CELL`. `args` stays yours and unchanged, and may be NULL for
/// a method that takes none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_entity_call(
    client: Option<&BwClient>,
    id: i32,
    side: u32,
    method: *const c_char,
    args: Option<&BwArgs>,
) -> BwResult {
    with_entity(client, id, |_, entity| {
        // SAFETY: The header requires a string that ends in a zero.
        let method = unsafe { text(method, "method") }?;
        let side = match side {
            BW_SIDE_BASE => Side::Base,
            BW_SIDE_CELL => Side::Cell,
            other => return Err(bad_argument(format_args!("{other} is no side"))),
        };
        let args = args.map_or(Ok(&[][..]), BwArgs::finished)?;
        entity.call(side, method, args).map_err(|error| match error {
            CallError::NoSuchMethod(..) => not_found(error),
            CallError::Arguments(_) => bad_argument(error),
            _ => BwResult::BW_ERROR_SEND.because(error),
        })
    })
}

/// Moves an entity that this client controls. `motion` is copied. On the client's thread.
#[unsafe(no_mangle)]
pub extern "C" fn bw_entity_move(
    client: Option<&BwClient>,
    id: i32,
    motion: Option<&BwMotion>,
) -> BwResult {
    with_entity(client, id, |_, entity| {
        let &BwMotion { pose, vehicle, on_ground } = required(motion, "motion")?;
        let motion = Motion { pose: pose.into(), vehicle: EntityId(vehicle), on_ground };
        entity.move_to(motion).map_err(|error| BwResult::BW_ERROR_SEND.because(error))
    })
}

/// Keeps an entity out of the world, while its model loads for instance. Call it from the callback,
/// for `BW_EVENT_ENTER_AOI`; at other times it has no effect.
///
/// The blocker is yours. The entity enters in the first update after `bw_blocker_free`.
#[unsafe(no_mangle)]
pub extern "C" fn bw_entity_block_entry(
    client: Option<&BwClient>,
    id: i32,
    blocker: Option<&mut MaybeUninit<*mut BwBlocker>>,
) -> BwResult {
    with_entity(client, id, |_, entity| {
        let out = required(blocker, "blocker")?;
        out.write(Box::into_raw(Box::new(BwBlocker { _blocker: entity.block_entry() })));
        Ok(())
    })
}

/// Takes a blocker back. NULL is ignored. Any thread may call this, at any time.
#[unsafe(no_mangle)]
pub extern "C" fn bw_blocker_free(blocker: Option<Box<BwBlocker>>) {
    drop(blocker);
}
