//! Deletes a batch's files at the provider, which hold case text, and says so if it cannot.

use super::collector::{BatchRoute, Collector};
use super::messages::{BatchWarning, blocked};
use super::patience::Patience;
use super::stored::{Stage, StoredBatch};
use crate::client::stop::StopReason;

impl Collector {
    /// Whatever the batch brought must be safe in the journal by now.
    pub(super) async fn close(&self, mut batch: StoredBatch, files: Vec<String>) -> Result<(), StopReason> {
        if let Some(notes) = self.caller.ledger.notes() {
            notes.file.strike_out(&batch.name);
        }
        self.folder.advance(&mut batch, Stage::Over { files: files.clone() }).map_err(blocked)?;
        let BatchRoute { route, api } = self.way_to(&batch.model);
        let mut is_worth_another_try = false;
        for file in &files {
            if let Err(fault) = Patience::usual(&route.endpoint.settings).persist(|| api.delete(file)).await {
                is_worth_another_try |= fault.may_pass();
                let (model, problem) = (batch.model.clone(), fault.problem.without_full_stop());
                self.warn(BatchWarning::FileIsLeft { file: file.clone(), model, problem });
            }
        }
        if !is_worth_another_try {
            self.folder.forget(&batch);
        }
        Ok(())
    }

    /// An upload whose reply never came is known only by its name.
    pub(super) async fn remove_a_stray_upload(&self, batch: &StoredBatch) {
        let BatchRoute { route, api } = self.way_to(&batch.model);
        let file_name = &batch.file_name();
        let remove = || async move {
            match api.find_upload(file_name).await? {
                Some(file) => api.delete(&file).await,
                None => Ok(()),
            }
        };
        if let Err(fault) = Patience::usual(&route.endpoint.settings).persist(remove).await {
            let (model, problem) = (batch.model.clone(), fault.problem.without_full_stop());
            self.warn(BatchWarning::FileIsLeft { file: file_name.clone(), model, problem });
        }
    }
}
