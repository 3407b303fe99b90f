//! The dictionary that ProcessDefs hands to a processing module, with its keys and no others.

use bw_defs::{Arg, Definitions, Entity, Method, Property};
use serde_json::{Value as Json, json};

/// The set's constants, and the description of each of `entities` in the order of their names.
pub(super) fn dictionary<'d>(
    definitions: &Definitions,
    entities: impl IntoIterator<Item = &'d Entity>,
) -> Json {
    let mut entities = Vec::from_iter(entities);
    entities.sort_by_key(|entity| &entity.name);
    let constants = definitions.constants;
    let mut described = json!({
        "constants": {
            "digest": definitions.digest.to_string(),
            "maxExposedClientMethodCount": constants.max_client_methods,
            "maxExposedBaseMethodCount": constants.max_base_methods,
            "maxExposedCellMethodCount": constants.max_cell_methods,
            "maxClientServerPropertyCount": constants.max_client_properties,
        },
    });
    described["entityTypes"] = entities.into_iter().map(entity).collect();
    described
}

fn entity(entity: &Entity) -> Json {
    let methods = |list: &[Method]| Json::from_iter(list.iter().map(method));
    let from_base = || entity.client_properties().filter(|it| it.flags.is_base());
    let from_cell = || entity.client_properties().filter(|it| it.flags.is_cell());
    json!({
        "name": entity.name,
        "index": entity.index,
        "clientIndex": entity.type_id.unwrap_or(u16::MAX),
        "canBeOnClient": entity.can_be_on_client(),
        "canBeOnBase": entity.can_be_on_base,
        "canBeOnCell": entity.can_be_on_cell,
        "hasClientScript": entity.can_be_on_client(),
        "hasBaseScript": entity.can_be_on_base,
        "hasCellScript": entity.can_be_on_cell,
        "isService": entity.is_service,
        "isPersistent": entity.persistent,
        "clientMethods": methods(&entity.client_methods),
        "baseMethods": methods(&entity.base_methods),
        "cellMethods": methods(&entity.cell_methods),
        "allProperties": Json::from_iter(entity.properties.iter().map(property)),
        "clientProperties": Json::from_iter(from_base().chain(from_cell()).map(property)),
        "baseToClientProperties": Json::from_iter(from_base().map(property)),
        "cellToClientProperties": Json::from_iter(from_cell().map(property)),
    })
}

fn method(method: &Method) -> Json {
    let pair = |arg: &Arg| json!([arg.name.as_deref().unwrap_or_default(), arg.ty.to_string()]);
    let mut described = json!({
        "name": method.name,
        "isExposed": method.is_exposed(),
        "internalIndex": method.index,
        "exposedIndex": or_minus_one(method.exposed_index),
        "streamSize": method.stream_size.signed(),
        "args": Json::from_iter(method.args.iter().map(pair)),
    });
    if let Some(values) = &method.return_values {
        described["returnValues"] = values.iter().map(pair).collect();
    }
    described
}

fn property(property: &Property) -> Json {
    let flags = property.flags;
    json!({
        "name": property.name,
        "type": property.ty.to_string(),
        "index": property.index,
        "clientServerFullIndex": or_minus_one(property.client_index),
        "streamSize": property.stream_size.signed(),
        "isConst": property.ty.is_const(),
        "isGhostedData": flags.is_ghosted(),
        "isOtherClientData": flags.is_other_client(),
        "isOwnClientData": flags.is_own_client(),
        "isBaseData": flags.is_base(),
        "isCellData": flags.is_cell(),
        "isClientServerData": flags.is_client(),
        "isPersistent": property.persistent,
        "isIdentifier": property.identifier,
        "isIndexed": property.indexed,
        "isUnique": property.unique,
    })
}

fn or_minus_one(index: Option<usize>) -> Json {
    index.map_or(json!(-1), Json::from)
}
