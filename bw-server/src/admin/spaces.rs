//! Spaces, where their entities are, and an entity's properties.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::extract::{Path, State};
use axum::routing::get;
use axum::{Json, Router};
use bw_runtime::{Direction, EntityId, SpaceId};
use serde_json::json;

use super::http::{Answer, Failure, Shared, Site};
use crate::layout::Layout;

const MAX_ON_MAP: usize = 20_000;
/// A longer property is given only by its size.
const MAX_PROPERTY: usize = 64 << 10;

pub(super) fn routes() -> Router<Arc<Site>> {
    Router::new()
        .route("/api/spaces", get(spaces))
        .route("/api/spaces/{id}", get(space))
        .route("/api/entities/{id}", get(entity))
}

async fn spaces(State(site): Shared) -> Answer {
    let spaces = site.ask(|live, _| {
        let named = live.world.spaces().map(|(id, name)| (id, (name.map(String::from), 0)));
        let mut spaces = BTreeMap::from_iter(named);
        for player in live.world.clients().filter_map(|client| live.world.entity(client.player()?))
        {
            if let Some((_, players)) = player.space().and_then(|id| spaces.get_mut(&id)) {
                *players += 1;
            }
        }
        spaces
    });
    let space = |(id, (name, players)): (SpaceId, (_, u32))| json!({ "id": id.0, "name": name, "players": players });
    Ok(Json(json!({ "spaces": Vec::from_iter(spaces.await?.into_iter().map(space)) })))
}

async fn space(State(site): Shared, Path(id): Path<i32>) -> Answer {
    let found = site.ask(move |live, _| {
        let world = &*live.world;
        let inside = world.entities().filter(|entity| entity.space() == Some(SpaceId(id)));
        let entities = inside.take(MAX_ON_MAP).map(|entity| {
            let position = entity.position();
            (entity.id().0, entity.kind_index(), position.x, position.z, entity.client().is_some())
        });
        let types = Vec::from_iter(world.definitions().kinds.iter().map(|kind| kind.name.clone()));
        world.has_space(SpaceId(id)).then(|| (types, Vec::from_iter(entities)))
    });
    let (types, entities) =
        found.await?.ok_or_else(|| Failure::not_found(format!("space {id}")))?;
    Ok(Json(
        json!({ "types": types, "is_cut": entities.len() == MAX_ON_MAP, "entities": entities }),
    ))
}

async fn entity(State(site): Shared, Path(id): Path<i32>) -> Answer {
    let found = site.ask(move |live, _| {
        let entity = live.world.entity(EntityId(id))?;
        let Direction { yaw, pitch, roll } = entity.pose().direction;
        let facts = json!({
            "id": id,
            "type": entity.kind().name,
            "space": entity.space().map(|space| space.0),
            "position": entity.position().to_array(),
            "direction": [yaw, pitch, roll],
            "player": entity.client().and_then(|client| live.world.client(client)).map(|it| it.name()),
        });
        let properties = entity.kind().properties.iter().enumerate().map(|(index, rule)| {
            let size = entity.property_size(index);
            (rule.name.clone(), rule.layout.clone(), size, (size <= MAX_PROPERTY).then(|| entity.property_bytes(index)))
        });
        Some((facts, Vec::from_iter(properties), live.world.definitions().has_long_counts))
    });
    let (mut facts, properties, has_long_counts) =
        found.await?.ok_or_else(|| Failure::not_found(format!("entity {id}")))?;
    let properties = properties.into_iter().map(|(name, layout, size, bytes)| {
        let codec = Layout::parse(&layout, "").ok().map(|layout| layout.codec(has_long_counts));
        let value = codec.zip(bytes).and_then(|(codec, bytes)| codec.decode(&bytes).ok());
        // JavaScript would round a 64-bit `value`.
        let text = value.as_ref().map_or_else(|| format!("({size} bytes)"), ToString::to_string);
        json!({ "name": name, "value": value, "text": text })
    });
    facts["properties"] = properties.collect();
    Ok(Json(facts))
}
