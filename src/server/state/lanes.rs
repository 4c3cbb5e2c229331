//! Work that blocks waits in a lane. Each kind has its own, so that a rush of one kind does not hold up the others.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::domain::notice::Refusal;
use crate::server::error::{ApiError, Overload};
use crate::server::limits::Limits;

pub const LONGEST_WAIT: Duration = Duration::from_secs(300);
/// A job is large if it is expected to take more memory than this.
const LARGEST_ORDINARY_JOB: u64 = 128 << 20;

const LIGHT_PLACES: usize = 32;
const RATERS_PLACES: usize = 8;
const DIALOGUES_PLACES: usize = 2;
/// What waits in a lane with this queue is small, and the limit on connections bounds it.
const ANY_NUMBER: usize = Semaphore::MAX_PERMITS;

pub type Place = OwnedSemaphorePermit;

pub struct Lane {
    places: Arc<Semaphore>,
    place_count: usize,
    queue: Semaphore,
    queue_length: usize,
}

pub struct Lanes {
    /// This is for small files. Its work may wait for a heavy lane, so heavy work must never wait for it.
    pub light: Lane,
    pub raters: Lane,
    /// This is for checking long dialogues.
    pub dialogues: Lane,
    ordinary: Lane,
    large: Lane,
}

impl Lanes {
    pub fn new(limits: &Limits) -> Self {
        Self {
            light: Lane::new(LIGHT_PLACES, ANY_NUMBER),
            raters: Lane::new(RATERS_PLACES, ANY_NUMBER),
            dialogues: Lane::new(DIALOGUES_PLACES, ANY_NUMBER),
            ordinary: Lane::new(limits.most_heavy, limits.most_queued),
            large: Lane::new(1, limits.most_queued),
        }
    }

    /// The lane for a heavy job that is expected to take this many bytes of memory.
    pub fn heavy(&self, expected_memory: u64) -> &Lane {
        if expected_memory > LARGEST_ORDINARY_JOB { &self.large } else { &self.ordinary }
    }

    pub fn heavy_jobs_going(&self) -> usize {
        self.ordinary.going() + self.large.going()
    }

    pub fn heavy_jobs_waiting(&self) -> usize {
        self.ordinary.waiting() + self.large.waiting()
    }
}

impl Lane {
    fn new(place_count: usize, queue_length: usize) -> Self {
        let places = Arc::new(Semaphore::new(place_count));
        Self { places, place_count, queue: Semaphore::new(queue_length), queue_length }
    }

    /// The place goes with the work, which cannot be stopped, and not with a client, who may hang up.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T, ApiError> + Send + 'static,
    ) -> Result<T, ApiError> {
        let place = self.place_within(LONGEST_WAIT).await?;
        let task = tokio::task::spawn_blocking(move || {
            let _place = place;
            work()
        });
        task.await.map_err(Refusal::from_defect)?
    }

    /// Refuses if the queue is full, or the wait is too long.
    pub async fn place_within(&self, longest_wait: Duration) -> Result<Place, ApiError> {
        if let Ok(place) = self.places.clone().try_acquire_owned() {
            return Ok(place);
        }
        let Ok(_in_the_queue) = self.queue.try_acquire() else {
            return Err(ApiError::busy(Overload::QueueIsFull { most: self.queue_length }));
        };
        let place = tokio::time::timeout(longest_wait, self.place_however_late()).await;
        place.map_err(|_| ApiError::busy(Overload::WaitedTooLong { seconds: longest_wait.as_secs() }))
    }

    pub async fn place_however_late(&self) -> Place {
        self.places.clone().acquire_owned().await.expect("a lane is never closed")
    }

    fn going(&self) -> usize {
        self.place_count - self.places.available_permits()
    }

    fn waiting(&self) -> usize {
        self.queue_length - self.queue.available_permits()
    }
}
