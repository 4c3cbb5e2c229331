//! Takes a batch from whatever stage it is stored at to its end.

use tokio::time::sleep;

use super::collector::{BatchRoute, Collector};
use super::messages::{BatchNews, BatchStop, BatchWarning, blocked};
use super::patience::Patience;
use super::stored::{Stage, StoredBatch};
use super::taking_in::RunSoFar;
use crate::client::provider::{BatchStatus, Fault, ResultFile};
use crate::client::stop::StopReason;
use crate::domain::privacy::host_of;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Intent {
    Wait,
    /// The lines that are finished by then are still taken in.
    Cancel,
}

impl Collector {
    /// A batch that was never created is only cleared away: the next walk wants its calls again.
    pub(super) async fn follow(
        &self,
        mut batch: StoredBatch,
        intent: Intent,
        run: RunSoFar<'_>,
    ) -> Result<(), StopReason> {
        let (input_file, id) = match batch.stage.clone() {
            Stage::Written => {
                self.remove_a_stray_upload(&batch).await;
                self.folder.forget(&batch);
                return Ok(());
            }
            Stage::Uploaded { input_file } => {
                let Some(id) = self.search_for(&batch, &input_file).await? else {
                    return self.close(batch, vec![input_file]).await;
                };
                let created = Stage::Created { input_file: input_file.clone(), id: id.clone() };
                self.folder.advance(&mut batch, created).map_err(blocked)?;
                (input_file, id)
            }
            Stage::Created { input_file, id } => (input_file, id),
            Stage::Over { files } => return self.close(batch, files).await,
        };
        let out_of_reach = |fault: Fault| {
            let (problem, file) = (fault.problem.without_full_stop(), self.folder.file_of(&batch));
            blocked(BatchStop::OutOfReach { id: id.clone(), model: batch.model.clone(), problem, file })
        };
        let mut status = self.wait_for_its_end(&batch, &id, intent).await.map_err(out_of_reach)?;
        let (results, absence) = self.results_of(&batch, &id, &status).await.map_err(out_of_reach)?;

        let reason_to_stop = match status.rejection.take() {
            Some(rejection) if results.count() == 0 => self.bear_rejection(&batch, rejection).err(),
            _ => self.take_in(&batch, &id, results, absence, run)?,
        };
        let files = self.files_to_delete(&batch, input_file, &status);
        self.close(batch, files).await?;
        reason_to_stop.map_or(Ok(()), Err)
    }

    async fn wait_for_its_end(&self, batch: &StoredBatch, id: &str, intent: Intent) -> Result<BatchStatus, Fault> {
        let BatchRoute { route, api } = self.way_to(&batch.model);
        let settings = &route.endpoint.settings;
        let mut is_to_be_cancelled = intent == Intent::Cancel;
        let mut last_told = None;
        loop {
            let status = Patience::for_a_running_batch(route, &self.outages).persist(|| api.status(id)).await?;
            if status.has_ended() {
                return Ok(status);
            }
            if is_to_be_cancelled && status.state != "cancelling" {
                // A refusal may only mean that the batch has just ended, which the next look will show.
                if let Err(fault) = Patience::usual(settings).persist(|| api.cancel(id)).await {
                    self.warn(BatchWarning::NotCancelled { id: id.to_owned(), problem: fault.problem });
                }
            }
            is_to_be_cancelled = false;

            let finished = status.succeeded.saturating_add(status.failed);
            let news = Some((status.state.clone(), finished));
            if news != last_told {
                let (id, model) = (id.to_owned(), batch.model.clone());
                self.tell(BatchNews::Running { id, model, state: status.state, finished, lines: batch.lines });
                last_told = news;
            }
            sleep(settings.batch_poll()).await;
        }
    }

    fn files_to_delete(&self, batch: &StoredBatch, input_file: String, status: &BatchStatus) -> Vec<String> {
        let mut files = vec![input_file];
        let mut other_host = None;
        for file in status.files() {
            match file {
                ResultFile::Id(file) => files.push(file.clone()),
                ResultFile::Address(address) => other_host = host_of(address.as_str()),
            }
        }
        if let Some(host) = other_host {
            self.warn(BatchWarning::ResultsStayAtAnAddress { model: batch.model.clone(), host });
        }
        files
    }
}
