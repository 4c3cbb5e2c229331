//! The agreement so far over all the runs that a study has drawn from.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::agree::{self, JudgedRun};
use crate::analysis::agreement::SavedAgreement;
use crate::domain::notice::{Notice, Result, kinds};
use crate::rating::linked_runs;
use crate::rating::study::Study;
use crate::store::folder::{RunFolder, StoredRun};

#[derive(Default)]
pub struct StudyAgreement {
    /// There is one for each protocol that has a rated answer, the latest first.
    pub by_protocol: Vec<AgreementOfRuns>,
    /// What could not be read.
    pub damage: Vec<Notice>,
}

pub struct AgreementOfRuns {
    /// The runs whose verdicts were checked, the latest first.
    pub runs: Vec<RunFolder>,
    pub saved: SavedAgreement,
}

/// `home` holds the study.
pub fn of(home: &RunFolder, study: &Study) -> Result<StudyAgreement> {
    let mut agreement = StudyAgreement { by_protocol: Vec::new(), damage: linked_runs::damage(home) };
    let mut by_protocol: IndexMap<String, Vec<(RunFolder, StoredRun)>> = IndexMap::new();
    let mut seen = FxHashSet::default();
    for draw in study.draws.iter().rev().filter(|draw| seen.insert(&draw.run)) {
        let folder = draw.run.as_ref().map_or_else(|| home.clone(), |path| RunFolder::new(home.path.join(path)));
        let stored = match folder.read() {
            Ok(stored) => stored,
            Err(refusal) if draw.run.is_none() => return Err(refusal),
            Err(_) => {
                agreement.damage.push(StudyAgreementWarning::RunIsGone { run: folder.name() }.into());
                continue;
            }
        };
        agreement.damage.extend(stored.damage.iter().cloned());
        by_protocol.entry(stored.plan.manifest.protocol(0)).or_default().push((folder, stored));
    }

    for runs in by_protocol.values() {
        let judged = each_model_once(runs);
        if let Some(saved) = agree::of_studies_in(&judged)? {
            let with_answers = runs.iter().zip(&judged).filter(|(_, run)| !run.items.is_empty());
            let runs = with_answers.map(|((folder, _), _)| folder.clone()).collect();
            agreement.by_protocol.push(AgreementOfRuns { runs, saved });
        }
    }
    Ok(agreement)
}

/// A model's answers are taken from the first of the runs that has it.
fn each_model_once(runs: &[(RunFolder, StoredRun)]) -> Vec<JudgedRun<'_>> {
    let mut models: FxHashSet<&str> = FxHashSet::default();
    let mut judged = Vec::new();
    for (folder, stored) in runs {
        let mut run = JudgedRun::new(folder.clone(), stored);
        run.items.retain(|item| !models.contains(item.job.model));
        models.extend(stored.plan.manifest.candidates.iter().map(String::as_str));
        judged.push(run);
    }
    judged
}

kinds! {
    enum StudyAgreementWarning {
        RunIsGone { run: String } => {
            en: "The run {run}, from which this study has answers, cannot be read, so its verdicts are not checked.",
            zh: "此评分任务从评测 {run} 中抽取过回答，但该评测现在无法读取，因此没有核对它的评审结果。",
        }
    }
}
