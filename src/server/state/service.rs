//! The state that every handler shares.

use std::sync::Arc;

use tokio::sync::Semaphore;

use super::access::AccessRules;
use super::grading_queue::GradingQueue;
use super::metrics::ServiceMetrics;
use super::page_templates::PageTemplates;
use super::rater_links::RaterLinks;
use super::run_registry::RunRegistry;
use crate::client::event::{Event, Listener};
use crate::client::pool::Pool;
use crate::client::stop::Stop;
use crate::domain::notice::{Refusal, Result, Words};
use crate::server::error::ApiError;
use crate::settings::assets::Assets;

const MOST_UPLOADS_AT_ONCE: usize = 4;

pub struct Service {
    pub pool: Arc<Pool>,
    pub access: AccessRules,
    pub grading: GradingQueue,
    pub runs: RunRegistry,
    pub links: RaterLinks,
    pub pages: PageTemplates,
    pub metrics: ServiceMetrics,
    /// Only a few submissions are read at once, since each can be large.
    pub uploads: Semaphore,
    /// SIGTERM raises this.
    pub draining: Stop,
}

pub type App = Arc<Service>;

impl Service {
    pub fn new(pool: Arc<Pool>, access: AccessRules, grading: GradingQueue, runs: RunRegistry) -> Result<Self> {
        Ok(Self {
            pages: PageTemplates::new(&assets_of(&pool))?,
            pool,
            access,
            grading,
            runs,
            links: RaterLinks::default(),
            metrics: ServiceMetrics::new(),
            uploads: Semaphore::new(MOST_UPLOADS_AT_ONCE),
            draining: Stop::default(),
        })
    }

    pub fn assets(&self) -> Assets {
        assets_of(&self.pool)
    }
}

fn assets_of(pool: &Pool) -> Assets {
    Assets::new(Some(pool.config.folder()))
}

/// Files and scoring must not hold up the threads that answer requests.
pub async fn blocking<T: Send + 'static>(
    app: &App,
    work: impl FnOnce(&App) -> Result<T, ApiError> + Send + 'static,
) -> Result<T, ApiError> {
    let app = app.clone();
    tokio::task::spawn_blocking(move || work(&app)).await.map_err(Refusal::from_defect)?
}

/// This is for what is said of the cache and the queue, which holds no case text.
pub fn log_warnings() -> Listener {
    Arc::new(|event| {
        if let Event::Warning(warning) = event {
            tracing::warn!(warning = warning.english());
        }
    })
}
