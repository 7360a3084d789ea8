//! HTTP: the routes, and running them on a socket.

mod buckets;
mod guard;
mod log;
mod mcp;
mod refusal;
mod strangers;

use std::io;
use std::net::TcpListener;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get, post};
use crumbtrail_model::team::{
    Access, Capture, Forget, Offer, Push, Recall, Request as _, States, WhoAmI,
};
use serde::Serialize;
use serde_json::json;

pub(crate) use self::buckets::Buckets;
pub use self::log::Log;
use self::refusal::Refusal;
pub(crate) use self::strangers::Strangers;
use crate::Server;

const OPENAPI: &str = include_str!("../../openapi.yaml");
const MAX_BODY: usize = 64 << 10;
const MAX_PUSH_BODY: usize = 1 << 20;
/// How long requests that are under way may take once the server is told to stop.
const GRACE: Duration = Duration::from_secs(25);

/// A route that admits a request, and answers with what a method of [`Server`] makes of its body.
macro_rules! route {
    ($access:ident, $limit:expr, $method:ident) => {
        post(
            async |State(server): State<Arc<Server>>, request: Request| {
                let (parts, body) = request.into_parts();
                let caller = server.admit(&parts, Access::$access).await?;
                let asked = guard::read(&caller, body, $limit).await?;
                let answer = server.$method(&caller, asked).await?;
                Ok::<_, Refusal>(json(StatusCode::OK, &answer))
            },
        )
    };
}

impl Server {
    pub fn router(self: Arc<Self>) -> Router {
        let openapi = async || ([(header::CONTENT_TYPE, "application/yaml")], OPENAPI);
        Router::new()
            .route(Capture::ROUTE, route!(Write, MAX_BODY, capture))
            .route(Recall::ROUTE, route!(Read, MAX_BODY, recall))
            .route(States::ROUTE, route!(Read, MAX_BODY, states))
            .route(WhoAmI::ROUTE, route!(Read, MAX_BODY, who_am_i))
            .route(Offer::ROUTE, route!(Write, MAX_BODY, offer))
            .route(Push::ROUTE, route!(Write, MAX_PUSH_BODY, push))
            .route(Forget::ROUTE, route!(Write, MAX_PUSH_BODY, forget))
            .route("/api/health", get(health))
            .route("/api/openapi.yaml", get(openapi))
            .route("/mcp", any(mcp::answer))
            .fallback(async || Refusal::no_route(StatusCode::NOT_FOUND))
            .method_not_allowed_fallback(async || Refusal::no_route(StatusCode::METHOD_NOT_ALLOWED))
            .layer(axum::middleware::from_fn_with_state(
                self.clone(),
                guard::origins,
            ))
            .layer(axum::middleware::from_fn_with_state(
                self.clone(),
                log::requests,
            ))
            .with_state(self)
    }

    /// Serves until `stop` comes. Then it takes no more requests, and finishes those that it has.
    pub async fn serve(
        self: Arc<Self>,
        listener: TcpListener,
        stop: impl Future<Output = ()>,
    ) -> io::Result<()> {
        use axum::serve::ListenerExt;
        let log = self.log;
        let address = ("address", listener.local_addr()?.to_string().into());
        log.event(
            "started",
            [address, ("database", self.database.dialect().name().into())],
        );
        listener.set_nonblocking(true)?;
        let listener = tokio::net::TcpListener::from_std(listener)?;
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        let (tell, told) = tokio::sync::oneshot::channel::<()>();
        let serving = axum::serve(listener, self.router());
        let serving = serving.with_graceful_shutdown(async { drop(told.await) });
        let overdue = async {
            stop.await;
            log.event("stopping", []);
            drop(tell);
            tokio::time::sleep(GRACE).await;
        };
        tokio::select! {
            served = serving => served?,
            () = overdue => {}
        }
        log.event("stopped", []);
        Ok(())
    }
}

/// What a [`Server`] and a [`Database`](crate::Database) run on.
pub fn runtime() -> io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_multi_thread()
        .enable_all()
        .build()
}

/// Ctrl-C or SIGTERM. They are caught from this call on, which must be made on the runtime.
pub fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    let (mut first, mut second) = {
        use tokio::signal::unix::{SignalKind, signal};
        (
            signal(SignalKind::interrupt())?,
            signal(SignalKind::terminate())?,
        )
    };
    #[cfg(windows)]
    let (mut first, mut second) = {
        use tokio::signal::windows::{ctrl_c, ctrl_shutdown};
        (ctrl_c()?, ctrl_shutdown()?)
    };
    Ok(async move {
        tokio::select! {
            _ = first.recv() => {}
            _ = second.recv() => {}
        }
    })
}

async fn health(State(server): State<Arc<Server>>) -> Response {
    let turn = server.strangers.turn_for("").await;
    let database = server.database.is_up().await;
    drop(turn);
    let (embedding, llm) = server.models.health();
    let status = if database && embedding && llm != Some(false) {
        StatusCode::OK
    } else {
        StatusCode::SERVICE_UNAVAILABLE
    };
    let word = |is_good| if is_good { "ok" } else { "error" };
    let health = json!({
        // Clients of the work-state API know the database by this name, whichever it is.
        "cockroach": word(database),
        "embedding": word(embedding),
        "llm": llm.map_or("off", word),
        "database": server.database.dialect().name(),
    });
    json(status, &health)
}

fn json(status: StatusCode, body: &impl Serialize) -> Response {
    match serde_json::to_vec(body) {
        Ok(body) => (status, [(header::CONTENT_TYPE, "application/json")], body).into_response(),
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}
