//! What a server knows of each entity type, beyond what its clients know.

use crate::{Compression, Definitions, Entity, Method, MethodKind, Property, ReplayExposure};

/// One entity type, as `bw_server::Kind` holds it. Distances are finite, and in metres.
#[derive(Debug)]
pub struct ServerTable<'d> {
    /// Its name.
    pub name: &'d str,
    /// The type that clients see it as.
    pub type_id: Option<u16>,
    /// Whether it is meant to have a place in a space.
    pub has_cell: bool,
    /// How far position, yaw, pitch and roll are streamed. Below zero is never.
    pub volatile: [f32; 4],
    /// Whether its moves are sent as floats rather than packed.
    pub is_detailed: bool,
    /// The distance and hysteresis of each detail level, nearest first.
    pub levels: Vec<(f32, f32)>,
    /// How far outside an area of interest it is still seen.
    pub appeal_radius: f32,
    /// Its `IsManualAoI`.
    pub is_manual_aoi: bool,
    /// The level at which entities are compressed for a client that plays it, if it names one.
    pub compression: Option<u8>,
    /// All its properties, as they are declared.
    pub properties: Vec<ServerProperty>,
    /// Its client methods, by exposed index.
    pub methods: Vec<ServerMethod>,
    /// The arguments of its client methods, and of its exposed base and cell methods, by index.
    pub signatures: [Vec<ServerSignature>; 3],
}

/// Who gets a property, and how.
#[derive(Debug)]
pub struct ServerProperty {
    /// Its name. A component's property is `component.name`.
    pub name: String,
    /// Its index on the wire, if any client gets it.
    pub client_index: Option<u8>,
    /// Whether it lives on the base.
    pub is_base: bool,
    /// Whether its changes go to the entity's own client.
    pub is_for_own_client: bool,
    /// The detail level from which other clients get it, if they do.
    pub level: Option<u8>,
    /// Its `SendLatestOnly`.
    pub is_latest_only: bool,
    /// Its `IsReliable`.
    pub is_reliable: bool,
    /// Whether a change to a part can be sent as such. A client cannot step into a `TUPLE`.
    pub has_parts: bool,
    /// Its type's [layout](crate::Type::layout), if it is saved.
    pub saved_as: Option<String>,
    /// Its type's layout, whether or not it is saved.
    pub layout: String,
    /// Its type's [defaults of parts](crate::Type::part_defaults).
    pub part_defaults: String,
    /// Whether it is saved and `Indexed`.
    pub is_indexed: bool,
    /// Whether it is saved and `Unique`.
    pub is_unique: bool,
    /// Whether it is saved and the `Identifier`.
    pub is_identifier: bool,
    /// Its `ExposedForReplay`.
    pub is_in_replays: bool,
}

/// A method's arguments, described as the fields of a dict are. Both are empty if it has none.
#[derive(Debug)]
pub struct ServerSignature {
    /// As in [`Type::layout`](crate::Type::layout).
    pub layout: String,
    /// As in [`Type::part_defaults`](crate::Type::part_defaults).
    pub part_defaults: String,
}

/// Who gets a client method, and how.
#[derive(Debug)]
pub struct ServerMethod {
    /// How far away other clients get it.
    pub distance: f32,
    /// Its `SendLatestOnly`.
    pub is_latest_only: bool,
    /// Its `IsReliable`.
    pub is_reliable: bool,
    /// Whether a replay has its calls to other clients.
    pub replays_others: bool,
    /// Whether a replay has its calls to the entity's own client.
    pub replays_own: bool,
}

/// The table of each of the [server's types](Definitions::server_types), in that order.
pub fn server_tables(definitions: &Definitions) -> Vec<ServerTable<'_>> {
    let mut tables = Vec::new();
    for entity in definitions.server_types() {
        tables.push(server_table(entity));
    }
    tables
}

fn server_table(entity: &Entity) -> ServerTable<'_> {
    let mut table = ServerTable {
        name: &entity.name,
        type_id: entity.type_id,
        has_cell: entity.has_cell,
        volatile: entity.volatile.distances().map(finite),
        is_detailed: entity.detailed_position,
        levels: Vec::new(),
        appeal_radius: finite(entity.appeal_radius),
        is_manual_aoi: entity.manual_aoi,
        compression: entity.external_compression.map(|compression| match compression {
            Compression::None => 0,
            Compression::Zip(level) => level,
        }),
        properties: Vec::new(),
        methods: Vec::new(),
        signatures: [MethodKind::Client, MethodKind::Base, MethodKind::Cell]
            .map(|kind| entity.exposed_methods(kind).into_iter().map(signature).collect()),
    };
    for level in &entity.lod_levels {
        table.levels.push((finite(level.distance), finite(level.hysteresis)));
    }
    for property in &entity.properties {
        table.properties.push(server_property(entity, property));
    }
    for method in entity.exposed_methods(MethodKind::Client) {
        table.methods.push(ServerMethod {
            distance: method.detail_distance.unwrap_or(f32::MAX),
            is_latest_only: method.send_latest_only,
            is_reliable: method.reliable,
            replays_others: method.replay_exposure != ReplayExposure::None,
            replays_own: method.replay_exposure == ReplayExposure::AllClients,
        });
    }
    table
}

fn signature(method: &Method) -> ServerSignature {
    let mut fields = Vec::new();
    let mut words = Vec::new();
    for (at, arg) in method.args.iter().enumerate() {
        let name = arg.name.clone().unwrap_or_else(|| format!("arg{}", at + 1));
        fields.push(format!("{name}: {}", arg.ty.layout()));
        arg.default.write_words(&mut words);
        arg.ty.write_part_defaults(&mut words);
    }
    let layout =
        if fields.is_empty() { String::new() } else { format!("{{{}}}", fields.join(", ")) };
    ServerSignature { layout, part_defaults: words.join(" ") }
}

fn server_property(entity: &Entity, property: &Property) -> ServerProperty {
    let flags = property.flags;
    let client_index = if flags.is_client() { property.client_index } else { None };
    let level = if flags.is_other_client() { property.detail_level } else { None };
    let is_saved = entity.is_saved && property.persistent;
    ServerProperty {
        name: property.full_name(),
        client_index: client_index.map(|index| index as u8),
        is_base: flags.is_base(),
        is_for_own_client: flags.is_own_client() && flags.is_cell(),
        level: level.map(|level| level as u8),
        is_latest_only: property.send_latest_only,
        is_reliable: property.reliable,
        has_parts: !property.ty.has_tuple(),
        saved_as: is_saved.then(|| property.ty.layout()),
        layout: property.ty.layout(),
        part_defaults: property.ty.part_defaults(),
        is_indexed: is_saved && property.indexed,
        is_unique: is_saved && property.unique,
        is_identifier: is_saved && property.identifier,
        is_in_replays: client_index.is_some() && property.exposed_for_replay,
    }
}

/// The macro writes each distance as a literal, which must be finite.
fn finite(distance: f32) -> f32 {
    if distance.is_finite() { distance } else { f32::MAX }
}
