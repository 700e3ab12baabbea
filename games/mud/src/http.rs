//! The page, and the door to the socket.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::ws::WebSocket;
use axum::extract::{Query, State, WebSocketUpgrade};
use axum::http::{HeaderMap, HeaderName, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use crate::connection::Credentials;
use crate::origin::{self, Origin};
use crate::protocol::MAX_MESSAGE;

/// Connections that are not WebSockets yet, and how long each may last.
const MAX_REQUESTS: usize = 256;
const REQUEST_TIME: Duration = Duration::from_secs(20);

/// The page loads nothing from elsewhere, runs no inline script, and is framed by nobody.
const POLICY: &str = "default-src 'self'; base-uri 'none'; frame-ancestors 'none'";

/// What the handlers need.
pub struct Door {
    pub origins: Vec<Origin>,
    pub places: Arc<Semaphore>,
    pub guests: mpsc::UnboundedSender<Guest>,
}

/// An open WebSocket, which holds one of the places.
pub struct Guest {
    pub socket: WebSocket,
    pub credentials: Credentials,
    pub place: OwnedSemaphorePermit,
}

/// Answers requests until it is dropped. `axum::serve` would take any number of connections,
/// which lets idle ones use up the files that saving needs.
pub async fn answer(listener: TcpListener, door: Door) {
    let router = router(door);
    let mut requests = JoinSet::new();
    loop {
        tokio::select! {
            accepted = listener.accept(), if requests.len() < MAX_REQUESTS => match accepted {
                Ok((stream, _)) => {
                    requests.spawn(timeout(REQUEST_TIME, converse(stream, router.clone())));
                }
                Err(error) => {
                    log::warn!("cannot accept a connection: {error}");
                    sleep(Duration::from_millis(100)).await;
                }
            },
            Some(_) = requests.join_next() => {}
        }
    }
}

async fn converse(stream: TcpStream, router: Router) {
    _ = stream.set_nodelay(true);
    let mut http = hyper::server::conn::http1::Builder::new();
    // Well inside REQUEST_TIME, so that an idle connection ends between requests.
    http.timer(TokioTimer::new())
        .header_read_timeout(REQUEST_TIME / 2)
        .max_buf_size(64 * 1024);
    let connection = http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(router));
    _ = connection.with_upgrades().await; // a failed request concerns only its sender
}

fn router(door: Door) -> Router {
    let asset = |kind, text| get(move || async move { file(kind, text) });
    let script = asset("text/javascript", include_str!("../page/mud.js"));
    let style = asset("text/css", include_str!("../page/mud.css"));
    let icon = asset("image/svg+xml", include_str!("../page/icon.svg"));
    Router::new()
        .route("/", get(page))
        .route("/mud.js", script)
        .route("/mud.css", style)
        .route("/icon.svg", icon)
        .route("/api/mud_ws", get(socket))
        .with_state(Arc::new(door))
}

fn file(kind: &str, text: &'static str) -> Response {
    let headers = [
        (header::CONTENT_TYPE, &*format!("{kind}; charset=utf-8")),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-cache"),
    ];
    (headers, text).into_response()
}

fn text_of(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    Some(headers.get(name)?.to_str().unwrap_or_default())
}

async fn page(State(door): State<Arc<Door>>, headers: HeaderMap) -> Response {
    let host = text_of(&headers, header::HOST).unwrap_or_default();
    // A browser does not tell a page why its socket was refused, so say it here.
    if !origin::is_our_host(host, &door.origins) {
        let advice = "The server does not know itself by this name. Use its IP address, or start \
                      it with --origin and this page's address.\n";
        return (StatusCode::FORBIDDEN, advice).into_response();
    }
    file("text/html", include_str!("../page/index.html"))
}

async fn socket(
    State(door): State<Arc<Door>>,
    Query(credentials): Query<Credentials>,
    headers: HeaderMap,
    upgrade: WebSocketUpgrade,
) -> Response {
    let host = text_of(&headers, header::HOST).unwrap_or_default();
    // Browsers always send an origin. Other programs can send any, so none is no worse.
    let page = text_of(&headers, header::ORIGIN);
    if page.is_some_and(|page| !origin::may_connect(page, host, &door.origins)) {
        let refusal = "Other sites' pages cannot open this socket.\n";
        return (StatusCode::FORBIDDEN, refusal).into_response();
    }
    let Ok(place) = door.places.clone().try_acquire_owned() else {
        let refusal = "The server has as many connections as it takes.\n";
        return (StatusCode::SERVICE_UNAVAILABLE, refusal).into_response();
    };
    upgrade
        .max_message_size(MAX_MESSAGE)
        .max_frame_size(MAX_MESSAGE)
        .read_buffer_size(MAX_MESSAGE)
        .write_buffer_size(16 * 1024)
        .on_upgrade(move |socket| async move {
            _ = door.guests.send(Guest {
                socket,
                credentials,
                place,
            });
        })
}
