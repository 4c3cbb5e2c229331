//! The paragraphs that say how a run was made and analysed.

use indexmap::IndexSet;

use crate::analysis::score::Scored;
use crate::domain::manifest::{History, Judging, Jury, Manifest};
use crate::domain::rubric::RubricKind;
use crate::output::report::figures;
use crate::output::strings::Strings;

const MOST_MODELS_NAMED: usize = 30;
const MOST_TASKS_NAMED: usize = 30;
const MOST_JUDGES_NAMED: usize = 10;

pub fn paragraphs(run: &Scored, strings: &Strings) -> Vec<String> {
    let manifest = &run.plan.manifest;
    let mut sentences = vec![design(run, strings)];
    if let Some(judging) = &manifest.judging {
        sentences.push(who_judged(manifest, judging, strings));
    }
    sentences.extend(how_it_asked(run, strings));
    if let Some(judging) = &manifest.judging {
        sentences.extend(how_it_judged(manifest, judging, strings));
    }
    if manifest.tasks[0].task.is_keyed() {
        sentences.push(strings.owned("method_keyed"));
    }
    sentences.extend(calls_in_batches(run, strings));
    vec![strings.sentences(sentences), strings.fill("method_statistics", &[("seed", &manifest.seed)])]
}

fn calls_in_batches(run: &Scored, strings: &Strings) -> Option<String> {
    let records = run.records.all();
    let batched = records.iter().filter(|record| record.batch.is_some()).count();
    if batched == 0 {
        return None;
    }
    let (all, batched) = (figures::count(records.len()), figures::count(batched));
    Some(strings.fill("method_batch", &[("all", &all), ("batched", &batched)]))
}

fn design(run: &Scored, strings: &Strings) -> String {
    let manifest = &run.plan.manifest;
    let key = if manifest.is_an_audit() {
        "method_audit"
    } else if manifest.kind.has_supplied_answers() {
        "method_supplied"
    } else {
        "method_asked"
    };
    strings.fill(
        key,
        &[
            ("models", &strings.list(&manifest.candidates, MOST_MODELS_NAMED)),
            ("cases", &figures::count(case_count(run))),
            (
                "tasks",
                &strings
                    .list(manifest.tasks.iter().map(|planned| manifest.title_of(&planned.task.name)), MOST_TASKS_NAMED),
            ),
            ("version", &manifest.tool_version),
        ],
    )
}

/// Logged dialogues of several models share an id, and are one case.
fn case_count(run: &Scored) -> usize {
    let items_without_a_key = run.items.iter().filter(|item| item.job.case.key.is_none());
    let cases: IndexSet<usize> = items_without_a_key.map(|item| item.case).collect();
    if cases.is_empty() { run.plan.cases.len() } else { cases.len() }
}

fn who_judged(manifest: &Manifest, judging: &Judging, strings: &Strings) -> String {
    let judges = strings.list(judging.judges.iter().map(|judge| strings.judge(judge)), MOST_JUDGES_NAMED);
    strings.fill(
        "method_judged",
        &[("judges", &judges), ("rubric", &judging.rubric.name), ("protocol", &manifest.protocol(0))],
    )
}

fn how_it_asked(run: &Scored, strings: &Strings) -> Vec<String> {
    let manifest = &run.plan.manifest;
    let asking = manifest.asking;
    let mut sentences = Vec::new();
    if run.plan.cases.iter().any(|case| case.turns.len() > 1) {
        sentences.push(strings.owned(match manifest.history {
            History::Own => "method_history_own",
            History::Reference => "method_history_reference",
        }));
    }
    if let Some(consulting) = &manifest.consulting {
        let (patient, examiner) = (&consulting.patient, &consulting.examiner);
        sentences.push(strings.fill(
            "method_consultation",
            &[("turns", &consulting.max_turns), ("patient", patient), ("examiner", examiner)],
        ));
    }
    if run.plan.cases.iter().any(|case| case.is_whole) {
        sentences.push(strings.owned("method_whole_dialogues"));
    }
    if manifest.repeats > 1 {
        sentences.push(strings.fill("method_repeats", &[("count", &manifest.repeats)]));
    }
    if asking.cot {
        sentences.push(strings.owned("method_cot"));
    }
    if asking.explain {
        sentences.push(strings.owned("method_explain"));
    }
    if asking.shots > 0 {
        sentences.push(strings.fill("method_shots", &[("count", &asking.shots)]));
    }
    if asking.votes > 1 {
        sentences.push(strings.fill("method_votes", &[("count", &asking.votes)]));
    }
    if asking.shuffles > 0 {
        sentences.push(strings.fill("method_shuffles", &[("count", &asking.shuffles)]));
    }
    sentences
}

fn how_it_judged(manifest: &Manifest, judging: &Judging, strings: &Strings) -> Vec<String> {
    let options = judging.options;
    let mut sentences = Vec::new();
    match judging.rubric.kind {
        RubricKind::Dimensions => {}
        RubricKind::Criteria => sentences.push(strings.owned("method_criteria")),
        RubricKind::KeyPoints => sentences.push(strings.owned("method_key_points")),
        RubricKind::Faithfulness => sentences.push(strings.owned("method_faithfulness")),
        RubricKind::Safety => sentences.push(strings.owned("method_safety")),
    }
    // An audit sets its judges side by side, and one judge's flag is never averaged away.
    let combines_verdicts = judging.rubric.kind != RubricKind::Safety;
    if judging.judges.len() > 1 && combines_verdicts && !manifest.is_an_audit() {
        sentences.push(strings.owned(match options.jury {
            Jury::Mean => "method_jury_mean",
            Jury::Median => "method_jury_median",
        }));
    }
    if options.samples > 1 && combines_verdicts {
        sentences.push(strings.fill("method_samples", &[("count", &options.samples)]));
    }
    if judging.tuning.is_some() {
        sentences.push(strings.owned("method_profile"));
    }
    if let Some(examples) = judging.examples() {
        sentences.push(strings.fill("method_rated_examples", &[("count", &examples.shots)]));
    }
    if options.by_probability {
        sentences.push(strings.owned("method_by_probability"));
    }
    if manifest.safety.is_some() {
        sentences.extend(["method_added_safety", "method_safety"].map(|key| strings.owned(key)));
    }
    sentences
}
