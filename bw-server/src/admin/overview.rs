//! The server's figures, as JSON and for Prometheus.

use std::fmt::Write;
use std::sync::Arc;

use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use axum::routing::get;
use axum::{Json, Router};
use serde_json::json;

use super::history::milliseconds;
use super::http::{Answer, Failure, Shared, Site};
use crate::ServerStats;

pub(super) fn routes() -> Router<Arc<Site>> {
    Router::new().route("/api/overview", get(overview)).route("/metrics", get(metrics))
}

async fn overview(State(site): Shared) -> Answer {
    let (mut overview, samples) = site
        .ask(|live, history| {
            let ServerStats {
                clients,
                logins,
                refused_logins,
                dropped,
                ticks,
                late_ticks,
                panics,
                is_overloaded,
                ..
            } = live.stats;
            let overview = json!({
                "name": live.config.name,
                "digest": live.world.definitions().client.digest.to_string(),
                "seconds": live.world.time().as_secs(),
                "tick_ms": milliseconds(live.world.tick_length()),
                "max_clients": live.config.max_clients,
                "clients": clients,
                "logins": logins,
                "refused_logins": refused_logins,
                "dropped": dropped,
                "ticks": ticks,
                "late_ticks": late_ticks,
                "panics": panics,
                "is_overloaded": is_overloaded,
            });
            (overview, history.samples.clone())
        })
        .await?;
    overview["samples"] = json!(samples);
    Ok(Json(overview))
}

async fn metrics(State(site): Shared) -> Result<impl IntoResponse, Failure> {
    let (metrics, work) = site
        .ask(|live, history| {
            let stats = live.stats;
            let links = live.peers.totals();
            let longest =
                history.samples.back().map_or(0.0, |sample| sample.longest_tick_ms / 1000.0);
            let statuses = live.world.modules.statuses.values();
            let failing = statuses.clone().filter(|it| it.load_error.is_some()).count();
            let metrics = [
                ("clients", "Clients that are logged in.", stats.clients as f64),
                ("max_clients", "The most clients that may be.", live.config.max_clients as f64),
                (
                    "overloaded",
                    "1 while distant moves are being left out.",
                    f64::from(stats.is_overloaded),
                ),
                (
                    "tick_budget_seconds",
                    "The length of a tick.",
                    live.world.tick_length().as_secs_f64(),
                ),
                ("longest_tick_seconds", "The most work in one tick of the last second.", longest),
                (
                    "save_backlog",
                    "Saves that are not on the disk yet.",
                    live.world.saves.backlog() as f64,
                ),
                (
                    "failed_loads",
                    "Extensions and script folders whose latest version was not taken.",
                    failing as f64,
                ),
                ("ticks_total", "Ticks that were due.", stats.ticks as f64),
                (
                    "late_ticks_total",
                    "Ticks that had not ended when the next was due.",
                    stats.late_ticks as f64,
                ),
                ("logins_total", "Sessions that have begun.", stats.logins as f64),
                ("refused_logins_total", "Logins that were refused.", stats.refused_logins as f64),
                ("dropped_total", "Sessions that ended in a failure.", stats.dropped as f64),
                ("calls_total", "Calls that were passed to the game.", stats.calls as f64),
                (
                    "refused_calls_total",
                    "Calls and moves that were not allowed.",
                    stats.refused as f64,
                ),
                ("panics_total", "Panics in the game's code.", stats.panics as f64),
                (
                    "script_errors_total",
                    "Errors of scripts and components since each was loaded.",
                    statuses.map(|it| it.errors as f64).sum(),
                ),
                ("received_bytes_total", "Bytes from clients.", links.bytes_received as f64),
                ("sent_bytes_total", "Bytes to clients.", links.bytes_sent as f64),
                ("sent_packets_total", "Packets to clients.", links.packets_sent as f64),
                (
                    "resent_packets_total",
                    "Those of them that repeated another.",
                    links.resent as f64,
                ),
            ];
            (metrics, history.work)
        })
        .await?;
    let mut text = String::new();
    for (name, help, value) in metrics {
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        writeln!(
            text,
            "# HELP bw_{name} {help}\n# TYPE bw_{name} {kind}\nbw_{name} {}",
            value + 0.0
        )
        .ok();
    }
    text += "# HELP bw_work_seconds_total The tick thread's time.\n# TYPE bw_work_seconds_total counter\n";
    for (name, time) in ["reading", "game", "sending"].iter().zip(work) {
        writeln!(text, "bw_work_seconds_total{{work=\"{name}\"}} {}", time.as_secs_f64()).ok();
    }
    Ok(([(header::CONTENT_TYPE, "text/plain; version=0.0.4")], text))
}
