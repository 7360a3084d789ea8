//! HTTP: the routes, and what every answer carries.

mod changes;
mod guard;

use std::io;
use std::net::TcpListener;
use std::sync::Arc;

use axum::Router;
use axum::extract::{RawQuery, State};
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use crumbtrail_core::Env;

use crate::Editor;
use crate::address::Address;
use crate::pages::{self, Site};
use guard::Guard;

macro_rules! script {
    ($name:literal) => {
        (
            concat!("/", $name),
            SCRIPT,
            include_str!(concat!("../../assets/", $name)),
        )
    };
}

/// Path, type and content. They hold nothing of the user's, so they need no token: the page that
/// asks for one uses them too.
const ASSETS: [(&str, &str, &str); 13] = [
    ("/theme.css", CSS, crate::map::THEME),
    ("/map.css", CSS, crate::map::STYLE),
    ("/pages.css", CSS, PAGE_STYLES),
    script!("main.js"),
    script!("token.js"),
    script!("enter.js"),
    script!("live.js"),
    script!("patch.js"),
    script!("place.js"),
    script!("map.js"),
    script!("settings.js"),
    script!("theme.js"),
    (
        "/icon.svg",
        "image/svg+xml",
        include_str!("../../assets/icon.svg"),
    ),
];
const PAGE_STYLES: &str = concat!(
    include_str!("../../assets/base.css"),
    include_str!("../../assets/frame.css"),
    include_str!("../../assets/pages.css"),
    include_str!("../../assets/home.css"),
    include_str!("../../assets/sessions.css"),
    include_str!("../../assets/narrow.css")
);
const CSS: &str = "text/css; charset=utf-8";
const SCRIPT: &str = "text/javascript; charset=utf-8";

/// The dashboard of one data folder.
#[derive(Debug)]
pub struct Server {
    pub env: Env,
    pub token: String,
    /// For a browser in which none has been chosen.
    pub editor: Editor,
}

impl Server {
    /// Serves on this thread until the process ends.
    pub fn run(self, listener: TcpListener) -> io::Result<()> {
        let guard = Arc::new(Guard::new(self.token, listener.local_addr()?.port()));
        let mut router = Router::new()
            .route("/", get(page))
            .route("/changes", get(changes::stream))
            .fallback(async || (StatusCode::NOT_FOUND, Html(pages::nowhere().0)))
            .layer(axum::middleware::from_fn_with_state(
                guard.clone(),
                guard::admit,
            ));
        for (path, kind, content) in ASSETS {
            router = router.route(
                path,
                get(async move || ([(header::CONTENT_TYPE, kind)], content)),
            );
        }
        let router = router
            .layer(axum::middleware::from_fn_with_state(guard, guard::screen))
            .with_state(Arc::new(Site::new(self.env, self.editor)));
        listener.set_nonblocking(true)?;
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        runtime.enable_all().build()?.block_on(async {
            axum::serve(tokio::net::TcpListener::from_std(listener)?, router).await
        })
    }
}

async fn page(State(site): State<Arc<Site>>, RawQuery(query): RawQuery) -> Response {
    let Some(address) = Address::parse(&query.unwrap_or_default()) else {
        return (StatusCode::NOT_FOUND, Html(pages::nowhere().0)).into_response();
    };
    // Operations read files and wait for git, which must not stall the other pages' streams.
    match tokio::task::spawn_blocking(move || site.render(address)).await {
        Ok(page) => Html(page.0).into_response(),
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}
