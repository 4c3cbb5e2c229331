//! What a reader of a summary must bear in mind.

use indexmap::IndexSet;

use super::{FEW_CASES, ModelResult, usage};
use crate::domain::manifest::{LEXICAL, Manifest};
use crate::domain::plan::Plan;
use crate::domain::record::{Reason, Records};
use crate::domain::task::Layout;
use crate::text::excerpt::excerpt;
use crate::text::names::first_few;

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
    for result @ ModelResult { task, model, counts, ranking, jury, .. } in results {
        let who = if plan.manifest.tasks.len() > 1 { format!("{model} on {task}") } else { model.clone() };
        warnings.extend(about_the_form(&plan.manifest, result).map(|fault| format!("{who}: {fault}")));
        if counts.cut_off > 0 {
            warnings
                .push(format!("{who}: {} answers hit the token limit and were graded as they stand.", counts.cut_off));
        }
        if counts.invented_quotations > 0 {
            let (all, harms) = (counts.invented_quotations, counts.unproven_harms);
            warnings.push(format!(
                "{who}: {all} findings ({harms} of harm) quote words that are not in the answer, and count for nothing."
            ));
        }
        if counts.without_probabilities > 0 {
            warnings.push(format!(
                "{who}: {} verdicts came without probabilities, and count as stated.",
                counts.without_probabilities
            ));
        }
        for (judge, member) in jury.iter().flat_map(|jury| &jury.judges).filter(|(_, member)| member.failed > 0) {
            warnings.push(format!(
                "{who}: {judge} gave no verdict on {} answers, so the jury has no score for them.",
                member.failed
            ));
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

/// A low score that comes from the answers' form says nothing of the model's knowledge.
fn about_the_form(manifest: &Manifest, result: &ModelResult) -> impl Iterator<Item = String> {
    let rate = result.metrics.get("no_answer_rate").and_then(|rate| rate.estimate.value);
    let unreadable = rate.filter(|rate| *rate > 0.5).map(|rate| {
        format!(
            "no answer could be read from {:.0}% of the replies, and those count as wrong. Look at `answer` in \
             items.jsonl: the column or the format may not be the task's.",
            rate * 100.0
        )
    });
    let task = manifest.tasks.iter().map(|plan| &plan.task).find(|task| task.name == result.task);
    let foreign = task.zip(result.confusion.as_ref()).and_then(|(task, confusion)| {
        let is_known = |label: &String| {
            label.is_empty()
                || task.layout == Layout::Promptcblue
                || task.labels.contains_key(label)
                || task.other_label.as_ref() == Some(label)
        };
        let foreign = || confusion.values().flatten().filter(|(label, _)| !is_known(label));
        let labels: IndexSet<String> = foreign().map(|(label, _)| excerpt(label, 20)).collect();
        (!labels.is_empty()).then(|| {
            format!(
                "{} predictions count as wrong because their labels ({}) are not among the task's ({}).",
                foreign().map(|(_, count)| count).sum::<usize>(),
                first_few(&Vec::from_iter(labels), 5),
                first_few(&Vec::from_iter(task.labels.keys()), 5)
            )
        })
    });
    unreadable.into_iter().chain(foreign)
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
