//! `quietclash ui`: the board's server. Pages are rendered here, and a small script keeps them current.

mod feed;
mod guard;
mod view;

use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{self, DefaultBodyLimit, Query, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use serde::Deserialize;
use tokio::sync::watch::Receiver;

use self::feed::Frame;
use self::guard::Guard;
use crate::engine::{self, Watch};
use crate::error::{Error, Result};
use crate::report::render::html;

/// A request for news is answered by then, with or without any.
const LONGEST_WAIT: Duration = Duration::from_secs(25);
const LARGEST_REQUEST: usize = 16 << 10;

pub struct Server {
    listener: TcpListener,
    guard: Guard,
    board: Board,
}

struct Board {
    cwd: PathBuf,
    name: String,
    frames: Receiver<Frame>,
}

impl Server {
    /// Port 0 takes any free one.
    pub fn bind(cwd: &Path, port: u16) -> Result<Self> {
        let watch = Watch::open(cwd)?;
        let bound = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).and_then(|it| Ok((it.local_addr()?.port(), it)));
        let (port, listener) = bound.map_err(|error| {
            Error::refused(format!("cannot listen on port {port}: {error}"), "Choose another, or leave out `--port`.")
        })?;
        let board = Board { cwd: cwd.into(), name: watch.name(), frames: feed::start(watch) };
        Ok(Self { listener, guard: Guard::new(port), board })
    }

    pub fn url(&self) -> String {
        self.guard.url()
    }

    /// Serves until the process ends.
    pub fn serve(self) -> Result<()> {
        let Self { listener, guard, board } = self;
        let asset = |kind: &'static str, text: &'static str| get(move || async move { ([(CONTENT_TYPE, kind)], text) });
        let routes = Router::new()
            .route("/", get(home))
            .route("/news", get(news))
            .route("/runs/{name}", get(run))
            .route("/settle", post(settle))
            .route("/report.css", asset("text/css", html::STYLE))
            .route("/board.css", asset("text/css", include_str!("assets/board.css")))
            .route("/board.mjs", asset("text/javascript", include_str!("assets/board.mjs")))
            .layer(DefaultBodyLimit::max(LARGEST_REQUEST))
            .layer(middleware::from_fn_with_state(Arc::new(guard), guard::admit))
            .with_state(Arc::new(board));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let serving = async {
            listener.set_nonblocking(true)?;
            axum::serve(tokio::net::TcpListener::from_std(listener)?, routes).await
        };
        runtime.and_then(|runtime| runtime.block_on(serving)).map_err(Error::io("cannot serve the board"))
    }
}

async fn home(State(board): State<Arc<Board>>) -> Html<String> {
    Html(view::home(&board.name, &board.frames.borrow()))
}

#[derive(Deserialize)]
struct Seen {
    version: String,
}

/// The board, as soon as it differs from the version that the page has.
async fn news(State(board): State<Arc<Board>>, Query(seen): Query<Seen>) -> Response {
    let mut frames = board.frames.clone();
    match tokio::time::timeout(LONGEST_WAIT, frames.wait_for(|frame| frame.version != seen.version)).await {
        Ok(Ok(frame)) => Html(view::main(&frame).into_string()).into_response(),
        Ok(Err(_)) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
        Err(_) => StatusCode::NO_CONTENT.into_response(),
    }
}

async fn run(State(board): State<Arc<Board>>, extract::Path(name): extract::Path<String>) -> Response {
    blocking(move || {
        let report = engine::stored_report(&board.cwd, &name)?;
        let status = if report.is_some() { StatusCode::OK } else { StatusCode::NOT_FOUND };
        Ok((status, Html(view::run(&board.name, report.as_ref()))).into_response())
    })
    .await
}

#[derive(Deserialize)]
struct Settlement {
    id: String,
    outcome: String,
}

async fn settle(State(board): State<Arc<Board>>, Json(Settlement { id, outcome }): Json<Settlement>) -> Response {
    blocking(move || Ok(Json(engine::settle(&board.cwd, &id, &outcome)?).into_response())).await
}

async fn blocking(work: impl FnOnce() -> Result<Response> + Send + 'static) -> Response {
    match tokio::task::spawn_blocking(work).await {
        Ok(Ok(response)) => response,
        Ok(Err(error)) => (StatusCode::BAD_REQUEST, error.with_hint()).into_response(),
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}
