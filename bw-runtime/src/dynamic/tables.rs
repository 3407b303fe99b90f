//! The tables of a run-time schema, copied from those that `bw-defs` works out.

use bw_defs::tables::{ClientMember, ClientTable, ExposedMethod, client_tables};
use bw_defs::{Definitions, StreamSize};

use crate::mercury::Length;
use crate::schema::{ExposedInfo, MemberInfo, SchemaInfo, TypeInfo};
use crate::{Constants, Hash};

pub(super) fn schema_info(definitions: &Definitions) -> SchemaInfo {
    let constants = definitions.constants;
    SchemaInfo {
        digest: Hash(definitions.digest.0),
        fingerprint: Hash(definitions.fingerprint),
        constants: Constants {
            max_exposed_client_method_count: constants.max_client_methods as u16,
            max_exposed_base_method_count: constants.max_base_methods as u16,
            max_exposed_cell_method_count: constants.max_cell_methods as u16,
            max_client_server_property_count: constants.max_client_properties as u16,
        },
        types: client_tables(definitions).into_iter().map(|table| table.map(type_info)).collect(),
    }
}

fn type_info(table: ClientTable<'_>) -> TypeInfo {
    TypeInfo {
        name: table.name.to_owned().into(),
        id: table.id,
        properties: table.properties.into_iter().map(member_info).collect(),
        own_properties: table.own_properties,
        base_properties: table.base_properties.into(),
        cell_properties: table.cell_properties.into(),
        client_methods: table.client_methods.into_iter().map(member_info).collect(),
        base_methods: table.base_methods.into_iter().map(exposed_info).collect(),
        cell_methods: table.cell_methods.into_iter().map(exposed_info).collect(),
    }
}

fn member_info(member: ClientMember) -> MemberInfo {
    let length = match member.size {
        StreamSize::Fixed(size) => Length::Fixed(size as u32),
        StreamSize::Variable(width) => Length::Variable(width),
    };
    MemberInfo { name: member.name.into(), length }
}

fn exposed_info(method: ExposedMethod<'_>) -> ExposedInfo {
    ExposedInfo {
        name: method.name.to_owned().into(),
        is_own_client_only: method.is_own_client_only,
    }
}
