//! A run as the list of runs and its own page show it.

use serde::Serialize;

use crate::domain::notice::{Notice, Wording, Words};
use crate::output::strings::Strings;
use crate::output::{money, report};
use crate::server::api::run_descriptions::RunDescription;
use crate::server::state::run_notes::RunNotes;
use crate::server::state::{RunFindings, RunState};
use crate::server::submission::stored::UploadRole;
use crate::text::url_path::as_path_segment;

const MOST_NAMES_SHOWN: usize = 5;

#[derive(Serialize)]
pub struct RunView {
    #[serde(flatten)]
    pub description: RunDescription,
    title: String,
    /// The id, as it stands in an address.
    segment: String,
    is_going: bool,
    listed_files: String,
    listed_models: String,
    listed_judges: String,
    /// The script puts the reader's own time in place of this day, which is UTC's.
    date: Option<String>,
}

/// What only the run's own page shows.
#[derive(Serialize)]
pub struct RunDetails {
    warnings: Vec<String>,
    failures: Vec<String>,
    budget: Option<String>,
    spent: Option<String>,
    at_risk: Option<String>,
    lacks_later_cases: bool,
    can_be_resumed: bool,
    can_be_given_more: bool,
}

impl RunView {
    pub fn new(description: RunDescription, strings: &Strings) -> Self {
        let judges = description.judges.iter().map(|judge| strings.judge(judge));
        Self {
            title: title_of(&description).to_owned(),
            segment: as_path_segment(&description.id),
            is_going: !description.progress.status.has_ended(),
            listed_files: strings.list(&description.files, MOST_NAMES_SHOWN),
            listed_models: strings.list(&description.models, MOST_NAMES_SHOWN),
            listed_judges: strings.list(judges, MOST_NAMES_SHOWN),
            date: description.started.map(report::date),
            description,
        }
    }

    /// An archived run that the command line has taken up again is in sight while it goes.
    pub fn is_put_away(&self) -> bool {
        self.description.archived && !self.is_going
    }
}

/// The id of a run of the command line is its folder's name, which its user chose or at least knows.
pub fn title_of(run: &RunDescription) -> &str {
    match (&run.name, run.files.first()) {
        (Some(name), _) => name,
        // A file that was sent inside JSON has only the name of its field.
        (None, Some(file)) if run.submitted && file != UploadRole::Data.field() => file,
        (None, _) => &run.id,
    }
}

impl RunDetails {
    pub fn new(
        run: &RunDescription,
        findings: RunFindings,
        notes: &RunNotes,
        currency: Option<&str>,
        wording: Wording,
    ) -> Self {
        let in_words = |notices: &[Notice]| notices.iter().map(|notice| notice.words(wording)).collect::<Vec<_>>();
        let mut warnings = in_words(&findings.warnings);
        // The latest warning of a run that is going is its message too.
        warnings.retain(|warning| Some(warning) != run.progress.message.as_ref());

        let can_go_on = run.submitted && run.progress.status.has_ended();
        let is_unfinished = run.progress.status != RunState::Done;
        let may_need_money = run.progress.status == RunState::Incomplete && run.budget.is_some();
        let needs_money = may_need_money && notes.was_stopped_by_its_budget == Some(true);
        let has_another_trouble = notes.was_stopped_by_its_budget == Some(false);
        Self {
            warnings,
            failures: in_words(&findings.failures),
            budget: run.budget.map(|sum| money::in_words(sum, currency)),
            spent: findings.spent,
            at_risk: findings.at_risk,
            lacks_later_cases: findings.lacks_later_cases,
            can_be_resumed: can_go_on && !needs_money && (is_unfinished || findings.has_calls_to_retry),
            can_be_given_more: can_go_on && may_need_money && !has_another_trouble,
        }
    }
}
