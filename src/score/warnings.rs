//! What a reader of a summary must bear in mind.

use super::{FEW_CASES, ModelResult, usage};
use crate::manifest::{LEXICAL, Manifest, Plan};
use crate::names::first_few;
use crate::record::{Reason, Records};

pub fn about(plan: &Plan, records: &Records, results: &[ModelResult]) -> Vec<String> {
    let mut warnings = about_the_judges(&plan.manifest);
    if let Some(fewest) =
        results.iter().map(|result| result.counts.cases).filter(|cases| (1..FEW_CASES).contains(cases)).min()
    {
        warnings.push(format!("As few as {fewest} cases are scored; below {FEW_CASES} cases the intervals are rough."));
    }
    let is_whole = |it: &ModelResult| it.counts.scored == it.counts.total;
    if results.iter().all(is_whole)
        && results.iter().any(|it| it.ranking.as_ref().is_none_or(|rank| rank.common.scored < it.counts.total))
    {
        warnings.push("The models were not given the same cases, so their means are not comparable.".to_owned());
    }
    let flawed: Vec<&str> = plan
        .cases
        .iter()
        .filter(|case| case.key.as_ref().is_some_and(|key| key.flaw.is_some()))
        .map(|case| &*case.id)
        .collect();
    if !flawed.is_empty() {
        warnings.push(format!(
            "{} cases have an unusable key and are left out as bad_item: {}.",
            flawed.len(),
            first_few(&flawed, 30)
        ));
    }
    if results.iter().any(|result| result.counts.unscored.contains_key(&Reason::NoKey)) {
        warnings.push(
            "The data has no answers, so there are no scores. Give a key with --key, or send in the submission."
                .to_owned(),
        );
    }
    for ModelResult { task, model, counts, ranking, .. } in results {
        let who = if plan.manifest.tasks.len() > 1 { format!("{model} on {task}") } else { model.clone() };
        if counts.cut_off > 0 {
            warnings
                .push(format!("{who}: {} answers hit the token limit and were graded as they stand.", counts.cut_off));
        }
        if let Some(ranking) = ranking.as_ref().filter(|ranking| ranking.best_rank != ranking.rank) {
            warnings.push(format!(
                "{who} ranks from {} to {}, depending on the items that are unscored.",
                ranking.best_rank, ranking.rank
            ));
        }
    }
    for (model, calls) in usage::shortened_prompts(records) {
        warnings.push(format!(
            "{model} reported far fewer prompt tokens than were sent in {calls} calls. Its server may be cutting long \
             prompts; check its context size."
        ));
    }
    warnings
}

fn about_the_judges(manifest: &Manifest) -> Vec<String> {
    let mut warnings = Vec::new();
    if manifest.example {
        warnings
            .push("The cases and answers are model-written examples, not the results of any real model.".to_owned());
    }
    let judges = manifest.judging.as_ref().map_or(&[][..], |judging| &judging.judges);
    if judges.iter().any(|judge| judge == LEXICAL) {
        warnings.push(
            "The lexical judge is a weak baseline: it counts shared words and understands no medicine.".to_owned(),
        );
    }
    warnings.extend(
        manifest
            .judged_by_themselves()
            .map(|model| format!("{model} is judged by itself, and models tend to favour their own answers.")),
    );
    warnings
}
