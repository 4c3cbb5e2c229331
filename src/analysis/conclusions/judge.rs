//! Whether a judge can be trusted, by its agreement with people and by its audits.

use indexmap::IndexSet;
use serde::Serialize;

use super::agreement_check::{AgreementCheck, JudgeAnswer, check_of_the_jury};
use super::audit_check::AuditCheck;
use super::citation::Citation;
use super::leaderboard::Leaderboard;
use super::out_of_date::{self, OutOfDate};
use crate::analysis::agreement::SavedAgreement;
use crate::analysis::compare::Entrant;
use crate::analysis::score::{FlatScores, Scored};
use crate::domain::rubric::Rubric;

#[derive(Debug, Serialize)]
pub struct JudgeTrust {
    /// This is `None` for a study that is reported without a run.
    pub task: Option<String>,
    /// What people know the task of its leaderboard by, if it has one.
    #[serde(skip)]
    pub title: Option<String>,
    pub answer: JudgeAnswer,
    pub judges: Vec<String>,
    /// The runs whose leaderboard rests on these judges.
    pub runs: Vec<String>,
    /// Whether a stored agreement no longer describes its run.
    pub out_of_date: bool,
    pub agreements: Vec<AgreementCheck>,
    /// Where some agreement counts, the leaderboard's models of which none that counts has a rated answer.
    pub unrated_models: Vec<String>,
    /// Checks of the same protocol in other runs, which do not change `answer`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cited: Vec<Citation>,
    pub audits: Vec<AuditCheck>,
    pub flat_scores: Vec<FlatInRun>,
    pub judged_by_themselves: Vec<String>,
    /// It has the dimensions' names in each language.
    #[serde(skip)]
    pub rubric: Option<Rubric>,
}

/// Flat scores are found in one run, and say nothing of the leaderboard's other runs.
#[derive(Debug, Serialize)]
pub struct FlatInRun {
    pub run: String,
    #[serde(flatten)]
    pub scores: FlatScores,
}

/// Gives one for each judged leaderboard, and then one for each audited judge that none of those has. Without a
/// leaderboard, each judge of a study has one too.
pub fn all_of(boards: &[Leaderboard], audit_boards: &[Leaderboard], studies: &[SavedAgreement]) -> Vec<JudgeTrust> {
    let mut audits = Vec::new();
    let mut of_other_judges = Vec::new();
    for audit_board in audit_boards {
        for audit in AuditCheck::all_of(audit_board) {
            if boards.iter().any(|board| audit.speaks_for(board)) {
                audits.push(audit);
            } else {
                let task = Some(audit_board.task.name.clone());
                of_other_judges.push(JudgeTrust::new(task, vec![audit.judge.clone()], Vec::new(), vec![audit]));
            }
        }
    }

    let judged = boards.iter().filter(|board| board.rubric().is_some());
    let mut all: Vec<JudgeTrust> = judged.map(|board| of_leaderboard(board, studies, &audits)).collect();
    all.append(&mut of_other_judges);
    if boards.is_empty() {
        for study in studies {
            for judge in study.judges() {
                let checks = Vec::from_iter(AgreementCheck::new(&study.name, &study.agreement, judge, None));
                all.push(JudgeTrust::new(None, vec![judge.to_owned()], checks, Vec::new()));
            }
        }
    }
    all
}

fn of_leaderboard(board: &Leaderboard, studies: &[SavedAgreement], audits: &[AuditCheck]) -> JudgeTrust {
    let runs = board.runs();
    let mut agreements = Vec::new();
    let mut unrated: Vec<&Entrant> = board.entrants.iter().collect();
    let mut has_a_leftover = false;
    for study in studies {
        if let Some(run) = board.run_checked_by(study) {
            let Some(check) = check_of_the_jury(study, run) else { continue };
            if check.counts() {
                // A model of the same name in another run gave other answers.
                let is_checked = |other: &Scored| other.name == run.name || out_of_date::rests_on(study, other);
                unrated.retain(|entrant| !(check.has_rated(&entrant.result.model) && is_checked(entrant.run)));
            }
            agreements.push(check);
        } else if let Some(run) = runs.iter().find(|run| run.name == study.name) {
            has_a_leftover |= OutOfDate::of(study, run) == Some(OutOfDate::OtherProtocol);
        }
    }
    let own_audits = audits.iter().filter(|audit| audit.speaks_for(board)).cloned().collect();

    let mut trust = JudgeTrust::new(Some(board.task.name.clone()), board.judges().to_vec(), agreements, own_audits);
    trust.title = Some(board.task_title().to_owned());
    if trust.agreements.iter().any(AgreementCheck::counts) {
        trust.unrated_models = unrated.iter().map(|entrant| entrant.label.clone()).collect();
    }
    if trust.answer == JudgeAnswer::Yes && !trust.unrated_models.is_empty() {
        trust.answer = JudgeAnswer::Partly;
    }
    trust.runs = board.run_names();
    trust.out_of_date |= has_a_leftover;
    trust.rubric = board.rubric().cloned();
    // Every model of a run has the same flat scores.
    let mut seen_runs = IndexSet::new();
    for entrant in &board.entrants {
        if seen_runs.insert(entrant.run.name) {
            for scores in &entrant.result.flat_scores {
                trust.flat_scores.push(FlatInRun { run: entrant.run.name.to_owned(), scores: scores.clone() });
            }
        }
    }
    let their_own_judges: IndexSet<&String> =
        runs.iter().flat_map(|run| run.plan.manifest.judged_by_themselves()).collect();
    trust.judged_by_themselves = their_own_judges.into_iter().cloned().collect();
    trust
}

impl JudgeTrust {
    pub fn is_flat_in_every_run(&self) -> bool {
        !self.runs.is_empty() && self.runs.iter().all(|run| self.flat_scores.iter().any(|flat| flat.run == *run))
    }

    fn new(
        task: Option<String>,
        judges: Vec<String>,
        agreements: Vec<AgreementCheck>,
        audits: Vec<AuditCheck>,
    ) -> Self {
        let is_disqualified = audits.iter().any(AuditCheck::disqualifies);
        Self {
            task,
            title: None,
            answer: if is_disqualified { JudgeAnswer::No } else { answer_of_all(&agreements) },
            judges,
            runs: Vec::new(),
            out_of_date: agreements.iter().any(|check| check.out_of_date.is_some()),
            agreements,
            unrated_models: Vec::new(),
            cited: Vec::new(),
            audits,
            flat_scores: Vec::new(),
            judged_by_themselves: Vec::new(),
            rubric: None,
        }
    }
}

/// A study with too few ratings yields to one that has enough. Studies that contradict each other give "partly".
fn answer_of_all(agreements: &[AgreementCheck]) -> JudgeAnswer {
    let mut combined = JudgeAnswer::Unchecked;
    for check in agreements.iter().filter(|check| check.counts()) {
        combined = match (combined, check.answer) {
            (JudgeAnswer::Unchecked | JudgeAnswer::TooFew, answer) | (answer, JudgeAnswer::TooFew) => answer,
            (earlier, answer) if earlier == answer => answer,
            _ => JudgeAnswer::Partly,
        };
    }
    combined
}
