//! The data folder: its accounts, and backups of it.

use std::sync::Arc;

use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use serde::Deserialize;
use serde_json::json;

use super::http::{Answer, Failure, Operator, Shared, Site, blocking};
use super::players::Named;
use crate::backend::back_up_inside;
use crate::{Database, ServerError};

const MAX_LISTED: u32 = 100;

pub(super) fn routes() -> Router<Arc<Site>> {
    Router::new()
        .route("/api/accounts", get(list).post(add).put(set_password).delete(remove))
        .route("/api/backups", post(back_up))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Search {
    #[serde(default)]
    search: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Credentials {
    name: String,
    password: String,
}

async fn with_database<R: Send + 'static>(
    site: &Site,
    work: impl FnOnce(Database) -> Result<R, ServerError> + Send + 'static,
) -> Result<R, Failure> {
    let folder = site.folder.clone();
    blocking(move || Database::open_as_it_is(&folder).and_then(work).map_err(failure)).await
}

fn failure(error: ServerError) -> Failure {
    match error {
        ServerError::Config(_) => Failure::refused(error),
        _ => Failure::internal(error),
    }
}

async fn list(State(site): Shared, Query(Search { search }): Query<Search>) -> Answer {
    let search = move |database: Database| {
        database.search_accounts(&search, MAX_LISTED).map_err(ServerError::Storage)
    };
    let (matching, accounts) = with_database(&site, search).await?;
    Ok(Json(json!({ "matching": matching, "accounts": accounts })))
}

async fn add(
    State(site): Shared,
    Extension(operator): Extension<Operator>,
    Json(given): Json<Credentials>,
) -> Answer {
    let name = given.name.clone();
    if !with_database(&site, move |database| database.add_account(&given.name, &given.password))
        .await?
    {
        return Err(Failure(StatusCode::CONFLICT, format!("the name {name:?} is taken")));
    }
    operator.did(format!("added the account {name:?}"))
}

async fn set_password(
    State(site): Shared,
    Extension(operator): Extension<Operator>,
    Json(given): Json<Credentials>,
) -> Answer {
    let name = given.name.clone();
    if !with_database(&site, move |database| database.set_password(&given.name, &given.password))
        .await?
    {
        return Err(Failure::not_found(format!("account {name:?}")));
    }
    operator.did(format!("set the password of {name:?}"))
}

async fn remove(
    State(site): Shared,
    Extension(operator): Extension<Operator>,
    Query(Named { name }): Query<Named>,
) -> Answer {
    let removed = name.clone();
    if !with_database(&site, move |database| database.remove_account(&removed)).await? {
        return Err(Failure::not_found(format!("account {name:?}")));
    }
    let answer = operator.did(format!("removed the account {name:?}"));
    site.ask(move |live, _| {
        let client =
            live.world.clients().find(|client| client.name() == name).map(|client| client.id());
        if let Some(client) = client {
            live.world.disconnect(client);
        }
    })
    .await?;
    answer
}

async fn back_up(State(site): Shared, Extension(operator): Extension<Operator>) -> Answer {
    let path = blocking(move || back_up_inside(&site.folder, "admin").map_err(failure)).await?;
    let mut answer = operator.did(format!("backed up to {}", path.display()))?;
    answer.0["path"] = path.display().to_string().into();
    Ok(answer)
}
