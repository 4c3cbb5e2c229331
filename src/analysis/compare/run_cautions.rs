//! What to bear in mind about the runs that are compared, or held to gates.

use indexmap::IndexSet;

use super::baseline::Baseline;
use super::entrant::Entrant;
use super::gating::in_run;
use super::partial_suites::missing_tasks;
use crate::analysis::reuse;
use crate::analysis::score::{Scored, warning_of_unchecked_marks};
use crate::domain::notice::Notice;

pub fn run_cautions(runs: &[Scored], entrants: &[Entrant], baseline: Option<&Baseline>) -> Vec<Notice> {
    let is_the_baseline = |entrant: &Entrant| baseline.is_some_and(|baseline| baseline.is(entrant));
    let held: Vec<&Entrant> = entrants.iter().filter(|entrant| !is_the_baseline(entrant)).collect();
    [cached_answers(&held), flat_judges(runs), partial_suites(entrants), unchecked_marks(runs)].concat()
}

/// New weights under an old name would seem equal to the old ones.
fn cached_answers(entrants: &[&Entrant]) -> Vec<Notice> {
    let mut seen = IndexSet::new();
    let mut warnings = Vec::new();
    for Entrant { run, result, .. } in entrants {
        if seen.insert((run.name, &result.model))
            && let Some(warning) = reuse::of_candidate(&run.plan.manifest, run.records, &result.model)
        {
            warnings.push(in_run(run.name, warning));
        }
    }
    warnings
}

fn flat_judges(runs: &[Scored]) -> Vec<Notice> {
    let mut warnings = Vec::new();
    for run in runs {
        for of_task in run.summary.results.chunk_by(|one, next| one.task == next.task) {
            let result = &of_task[0];
            warnings.extend(result.flat_scores.iter().map(|flat| in_run(run.name, flat.warning(&result.task))));
        }
    }
    warnings
}

fn partial_suites(entrants: &[Entrant]) -> Vec<Notice> {
    let entrants: Vec<&Entrant> = entrants.iter().collect();
    missing_tasks(&entrants).into_iter().map(|(run, missing)| in_run(run, missing.warning())).collect()
}

fn unchecked_marks(runs: &[Scored]) -> Vec<Notice> {
    runs.iter().filter_map(|run| Some(in_run(run.name, warning_of_unchecked_marks(run.plan)?))).collect()
}
