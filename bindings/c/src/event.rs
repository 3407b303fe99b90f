//! Events, as C sees them.

use std::ffi::{c_char, c_void};
use std::ptr::null;

use bw_runtime::dynamic::{Changed, Embedded};
use bw_runtime::stream::Step;
use bw_runtime::support::Part;
use bw_runtime::{AnyEntity, Change, EntityId, Event, Value as BwValue, World};

use crate::client::BwClient;
use crate::math::BwPose;
use crate::pointers::c_string;
use crate::value::BwBytes;

/// What has happened. Each names the fields of `BwEvent` that it fills; the rest are zero or empty.
///
/// An entity's life runs CREATED, ENTER_AOI, ENTER_WORLD, and later LEAVE_WORLD, LEAVE_AOI, DESTROYED.
#[repr(C)]
pub enum BwEventKind {
    /// The server called a client method: `name`, `index`, `args`, `arg_count`.
    BW_EVENT_CALL,
    /// A property changed: `name`, `index`, `path`, `path_length`, `value`, `old_value`.
    BW_EVENT_CHANGED,
    /// The player's properties were set with no event for each, so a copy of them is out of date.
    BW_EVENT_PROPERTIES_RESET,
    /// The entity's pose was set: `pose`. With a filter, that is every frame.
    BW_EVENT_MOVED,
    /// The server overruled this client's moves of the entity: `pose`.
    BW_EVENT_CORRECTED,
    /// The entity exists, with its first properties and no place yet.
    BW_EVENT_CREATED,
    /// It is now the player.
    BW_EVENT_BECOME_PLAYER,
    /// It has a place. This is the moment for `bw_entity_block_entry`.
    BW_EVENT_ENTER_AOI,
    /// It is in the world.
    BW_EVENT_ENTER_WORLD,
    /// It is about to leave the world.
    BW_EVENT_LEAVE_WORLD,
    /// It no longer has a place.
    BW_EVENT_LEAVE_AOI,
    /// It is no longer the player.
    BW_EVENT_BECOME_NON_PLAYER,
    /// It is about to be forgotten.
    BW_EVENT_DESTROYED,
    /// This client gained or lost control of its movement: `flag` is whether it has it.
    BW_EVENT_CHANGE_CONTROL,
    /// The server began or ceased to stream its moves: `flag` is whether it does.
    BW_EVENT_CHANGE_VOLATILE,
    /// It is in another space.
    BW_EVENT_CHANGE_SPACE,
    /// The login succeeded: `data` is the server's greeting.
    BW_EVENT_LOGGED_ON,
    /// The login failed: `message`, and in `code` the server's status, or 0 if it gave none.
    BW_EVENT_LOG_ON_FAILED,
    /// The session ended: `message`, and `flag` is whether one of the ends chose that.
    BW_EVENT_LOGGED_OFF,
    /// The server took every entity away, or all but the player's base.
    BW_EVENT_ENTITIES_RESET,
    /// An entry of the space's data was added, or without `flag` deleted: `code` is its id, `index`
    /// its key, and `data` its bytes.
    BW_EVENT_SPACE_DATA,
    /// A download is complete: `code` is its id, `description`, `data`.
    BW_EVENT_DOWNLOAD,
    /// Bytes for a voice chat: `data`.
    BW_EVENT_VOICE,
    /// A message could not be applied, and the session goes on: `message`.
    BW_EVENT_SKIPPED,
}

/// One step from a property towards the part of it that changed.
#[repr(C)]
pub struct BwStep {
    /// The place of an element or a field. For a slice, that of the first new element.
    pub index: usize,
    /// Whether a run of elements was replaced. It is then the last step, and the event's two values
    /// are lists of the new and the old elements.
    pub is_slice: bool,
    /// The name of a field, and otherwise empty.
    pub field: BwBytes,
}

/// Something that has happened. It and all that it points to are valid until the callback returns.
#[repr(C)]
pub struct BwEvent {
    /// What it is.
    pub kind: BwEventKind,
    /// The entity, or 0 for an event of the session.
    pub entity: i32,
    /// The name of a method or a property. It is never NULL.
    pub name: *const c_char,
    /// A method's exposed index, or a property's client index.
    pub index: usize,
    /// The arguments.
    pub args: *const *const BwValue,
    /// How many there are.
    pub arg_count: usize,
    /// The way to the part of a property that changed.
    pub path: *const BwStep,
    /// How many steps it has: 0 if the whole property was replaced.
    pub path_length: usize,
    /// What is now at the end of the path.
    pub value: *const BwValue,
    /// What was there before.
    pub old_value: *const BwValue,
    /// The entity's new pose.
    pub pose: BwPose,
    /// A fact that depends on the kind.
    pub flag: bool,
    /// A number that depends on the kind.
    pub code: u64,
    /// A reason, in UTF-8. It is never NULL.
    pub message: *const c_char,
    /// What a download says of itself.
    pub description: BwBytes,
    /// Bytes that depend on the kind.
    pub data: BwBytes,
}

/// Takes one event. It may use the client to read, call and move entities.
pub type BwEventCallback = Option<unsafe extern "C" fn(user: *mut c_void, event: &BwEvent)>;

impl BwEvent {
    fn new(kind: BwEventKind, id: EntityId) -> Self {
        Self {
            kind,
            entity: id.0,
            name: c"".as_ptr(),
            index: 0,
            args: null(),
            arg_count: 0,
            path: null(),
            path_length: 0,
            value: null(),
            old_value: null(),
            pose: BwPose::default(),
            flag: false,
            code: 0,
            message: c"".as_ptr(),
            description: b""[..].into(),
            data: b""[..].into(),
        }
    }
}

/// Gives `emit` the C form of an event, if it has one.
pub(crate) fn convert(
    client: &BwClient,
    world: &World<Embedded>,
    id: EntityId,
    event: &Event<'_, Embedded>,
    emit: impl FnOnce(&BwEvent),
) {
    use BwEventKind::*;

    let plain = |kind| BwEvent::new(kind, id);
    let entity = || world.entity(id).expect("an entity exists during its events");
    let names = || &client.names[usize::from(entity().type_info().id)];
    let message;
    let args;
    let converted = match event {
        Event::Call(call) => {
            args = Vec::from_iter(call.args.iter().map(std::ptr::from_ref));
            BwEvent {
                name: names().methods[call.index].as_ptr(),
                index: call.index,
                args: args.as_ptr(),
                arg_count: args.len(),
                ..plain(BW_EVENT_CALL)
            }
        }
        Event::Changed(changed) => {
            let name = names().properties[changed.index].as_ptr();
            let event = BwEvent { name, index: changed.index, ..plain(BW_EVENT_CHANGED) };
            return convert_change(entity(), changed, event, emit);
        }
        Event::PropertiesReset => plain(BW_EVENT_PROPERTIES_RESET),
        Event::Moved => BwEvent { pose: entity().pose().into(), ..plain(BW_EVENT_MOVED) },
        Event::Corrected => BwEvent { pose: entity().pose().into(), ..plain(BW_EVENT_CORRECTED) },
        Event::Created => plain(BW_EVENT_CREATED),
        Event::BecomePlayer => plain(BW_EVENT_BECOME_PLAYER),
        Event::EnterAoi => plain(BW_EVENT_ENTER_AOI),
        Event::EnterWorld => plain(BW_EVENT_ENTER_WORLD),
        Event::LeaveWorld => plain(BW_EVENT_LEAVE_WORLD),
        Event::LeaveAoi => plain(BW_EVENT_LEAVE_AOI),
        Event::BecomeNonPlayer => plain(BW_EVENT_BECOME_NON_PLAYER),
        Event::Destroyed => plain(BW_EVENT_DESTROYED),
        &Event::ChangeControl { is_controlled, .. } => {
            BwEvent { flag: is_controlled, ..plain(BW_EVENT_CHANGE_CONTROL) }
        }
        &Event::ChangeVolatile(flag) => BwEvent { flag, ..plain(BW_EVENT_CHANGE_VOLATILE) },
        Event::ChangeSpace => plain(BW_EVENT_CHANGE_SPACE),
        Event::LoggedOn { message } => {
            BwEvent { data: (&***message).into(), ..plain(BW_EVENT_LOGGED_ON) }
        }
        Event::LogOnFailed(error) => {
            message = c_string(&error.to_string());
            let code = error.status().map_or(0, |status| status.0.into());
            BwEvent { message: message.as_ptr(), code, ..plain(BW_EVENT_LOG_ON_FAILED) }
        }
        Event::LoggedOff(reason) => {
            message = c_string(&reason.to_string());
            let flag = reason.is_orderly();
            BwEvent { message: message.as_ptr(), flag, ..plain(BW_EVENT_LOGGED_OFF) }
        }
        Event::EntitiesReset => plain(BW_EVENT_ENTITIES_RESET),
        &Event::SpaceData { entry, is_added, .. } => BwEvent {
            flag: is_added,
            code: entry.id,
            index: entry.key.into(),
            data: entry.bytes[..].into(),
            ..plain(BW_EVENT_SPACE_DATA)
        },
        &Event::Download { id, description, data } => BwEvent {
            code: id.into(),
            description: (&**description).into(),
            data: data.into(),
            ..plain(BW_EVENT_DOWNLOAD)
        },
        &Event::Voice(data) => BwEvent { data: data.into(), ..plain(BW_EVENT_VOICE) },
        Event::Skipped(error) => {
            message = c_string(&error.to_string());
            BwEvent { message: message.as_ptr(), ..plain(BW_EVENT_SKIPPED) }
        }
        _ => return,
    };
    emit(&converted);
}

fn convert_change(
    entity: AnyEntity<'_, Embedded>,
    changed: &Changed,
    event: BwEvent,
    emit: impl FnOnce(&BwEvent),
) {
    let whole = entity.properties().get(changed.index).expect("it has just been set");
    let nested = match &changed.change {
        Change::Replaced(old) => return emit(&BwEvent { value: whole, old_value: old, ..event }),
        Change::Nested(nested) => nested,
    };
    let mut path = Vec::new();
    let mut container = whole;
    for step in nested.path() {
        let (index, field) = match (step, container) {
            (Step::Field(name), BwValue::Dict(fields)) => {
                let index = fields.iter().position(|(other, _)| other == name);
                container = &container[&**name];
                (index.expect("the path has just been followed"), name.as_bytes())
            }
            (Step::Field(_), _) => unreachable!("only a dict has fields"),
            (&Step::Index(index), _) => {
                container = &container[index];
                (index, &b""[..])
            }
            (Step::Slice(range), _) => (range.start, &b""[..]),
        };
        path.push(BwStep { index, is_slice: matches!(step, Step::Slice(_)), field: field.into() });
    }
    let value = whole.value_at(nested.path()).expect("the path has just been followed");
    let old_value = nested.old_value();
    emit(&BwEvent {
        path: path.as_ptr(),
        path_length: path.len(),
        value: &value,
        old_value: &old_value,
        ..event
    });
}
