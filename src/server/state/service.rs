//! The state that every handler shares.

use std::path::PathBuf;
use std::sync::Arc;

use super::access::AccessRules;
use super::background_threads::BackgroundThreads;
use super::grading_queue::GradingQueue;
use super::lanes::Lanes;
use super::metrics::ServiceMetrics;
use super::page_templates::PageTemplates;
use super::rater_links::RaterLinks;
use super::remembered_replies::RememberedReplies;
use super::run_registry::RunRegistry;
use crate::client::event::{Event, Listener};
use crate::client::pool::Pool;
use crate::client::stop::Stop;
use crate::domain::notice::{Result, Words};
use crate::server::allowance::Allowance;
use crate::server::error::Overload;
use crate::server::limits::Limits;
use crate::server::upload::UploadReceiver;
use crate::settings::assets::Assets;

pub const DIALOGUE_BYTES_AT_ONCE: u64 = 128 << 20;

pub struct Service {
    pub pool: Arc<Pool>,
    pub access: AccessRules,
    pub grading: GradingQueue,
    pub runs: RunRegistry,
    pub links: RaterLinks,
    pub pages: PageTemplates,
    pub metrics: ServiceMetrics,
    pub limits: Limits,
    pub lanes: Arc<Lanes>,
    pub background: BackgroundThreads,
    pub replies: RememberedReplies,
    pub uploads: UploadReceiver,
    /// A dialogue has a share of this from its first byte until it is graded.
    pub dialogue_bytes: Allowance,
    /// SIGTERM raises this.
    pub draining: Stop,
}

pub type App = Arc<Service>;

impl Service {
    pub fn new(pool: Arc<Pool>, access: AccessRules, runs_folder: PathBuf, limits: Limits) -> Result<Self> {
        let lanes = Arc::new(Lanes::new(&limits));
        let runs = RunRegistry::open(runs_folder, limits.most_running, lanes.clone())?;
        let too_many_bytes = Overload::TooManyDialogueBytes { mebibytes: DIALOGUE_BYTES_AT_ONCE >> 20 };
        Ok(Self {
            pages: PageTemplates::new(&assets_of(&pool))?,
            pool,
            access,
            grading: GradingQueue::new(limits.most_pending),
            uploads: UploadReceiver::new(runs.incoming(), limits.largest_upload),
            runs,
            links: RaterLinks::default(),
            metrics: ServiceMetrics::new(),
            limits,
            lanes,
            background: BackgroundThreads::start()?,
            replies: RememberedReplies::default(),
            dialogue_bytes: Allowance::of(DIALOGUE_BYTES_AT_ONCE, too_many_bytes),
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

/// This is for what is said of the cache and the queue, which holds no case text.
pub fn log_warnings() -> Listener {
    Arc::new(|event| {
        if let Event::Warning(warning) = event {
            tracing::warn!(warning = warning.english());
        }
    })
}
