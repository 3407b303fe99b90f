//! The entity scripts and the extensions: their state, uploads and reloads.

use std::io::Cursor;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Path, State};
use axum::routing::{get, post, put};
use axum::{Extension, Json, Router};
use serde_json::json;

use super::http::{Answer, Failure, Operator, Shared, Site, blocking};
use crate::extensions::MAX_ZIP;
use crate::modules::{Module, ModuleStatus};

pub(super) fn routes() -> Router<Arc<Site>> {
    let router = Router::new()
        .route("/api/code", get(code))
        .route("/api/scripts/reload", post(reload_scripts))
        .route("/api/extensions/{name}/reload", post(reload_extension))
        .route("/api/extensions/{name}", put(upload_extension));
    #[cfg(feature = "scripts")]
    let router = router.route("/api/scripts/files/{*name}", put(upload_script));
    router.layer(DefaultBodyLimit::max(MAX_ZIP as usize))
}

async fn code(State(site): Shared) -> Answer {
    let (statuses, has_extensions) = site
        .ask(|live, _| (live.world.modules.statuses.clone(), live.world.modules.deployer.is_some()))
        .await?;
    let mut scripts = None;
    let mut extensions = Vec::new();
    for (module, ModuleStatus { is_running, loads, load_error, errors, last_error }) in statuses {
        let mut status = json!({
            "is_running": is_running,
            "loads": loads,
            "load_error": load_error,
            "errors": errors,
            "last_error": last_error,
        });
        match module {
            Module::Scripts => scripts = Some(status),
            Module::Extension(name) => {
                status["name"] = name.into();
                extensions.push(status);
            }
        }
    }
    Ok(Json(json!({ "scripts": scripts, "extensions": has_extensions.then_some(extensions) })))
}

/// Returns whether there is such a module.
async fn reload(site: &Site, module: Module) -> Result<bool, Failure> {
    site.ask(|live, _| {
        let modules = &mut live.world.modules;
        let exists = modules.statuses.contains_key(&module);
        modules.reloads.extend(exists.then_some(module));
        exists
    })
    .await
}

async fn reload_scripts(State(site): Shared, Extension(operator): Extension<Operator>) -> Answer {
    if !reload(&site, Module::Scripts).await? {
        return Err(Failure::not_found("folder of scripts"));
    }
    operator.did("asked for the scripts to be reloaded")
}

async fn reload_extension(
    State(site): Shared,
    Extension(operator): Extension<Operator>,
    Path(name): Path<String>,
) -> Answer {
    if !reload(&site, Module::Extension(name.clone())).await? {
        return Err(Failure::not_found(format!("extension {name:?}")));
    }
    operator.did(format!("asked for the extension {name:?} to be reloaded"))
}

async fn upload_extension(
    State(site): Shared,
    Extension(operator): Extension<Operator>,
    Path(name): Path<String>,
    zip: Bytes,
) -> Answer {
    let deployer = site.ask(|live, _| live.world.modules.deployer.clone()).await?;
    let deployer = deployer.ok_or_else(|| Failure::not_found("folder of extensions"))?;
    let answer = format!("uploaded the extension {name:?}");
    let module = Module::Extension(name.clone());
    blocking(move || deployer.deploy(&name, Cursor::new(zip)).map_err(Failure::refused)).await?;
    let answer = operator.did(answer);
    site.ask(|live, _| live.world.modules.reloads.insert(module)).await?;
    answer
}

#[cfg(feature = "scripts")]
async fn upload_script(
    State(site): Shared,
    Extension(operator): Extension<Operator>,
    Path(name): Path<String>,
    text: Bytes,
) -> Answer {
    let found = site.ask(|live, _| live.world.modules.scripts_folder.clone());
    let folder = found.await?.ok_or_else(|| Failure::not_found("folder of scripts"))?;
    let action = format!("uploaded the script {name:?}");
    blocking(move || crate::scripts::deploy(&folder, &name, &text).map_err(Failure::refused))
        .await?;
    operator.did(action)
}
