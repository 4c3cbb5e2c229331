//! Downloads a batch's results, and tells whether any that were paid for are lost.

use super::collector::{BatchRoute, Collector};
use super::messages::BatchWarning;
use super::patience::Patience;
use super::stored::StoredBatch;
use crate::client::provider::{BatchResults, BatchStatus, Fault, ResultFile};

/// What it means that a line has no result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Absence {
    NotAnswered,
    /// Some of these lines were answered and billed, but the provider's own file lacks or garbles their results.
    MaybeBilled,
    /// The file is cut short or is something else, and another download may bring the results.
    NotDownloaded,
}

impl Collector {
    pub(super) async fn results_of(
        &self,
        batch: &StoredBatch,
        id: &str,
        status: &BatchStatus,
    ) -> Result<(BatchResults, Absence), Fault> {
        let mut results = BatchResults::default();
        self.download(batch, status.output.as_ref(), &mut results).await?;
        // A download can be cut short without an error, and what it lacks would be paid for again.
        if results.unreadable_lines > 0 || (results.count() as u64) < status.succeeded {
            results.unreadable_lines = 0;
            self.download(batch, status.output.as_ref(), &mut results).await?;
        }
        let (read, unreadable) = (results.count(), results.unreadable_lines);
        self.download(batch, status.errors.as_ref(), &mut results).await?;

        let absent = batch.lines.saturating_sub(results.count());
        let lost = match usize::try_from(status.succeeded).unwrap_or(usize::MAX) {
            // Not every provider counts its replies.
            0 if unreadable > 0 => absent,
            succeeded => succeeded.saturating_sub(read).min(absent),
        };
        if lost == 0 {
            return Ok((results, Absence::NotAnswered));
        }
        if read == 0 || (1..lost).contains(&unreadable) {
            return Ok((results, Absence::NotDownloaded));
        }
        self.warn(BatchWarning::ResultsAreLost { id: id.to_owned(), lines: lost });
        Ok((results, Absence::MaybeBilled))
    }

    async fn download(
        &self,
        batch: &StoredBatch,
        file: Option<&ResultFile>,
        into: &mut BatchResults,
    ) -> Result<(), Fault> {
        let Some(file) = file else { return Ok(()) };
        let BatchRoute { route, api } = self.way_to(&batch.model);
        let mut patience = Patience::for_a_running_batch(route, &self.outages);
        while let Err(fault) = api.download(file, into).await {
            patience.bear(fault).await?;
        }
        patience.note_success();
        Ok(())
    }
}
