//! Who is online, kicks and bans.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Path, Query, State};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::history::milliseconds;
use super::http::{Answer, Failure, Operator, Shared, Site};
use crate::backend::{is_valid_name, name_key};

pub(super) fn routes() -> Router<Arc<Site>> {
    Router::new()
        .route("/api/players", get(players))
        .route("/api/players/{id}/kick", post(kick))
        .route("/api/bans", get(bans).post(ban).delete(unban))
}

#[derive(Serialize)]
struct Player {
    id: u32,
    name: String,
    is_guest: bool,
    address: std::net::SocketAddrV4,
    entity: Option<i32>,
    seconds: u64,
    /// Over TCP nothing is timed, or lost.
    round_trip_ms: Option<f64>,
    loss: f32,
}

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Listing {
    search: String,
    sort: Order,
    offset: usize,
    limit: usize,
}

impl Default for Listing {
    fn default() -> Self {
        Self { search: String::new(), sort: Order::Name, offset: 0, limit: 100 }
    }
}

/// All but names go from the greatest down.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Order {
    Name,
    Seconds,
    RoundTripMs,
    Loss,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Ban {
    name: String,
    seconds: u64,
    #[serde(default)]
    reason: String,
}

#[derive(Deserialize)]
pub(super) struct Named {
    pub(super) name: String,
}

async fn players(State(site): Shared, Query(listing): Query<Listing>) -> Answer {
    let mut players = site
        .ask(|live, _| {
            let player = |client: crate::ClientRef<'_>| {
                let (link, time) = live.peers.link(client.id(), live.world.time())?;
                Some(Player {
                    id: client.id().serial,
                    name: client.name().into(),
                    is_guest: client.is_guest(),
                    address: client.address(),
                    entity: client.player().map(|id| id.0),
                    seconds: time.as_secs(),
                    round_trip_ms: link.round_trip.map(milliseconds),
                    loss: link.loss_out().max(link.loss_in()),
                })
            };
            Vec::from_iter(live.world.clients().filter_map(player))
        })
        .await?;
    let online = players.len();
    let search = listing.search.trim().to_lowercase();
    players.retain(|it| {
        it.name.to_lowercase().contains(&search) || it.address.to_string().starts_with(&search)
    });
    players.sort_by_cached_key(|it| (it.name.to_lowercase(), it.id));
    let figure = |player: &Player| match listing.sort {
        Order::Name => 0.0,
        Order::Seconds => player.seconds as f64,
        Order::RoundTripMs => player.round_trip_ms.unwrap_or(0.0),
        Order::Loss => player.loss.into(),
    };
    players.sort_by(|a, b| figure(b).total_cmp(&figure(a)));
    let page = Vec::from_iter(players.iter().skip(listing.offset).take(listing.limit));
    Ok(Json(json!({ "online": online, "matching": players.len(), "players": page })))
}

async fn kick(
    State(site): Shared,
    Extension(operator): Extension<Operator>,
    Path(id): Path<u32>,
) -> Answer {
    let name = site.ask(move |live, _| {
        let client = live.world.clients().find(|client| client.id().serial == id)?;
        let (client, name) = (client.id(), client.name().to_owned());
        live.world.disconnect(client);
        Some(name)
    });
    let name = name.await?.ok_or_else(|| Failure::not_found("such player online"))?;
    operator.did(format!("kicked {name:?}"))
}

async fn bans(State(site): Shared) -> Answer {
    let bans = site.ask(|live, _| {
        Vec::from_iter(
            live.world.bans().map(|(name, seconds, reason)| (name.to_owned(), seconds, reason)),
        )
    });
    let ban =
        |(name, seconds, reason)| json!({ "name": name, "seconds": seconds, "reason": reason });
    Ok(Json(json!({ "bans": Vec::from_iter(bans.await?.into_iter().map(ban)) })))
}

async fn ban(
    State(site): Shared,
    Extension(operator): Extension<Operator>,
    Json(ban): Json<Ban>,
) -> Answer {
    let Ban { name, seconds, reason } = ban;
    if !is_valid_name(&name) || name_key(&name).is_empty() || seconds == 0 || reason.len() > 200 {
        return Err(Failure::refused(
            "a ban needs a valid name, a time, and a reason of at most 200 bytes",
        ));
    }
    let action = format!("banned {name:?} for {seconds} s, because {reason:?}");
    site.ask(move |live, _| live.world.ban(&name, Duration::from_secs(seconds), &reason)).await?;
    operator.did(action)
}

async fn unban(
    State(site): Shared,
    Extension(operator): Extension<Operator>,
    Query(Named { name }): Query<Named>,
) -> Answer {
    let action = format!("unbanned {name:?}");
    let was_banned = site.ask(move |live, _| {
        let was_banned = live.world.check_ban(&name).is_err();
        live.world.unban(&name);
        was_banned
    });
    if was_banned.await? { operator.did(action) } else { Err(Failure::not_found("such ban")) }
}
