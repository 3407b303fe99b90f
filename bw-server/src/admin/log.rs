//! The latest log messages of the process.

use std::collections::VecDeque;
use std::fmt::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use axum::routing::get;
use axum::{Json, Router};
use serde::Serialize;
use serde_json::json;
use tracing::field::{Field, Visit};
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::filter::LevelFilter;
use tracing_subscriber::layer::{Context, SubscriberExt};
use tracing_subscriber::registry::LookupSpan;

use super::http::Site;

const MAX_LINES: usize = 250;
const MAX_TEXT: usize = 8 << 10;

/// Routine lines, such as logins, have a list of their own, so that they push no error out.
static LINES: Mutex<[VecDeque<Line>; 2]> = Mutex::new([VecDeque::new(), VecDeque::new()]);

#[derive(Clone, Serialize)]
struct Line {
    /// Seconds since 1970.
    time: f64,
    level: &'static str,
    source: &'static str,
    text: String,
}

/// A `tracing` layer that keeps log messages for the admin page. If your program sets a subscriber
/// of its own, add this layer to it. Otherwise the server sets a subscriber that has only this
/// layer.
///
/// ```
/// use tracing_subscriber::prelude::*;
///
/// tracing_subscriber::registry().with(bw_server::admin::log_layer()).init();
/// ```
pub fn log_layer<S: Subscriber + for<'a> LookupSpan<'a>>() -> impl Layer<S> {
    Keeper.with_filter(LevelFilter::INFO)
}

pub(super) fn keep_unless_subscribed() {
    tracing::subscriber::set_global_default(tracing_subscriber::registry().with(log_layer())).ok();
}

pub(super) fn routes() -> Router<Arc<Site>> {
    let log = async || {
        let mut lines = Vec::from_iter(lines().iter().flatten().cloned());
        lines.sort_by(|a, b| a.time.total_cmp(&b.time));
        Json(json!({ "lines": lines }))
    };
    Router::new().route("/api/log", get(log))
}

fn lines() -> MutexGuard<'static, [VecDeque<Line>; 2]> {
    LINES.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Keeper;

impl<S: Subscriber> Layer<S> for Keeper {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let metadata = event.metadata();
        let mut line = Line {
            time: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64(),
            level: metadata.level().as_str(),
            source: metadata.target(),
            text: String::new(),
        };
        event.record(&mut line);
        line.text.truncate(line.text.floor_char_boundary(MAX_TEXT));
        let is_routine = *metadata.level() == Level::INFO && metadata.target() != "admin";
        let list = &mut lines()[usize::from(is_routine)];
        if list.len() == MAX_LINES {
            list.pop_front();
        }
        list.push_back(line);
    }
}

impl Visit for Line {
    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        match field.name() {
            "message" => self.text.insert_str(0, &format!("{value:?}")),
            name => _ = write!(self.text, " {name}={value:?}"),
        }
    }
}
