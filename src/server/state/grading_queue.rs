//! The dialogues being graded: a bounded number, equal ones together, and the latest results at hand.

use std::sync::Arc;

use axum::body::Bytes;
use axum::http::StatusCode;
use futures_util::future::{BoxFuture, FutureExt, Shared, join_all};
use parking_lot::Mutex;
use quick_cache::Weighter;
use quick_cache::sync::Cache;
use rustc_hash::FxHashMap;
use tokio::runtime::Handle;

use crate::domain::notice::{Refusal, kinds};
use crate::run::single::Grader;
use crate::server::error::ApiError;

const MOST_GRADERS: usize = 256;
/// A grader takes about this much memory beside the copies of its profile.
const BYTES_PER_GRADER: u64 = 128 << 10;
const COPIES_OF_A_PROFILE: u64 = 4;
const RECENT_BYTES: u64 = 8 << 20;
const EXPECTED_RECENT_GRADES: usize = 10_000;
/// A recent grade takes about this much memory beside its JSON.
const BYTES_PER_ENTRY: u64 = 128;

pub type RequestHash = blake3::Hash;
pub type GradeJson = Bytes;
type GradeFuture = BoxFuture<'static, Result<GradeJson, ApiError>>;
/// Every client that sent the same request waits for the same one.
type PendingGrade = Shared<GradeFuture>;

/// A checked request, and the work that it asks for, not yet begun.
pub struct GradingWork {
    pub request: RequestHash,
    pub grade: GradeFuture,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct JudgesAndRubric {
    pub judges: Vec<String>,
    pub rubric: Option<String>,
    /// The text of a judge profile.
    pub profile: Option<String>,
}

#[derive(Clone)]
pub struct BySize;

impl Weighter<JudgesAndRubric, Arc<Grader>> for BySize {
    fn weight(&self, wanted: &JudgesAndRubric, _: &Arc<Grader>) -> u64 {
        BYTES_PER_GRADER + COPIES_OF_A_PROFILE * wanted.profile.as_ref().map_or(0, String::len) as u64
    }
}

impl Weighter<RequestHash, GradeJson> for BySize {
    fn weight(&self, _: &RequestHash, json: &GradeJson) -> u64 {
        json.len() as u64 + BYTES_PER_ENTRY
    }
}

pub struct GradingQueue {
    pub graders: Cache<JudgesAndRubric, Arc<Grader>, BySize>,
    /// This spares a repeated request its parsing and its prompt, which cost more than all the rest.
    recent: Cache<RequestHash, GradeJson, BySize>,
    pending: Arc<Mutex<FxHashMap<RequestHash, PendingGrade>>>,
    pub most_pending: usize,
}

impl GradingQueue {
    pub fn new(most_pending: usize) -> Self {
        Self {
            graders: Cache::with_weighter(MOST_GRADERS, MOST_GRADERS as u64 * BYTES_PER_GRADER, BySize),
            recent: Cache::with_weighter(EXPECTED_RECENT_GRADES, RECENT_BYTES, BySize),
            pending: Arc::default(),
            most_pending,
        }
    }

    pub fn recall(&self, request: &RequestHash) -> Option<GradeJson> {
        self.recent.get(request)
    }

    pub fn remember(&self, request: RequestHash, json: GradeJson) {
        self.recent.insert(request, json);
    }

    pub fn pending_count(&self) -> usize {
        self.pending.lock().len()
    }

    /// Starts all of the work that is not under way already, or none of it.
    pub fn start(&self, batch: Vec<GradingWork>, threads: &Handle) -> Result<Vec<PendingGrade>, ApiError> {
        let mut pending = self.pending.lock();
        let new_count = batch.iter().filter(|work| !pending.contains_key(&work.request)).count();
        if pending.len() + new_count > self.most_pending {
            return Err(ApiError::new(
                StatusCode::TOO_MANY_REQUESTS,
                GradingQueueRefusal::Full { most: self.most_pending },
            ));
        }
        let mut grades = Vec::with_capacity(batch.len());
        for work in batch {
            grades.push(pending.entry(work.request).or_insert_with(|| self.spawn(work, threads)).clone());
        }
        Ok(grades)
    }

    /// The work goes on if its client hangs up, so that what has been paid for reaches the cache.
    fn spawn(&self, work: GradingWork, threads: &Handle) -> PendingGrade {
        let GradingWork { request, grade } = work;
        let pending = self.pending.clone();
        let task = threads.spawn(grade);
        let finish = async move {
            let outcome = task.await.unwrap_or_else(|panic| Err(Refusal::from_defect(panic).into()));
            pending.lock().remove(&request);
            outcome
        };
        let shared = finish.boxed().shared();
        threads.spawn(shared.clone());
        shared
    }

    pub async fn wait_for_all(&self) {
        let grades: Vec<PendingGrade> = self.pending.lock().values().cloned().collect();
        join_all(grades).await;
    }
}

kinds! {
    enum GradingQueueRefusal {
        Full { most: usize } => {
            en: "too many dialogues are being graded, and the limit is {most}; try again shortly. The server's \
                 administrator can raise --max-pending",
            zh: "正在评分的对话太多（上限为 {most} 个）；请稍后再试。服务器管理员可以调高 --max-pending",
        }
    }
}
