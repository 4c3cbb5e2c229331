//! Uploads a file and makes a batch of it, at most once, whichever reply is lost.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::collector::{BatchRoute, Collector};
use super::messages::{BatchNews, BatchStop, BatchWarning, blocked};
use super::packing::PackedFile;
use super::patience::Patience;
use super::stored::{Stage, StoredBatch};
use crate::client::provider::{Creation, Fault, Rejection, Upload};
use crate::client::stop::StopReason;
use crate::domain::chat::Usage;

/// A batch may be slow to appear in the provider's list. It counts as not created only after this many looks, and
/// after `batch_search_s`.
const LOOKS_FOR_A_LOST_BATCH: u32 = 3;
const SHORTEST_PAUSE_BETWEEN_LOOKS: Duration = Duration::from_secs(1);
const LONGEST_PAUSE_FOR_A_FILE: Duration = Duration::from_secs(5);

impl Collector {
    /// Returns `None` if the provider's queue is too full for it.
    pub(super) async fn submit(&self, file: PackedFile) -> Result<Option<StoredBatch>, StopReason> {
        let PackedFile { model, lines, content } = file;
        let BatchRoute { route, api } = self.way_to(&model);
        let mut batch = StoredBatch::new(&model, &route.model, lines.len(), api.terms.rate);
        self.folder.add(&batch, &lines).map_err(blocked)?;
        let upload = Upload::new(&batch.file_name(), &content);
        let most_usage = lines.iter().fold(Usage::default(), |sum, line| sum + route.most_usage(&line.call));
        drop((lines, content));

        let input_file = match self.upload(&batch, &upload).await {
            Ok(input_file) => input_file,
            Err(fault) => {
                self.folder.forget(&batch);
                return Err(cannot_submit(&batch, &fault));
            }
        };
        self.folder.advance(&mut batch, Stage::Uploaded { input_file: input_file.clone() }).map_err(blocked)?;
        if let Some(notes) = self.caller.ledger.notes() {
            notes.note_a_batch(&batch.name, &model, most_usage, batch.rate)?;
        }

        let outcome = match self.create(&batch, &input_file).await? {
            Ok(Creation::Created { id }) => {
                self.folder.advance(&mut batch, Stage::Created { input_file, id: id.clone() }).map_err(blocked)?;
                self.tell(BatchNews::Submitted { id, model, lines: batch.lines });
                return Ok(Some(batch));
            }
            Ok(Creation::Rejected(rejection)) => self.bear_rejection(&batch, rejection),
            Err(fault) => Err(cannot_submit(&batch, &fault)),
        };
        self.close(batch, vec![input_file]).await?;
        outcome.map(|()| None)
    }

    async fn upload(&self, batch: &StoredBatch, upload: &Upload) -> Result<String, Fault> {
        let BatchRoute { route, api } = self.way_to(&batch.model);
        let mut patience = Patience::through_an_outage(route, &self.outages);
        loop {
            let fault = match api.upload(upload).await {
                Ok(input_file) => {
                    patience.note_success();
                    return Ok(input_file);
                }
                Err(fault) => fault,
            };
            if fault.may_pass() && fault.may_have_been_taken() {
                self.remove_a_stray_upload(batch).await;
            }
            patience.bear(fault).await?;
        }
    }

    /// After the inner error the batch does not exist. After the outer, nobody knows.
    async fn create(&self, batch: &StoredBatch, input_file: &str) -> Result<Result<Creation, Fault>, StopReason> {
        let BatchRoute { route, api } = self.way_to(&batch.model);
        if let Err(fault) = self.wait_until_processed(batch, input_file).await {
            return Ok(Err(fault));
        }
        let mut usual_patience = Patience::usual(&route.endpoint.settings);
        let mut long_patience = Patience::through_an_outage(route, &self.outages);
        loop {
            let fault = match api.create(input_file, &batch.name).await {
                Ok(creation) => {
                    long_patience.note_success();
                    return Ok(Ok(creation));
                }
                Err(fault) => fault,
            };
            if fault.may_have_been_taken()
                && let Some(id) = self.search_for(batch, input_file).await?
            {
                return Ok(Ok(Creation::Created { id }));
            }
            // After a search the server is known to be up.
            let patience = if fault.may_have_been_taken() { &mut usual_patience } else { &mut long_patience };
            if let Err(fault) = patience.bear(fault).await {
                return Ok(Err(fault));
            }
        }
    }

    /// If the deadline passes first, the provider's answer to the creation will say what is wrong.
    async fn wait_until_processed(&self, batch: &StoredBatch, input_file: &str) -> Result<(), Fault> {
        let BatchRoute { route, api } = self.way_to(&batch.model);
        let settings = &route.endpoint.settings;
        let deadline = Instant::now() + settings.deadline();
        let is_processed =
            || Patience::through_an_outage(route, &self.outages).persist(|| api.is_processed(input_file));
        while Instant::now() < deadline && !is_processed().await? {
            sleep(settings.batch_poll().min(LONGEST_PAUSE_FOR_A_FILE)).await;
        }
        Ok(())
    }

    /// The id of a batch that may have been created, if it was.
    pub(super) async fn search_for(&self, batch: &StoredBatch, input_file: &str) -> Result<Option<String>, StopReason> {
        let BatchRoute { route, api } = self.way_to(&batch.model);
        let settings = &route.endpoint.settings;
        let earliest_end = Instant::now() + settings.batch_search();
        for look in 1.. {
            let is_the_last = look >= LOOKS_FOR_A_LOST_BATCH && Instant::now() >= earliest_end;
            let search =
                Patience::for_a_running_batch(route, &self.outages).persist(|| api.find_batch(input_file, &batch.name));
            let found = search.await.map_err(|fault| {
                let (problem, file) = (fault.problem.without_full_stop(), self.folder.file_of(batch));
                blocked(BatchStop::MayHaveBeenCreated { model: batch.model.clone(), problem, file })
            })?;
            if found.is_some() {
                return Ok(found);
            }
            if look == 1 {
                self.tell(BatchNews::Searching { model: batch.model.clone() });
            }
            if is_the_last {
                break;
            }
            sleep(settings.batch_poll().max(SHORTEST_PAUSE_BETWEEN_LOOKS)).await;
        }
        self.warn(BatchWarning::NeverListed { model: batch.model.clone(), name: batch.name.clone() });
        Ok(None)
    }

    /// A full queue halves the model's waves. Any other rejection stops the run.
    pub(super) fn bear_rejection(&self, batch: &StoredBatch, rejection: Rejection) -> Result<(), StopReason> {
        let (model, lines) = (batch.model.clone(), batch.lines / 2);
        if !rejection.is_for_a_full_queue || lines == 0 {
            let rejected = BatchStop::Rejected { model, problem: rejection.problem.without_full_stop() };
            return Err(StopReason::Misconfigured(rejected.into()));
        }
        self.memory.lock().most_lines_in_a_wave.insert(model.clone(), lines);
        self.tell(BatchNews::QueueIsFull { model, lines });
        Ok(())
    }
}

fn cannot_submit(batch: &StoredBatch, fault: &Fault) -> StopReason {
    let notice = BatchStop::CannotSubmit { model: batch.model.clone(), problem: fault.problem.without_full_stop() };
    if fault.may_pass() { blocked(notice) } else { StopReason::Misconfigured(notice.into()) }
}
