//! `clinjudge serve`: grading over HTTP, runs in the background, and the pages for organisers and raters.

mod body;
mod error;
mod grade;
mod grader;
mod guard;
mod listen;
mod observe;
mod openapi;
mod pages;
mod rate;
mod render;
mod runs;
mod runs_api;
mod studies_api;
mod submission;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

use axum::extract::DefaultBodyLimit;
use axum::routing::{get, post};
use axum::{Router, middleware};
use error::ApiError;
pub use guard::TOKEN_VARIABLE;
use tokio::net::TcpListener;

use crate::client::event::{Event, Listener};
use crate::client::pool::Pool;
use crate::client::stop::Stop;
use crate::domain::notice::{Context, Refusal, Result, ensure};
use crate::settings::assets::Assets;

pub struct Settings {
    pub listen: String,
    pub hosts: Vec<String>,
    pub runs: PathBuf,
    pub most_pending: usize,
    pub token: Option<String>,
}

struct Service {
    pool: Arc<Pool>,
    guard: guard::Guard,
    grader: grader::Graders,
    runs: runs::Runs,
    links: rate::Links,
    pages: render::Pages,
    metrics: observe::Metrics,
    /// Submissions being read, each of which can be large.
    uploads: tokio::sync::Semaphore,
    /// Raised by SIGTERM.
    draining: Stop,
}

type App = Arc<Service>;

impl Service {
    fn assets(&self) -> Assets {
        Assets::new(Some(self.pool.config.folder()))
    }
}

/// Files and scoring must not hold up the threads that answer requests.
async fn blocking<T: Send + 'static>(
    app: &App,
    work: impl FnOnce(&App) -> Result<T, ApiError> + Send + 'static,
) -> Result<T, ApiError> {
    let app = app.clone();
    tokio::task::spawn_blocking(move || work(&app)).await.map_err(Refusal::from_defect)?
}

pub struct Server {
    app: App,
    listener: TcpListener,
}

impl Server {
    pub async fn bind(pool: Arc<Pool>, settings: Settings) -> Result<Self> {
        let Settings { listen, hosts, runs, most_pending, token } = settings;
        let address = tokio::net::lookup_host(&listen).await.ok().and_then(|mut all| all.next());
        let address =
            address.with_context(|| format!("--listen {listen} is no address; write one such as 127.0.0.1:8750"))?;
        let is_private = address.ip().is_loopback() && hosts.is_empty();
        ensure!(
            token.is_some() || is_private,
            "without {TOKEN_VARIABLE} the server is for this machine alone; set it to a long secret, or listen on 127.0.0.1 without --host"
        );
        let listener =
            listen::bind(address).with_context(|| format!("cannot listen on {listen}; choose another --listen"))?;
        let app = Arc::new(Service {
            guard: guard::Guard::new(token.as_deref(), hosts),
            grader: grader::Graders::new(most_pending),
            runs: runs::Runs::open(runs)?,
            links: Default::default(),
            pages: render::Pages::new(&Assets::new(Some(pool.config.folder())))?,
            metrics: observe::Metrics::new(),
            uploads: tokio::sync::Semaphore::new(4),
            draining: Stop::default(),
            pool,
        });
        app.pool.open_cache(&logged());
        Ok(Self { app, listener })
    }

    pub fn address(&self) -> Result<SocketAddr> {
        Ok(self.listener.local_addr()?)
    }

    /// After `until`, the requests and calls in flight finish. Runs go on at the next start.
    pub async fn serve(self, until: impl Future<Output = ()>) {
        let Self { app, listener } = self;
        runs::resume_all(&app);
        let stop = async {
            until.await;
            tracing::info!("draining");
            app.draining.raise(crate::client::stop::StopReason::Interrupted);
            app.runs.interrupt_all();
        };
        listen::accept(listener, router(&app), stop).await;
        app.runs.wait_for_all().await;
        app.grader.wait_for_all().await;
        _ = tokio::task::spawn_blocking(move || app.pool.close_cache(&logged())).await;
    }
}

/// For what is said of the cache and the queue, which holds no case text.
fn logged() -> Listener {
    Arc::new(|event| {
        if let Event::Warning(warning) = event {
            tracing::warn!(%warning);
        }
    })
}

fn router(app: &App) -> Router {
    Router::new()
        .route("/healthz", get(observe::health))
        .route("/metrics", get(observe::metrics))
        .route("/openapi.json", get(openapi::document))
        .route("/v1/grade", post(grade::one))
        .route("/v1/grade/batch", post(grade::batch))
        .route("/v1/runs", get(runs_api::list).post(runs_api::submit))
        .route("/v1/runs/{id}", get(runs_api::show))
        .route("/v1/runs/{id}/events", get(runs_api::events))
        .route("/v1/runs/{id}/results", get(runs_api::results))
        .route("/v1/runs/{id}/items", get(runs_api::items))
        .route("/v1/runs/{id}/report", get(runs_api::report))
        .route("/v1/runs/{id}/cancel", post(runs_api::cancel))
        .route("/v1/runs/{id}/resume", post(runs_api::resume))
        .route("/v1/runs/{id}/studies", get(studies_api::list).post(studies_api::create))
        .route("/v1/runs/{id}/studies/{study}", get(studies_api::show))
        .route("/v1/runs/{id}/studies/{study}/sheets", post(studies_api::take_back))
        .route("/v1/runs/{id}/studies/{study}/raters/{rater}/sheet", get(studies_api::sheet))
        .route("/v1/runs/{id}/studies/{study}/raters/{rater}/revoke", post(studies_api::revoke))
        .route("/", get(pages::runs))
        .route("/runs/{id}", get(pages::run))
        .route("/runs/{id}/studies/{study}", get(pages::study))
        .route("/login", get(pages::home).post(guard::log_in))
        .route("/logout", post(guard::log_out))
        .route("/rate/{token}", get(rate::overview))
        .route("/rate/{token}/{place}", get(rate::show).post(rate::save))
        .layer(DefaultBodyLimit::max(body::LARGEST_UPLOAD))
        .layer(middleware::from_fn_with_state(app.clone(), guard::check))
        .layer(middleware::from_fn_with_state(app.clone(), observe::around))
        .with_state(app.clone())
}
