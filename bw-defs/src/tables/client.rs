//! What a client knows of each entity type.

use crate::{Definitions, Entity, Exposure, MethodKind, StreamSize};

/// The members of one client type, as `bw_runtime::schema::TypeInfo` holds them.
#[derive(Debug)]
pub struct ClientTable<'d> {
    /// Its name.
    pub name: &'d str,
    /// Its id on the wire.
    pub id: u16,
    /// Its client properties, by client index.
    pub properties: Vec<ClientMember>,
    /// How many of those are its own. The rest are those of static components.
    pub own_properties: usize,
    /// The client indices of the properties that come with the base player, in stream order.
    pub base_properties: Vec<u8>,
    /// The client indices of the properties that come with the cell player, in stream order.
    pub cell_properties: Vec<u8>,
    /// Its client methods, by exposed index.
    pub client_methods: Vec<ClientMember>,
    /// Its exposed base methods, by exposed index.
    pub base_methods: Vec<ExposedMethod<'d>>,
    /// Its exposed cell methods, by exposed index.
    pub cell_methods: Vec<ExposedMethod<'d>>,
}

/// A client method or a client property.
#[derive(Debug)]
pub struct ClientMember {
    /// Its name. A component's property is `component.name`.
    pub name: String,
    /// How its message is framed.
    pub size: StreamSize,
}

/// A method that clients may call.
#[derive(Debug)]
pub struct ExposedMethod<'d> {
    /// Its name.
    pub name: &'d str,
    /// Whether only the entity's own client may call it.
    pub is_own_client_only: bool,
}

/// The table of each client type, at its type id. Ids can have gaps.
pub fn client_tables(definitions: &Definitions) -> Vec<Option<ClientTable<'_>>> {
    let mut tables = Vec::new();
    for entity in definitions.client_types() {
        let table = client_table(entity);
        while tables.len() < usize::from(table.id) {
            tables.push(None);
        }
        tables.push(Some(table));
    }
    tables
}

fn client_table(entity: &Entity) -> ClientTable<'_> {
    let mut table = ClientTable {
        name: &entity.name,
        id: entity.type_id.unwrap_or_default(),
        properties: Vec::new(),
        own_properties: entity.own_client_slots(),
        base_properties: Vec::new(),
        cell_properties: Vec::new(),
        client_methods: Vec::new(),
        base_methods: exposed_methods(entity, MethodKind::Base),
        cell_methods: exposed_methods(entity, MethodKind::Cell),
    };
    for &index in &entity.client_slots {
        let property = &entity.properties[index];
        let name = property.full_name();
        table.properties.push(ClientMember { name, size: property.stream_size });
    }
    for property in entity.client_properties() {
        let client_index = property.client_index.unwrap_or_default() as u8;
        if property.flags.is_base() {
            table.base_properties.push(client_index);
        } else {
            table.cell_properties.push(client_index);
        }
    }
    for method in entity.exposed_methods(MethodKind::Client) {
        let name = method.name.clone();
        table.client_methods.push(ClientMember { name, size: method.stream_size });
    }
    table
}

fn exposed_methods(entity: &Entity, kind: MethodKind) -> Vec<ExposedMethod<'_>> {
    let mut methods = Vec::new();
    for method in entity.exposed_methods(kind) {
        let is_own_client_only = method.exposure == Exposure::OwnClient;
        methods.push(ExposedMethod { name: &method.name, is_own_client_only });
    }
    methods
}
