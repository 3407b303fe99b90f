//! The HTTP thread: connections, the token, the page's files, and the way to the tick thread.

use std::fmt::Display;
use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::SyncSender;
use std::thread::JoinHandle;
use std::time::Duration;

use axum::extract::{Request, State};
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json, Router};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use mio::Waker;
use subtle::ConstantTimeEq;
use tokio::net::TcpListener;
use tokio::sync::{Semaphore, oneshot};
use tokio::time::{sleep, timeout};

use super::history::History;
use super::{Job, Live, accounts, code, log, overview, players, spaces};

const MAX_CONNECTIONS: usize = 128;
const HEADER_TIMEOUT: Duration = Duration::from_secs(10);
/// No connection lasts longer, however slowly it is read. A browser then opens another.
const CONNECTION_TIMEOUT: Duration = Duration::from_secs(600);
const JOB_TIMEOUT: Duration = Duration::from_secs(5);
const POLICY: &str = "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

macro_rules! files {
    ($($name:literal),+) => { [$((concat!("/", $name), include_str!(concat!("page/", $name)))),+] };
}

const FILES: [(&str, &str); 12] = files!(
    "index.html",
    "style.css",
    "app.js",
    "api.js",
    "dom.js",
    "chart.js",
    "overview.js",
    "map.js",
    "players.js",
    "accounts.js",
    "code.js",
    "log.js"
);

/// What every handler has.
pub(super) struct Site {
    pub(super) token: String,
    pub(super) folder: PathBuf,
    pub(super) jobs: SyncSender<Job>,
    pub(super) waker: Arc<Waker>,
}

pub(super) type Shared = State<Arc<Site>>;
pub(super) type Answer<T = serde_json::Value> = Result<Json<T>, Failure>;

/// It is sent as `{"error": ".."}`.
pub(super) struct Failure(pub(super) StatusCode, pub(super) String);

/// Where a request has come from.
#[derive(Clone, Copy)]
pub(super) struct Operator(SocketAddr);

impl Operator {
    /// Logs what this operator has done, and gives the answer to that.
    pub(super) fn did(self, action: impl Display) -> Answer {
        tracing::info!(target: "admin", "{} {action}", self.0.ip());
        Ok(Json(serde_json::json!({ "done": action.to_string() })))
    }
}

impl Failure {
    pub(super) fn refused(reason: impl Display) -> Self {
        Self(StatusCode::BAD_REQUEST, reason.to_string())
    }

    pub(super) fn not_found(what: impl Display) -> Self {
        Self(StatusCode::NOT_FOUND, format!("there is no {what}"))
    }

    pub(super) fn internal(error: impl Display) -> Self {
        Self(StatusCode::INTERNAL_SERVER_ERROR, error.to_string())
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        (self.0, Json(serde_json::json!({ "error": self.1 }))).into_response()
    }
}

impl Site {
    /// Has the tick thread run `job`, which must be quick.
    pub(super) async fn ask<R: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Live<'_>, &History) -> R + Send + 'static,
    ) -> Result<R, Failure> {
        let busy = || Failure(StatusCode::SERVICE_UNAVAILABLE, "the game is not answering".into());
        let (sender, result) = oneshot::channel();
        let job: Job = Box::new(|live, history| {
            // An action that has been reported as failed must not happen later.
            if !sender.is_closed() {
                sender.send(job(live, history)).ok();
            }
        });
        self.jobs.try_send(job).map_err(|_| busy())?;
        self.waker.wake().ok();
        timeout(JOB_TIMEOUT, result).await.map_err(|_| busy())?.map_err(|_| busy())
    }
}

/// Runs work that waits for the disk, or hashes a password.
pub(super) async fn blocking<R: Send + 'static>(
    work: impl FnOnce() -> Result<R, Failure> + Send + 'static,
) -> Result<R, Failure> {
    tokio::task::spawn_blocking(work).await.map_err(Failure::internal)?
}

/// Dropping it closes the listener and every connection.
pub(super) struct HttpThread(Option<(oneshot::Sender<()>, JoinHandle<()>)>);

impl HttpThread {
    /// Also returns the address that it listens on.
    pub(super) fn start(address: SocketAddr, site: Site) -> io::Result<(Self, SocketAddr)> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .max_blocking_threads(2)
            .build()?;
        let listener = std::net::TcpListener::bind(address)?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        let listener = {
            let _context = runtime.enter();
            TcpListener::from_std(listener)?
        };
        runtime.spawn(accept(listener, router(site.into())));
        let (stop, stopped) = oneshot::channel();
        let thread = std::thread::Builder::new().name("bw-admin".into()).spawn(move || {
            runtime.block_on(stopped).ok();
        })?;
        Ok((Self(Some((stop, thread))), address))
    }
}

impl Drop for HttpThread {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            thread.join().ok();
        }
    }
}

fn router(site: Arc<Site>) -> Router {
    let routes = [
        overview::routes,
        players::routes,
        accounts::routes,
        spaces::routes,
        code::routes,
        log::routes,
    ];
    routes
        .into_iter()
        .fold(Router::new(), |router, routes| router.merge(routes()))
        .fallback(async || Failure::not_found("such path"))
        .layer(middleware::from_fn_with_state(site.clone(), guard))
        .with_state(site)
}

async fn accept(listener: TcpListener, router: Router) {
    let places = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Ok(place) = places.clone().acquire_owned().await {
        let Ok((stream, peer)) = listener.accept().await else {
            // The process may be out of descriptors.
            sleep(Duration::from_millis(100)).await;
            continue;
        };
        let service = TowerToHyperService::new(router.clone().layer(Extension(Operator(peer))));
        tokio::spawn(async move {
            let mut builder = http1::Builder::new();
            builder.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT);
            timeout(CONNECTION_TIMEOUT, builder.serve_connection(TokioIo::new(stream), service))
                .await
                .ok();
            drop(place);
        });
    }
}

/// Only the page's own files need no token. There is no cookie, so a browser adds nothing to a
/// request that another site makes.
async fn guard(State(site): Shared, request: Request, next: Next) -> Response {
    let given = request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
    let token = given
        .and_then(|value| value.split_once(' '))
        .filter(|it| it.0.eq_ignore_ascii_case("bearer"));
    let is_operator =
        token.is_some_and(|(_, token)| token.trim().as_bytes().ct_eq(site.token.as_bytes()).into());
    let mut response = match file(&request) {
        Some(file) => file,
        None if is_operator => next.run(request).await,
        None => {
            let failure =
                Failure(StatusCode::UNAUTHORIZED, "this needs the token in admin.token".into());
            ([(header::WWW_AUTHENTICATE, "Bearer"), (header::CONNECTION, "close")], failure)
                .into_response()
        }
    };
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

fn file(request: &Request) -> Option<Response> {
    let path = match request.uri().path() {
        _ if ![Method::GET, Method::HEAD].contains(request.method()) => return None,
        "/" => "/index.html",
        path => path,
    };
    let (_, content) = FILES.into_iter().find(|&(name, _)| name == path)?;
    let kind = match path.rsplit_once('.')?.1 {
        "html" => "text/html; charset=utf-8",
        "css" => "text/css",
        _ => "text/javascript",
    };
    Some(([(header::CONTENT_TYPE, kind)], content).into_response())
}
