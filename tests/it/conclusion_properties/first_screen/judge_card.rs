//! "Can the judge be trusted?"

use std::collections::BTreeSet;

use indexmap::IndexMap;
use serde_json::Value;

use super::truths::Truths;
use super::words::{Unit, Words};
use super::{Card, Part};
use crate::conclusion_properties::documents::{conclusion, texts};
use crate::conclusion_properties::expected::Expected;
use crate::conclusion_properties::expected::judge::{Dimension, Study, Trust};

const PURPOSES: [&str; 2] = ["single_answers", "rank_models"];

pub fn card(expected: &Expected, report: &Value, words: &Words) -> Card {
    let mut body = Truths::default();
    let Some(first) = expected.judges.first() else {
        body.require(words.get("judge_none"));
        return Card { headline: words.get("trust_no_judge"), body };
    };
    // What is true of every leaderboard is said once.
    if expected.judges.iter().all(|trust| card_of_one(trust, report, words) == card_of_one(first, report, words)) {
        return card_of_one(first, report, words);
    }
    for trust in &expected.judges {
        let task = trust.board.task;
        let runs = texts(&conclusion(report, "judge", task, &trust.board.folders())["runs"]);
        Part { names: vec![words.task_in_runs(task, &runs)], card: card_of_one(trust, report, words) }
            .add_to(&mut body, words);
    }
    let are_alike = expected.judges.iter().all(|trust| headline(trust) == headline(first));
    Card { headline: words.get(if are_alike { headline(first) } else { "trust_by_task" }), body }
}

fn card_of_one(trust: &Trust, report: &Value, words: &Words) -> Card {
    let judge = trust.board.setup.judge;
    let mut body = Truths::default();
    if trust.studies.is_empty() {
        body.require(words.fill("judge_unchecked", &[("judge", &judge)]));
    }
    if !trust.unrated_models().is_empty() {
        // The JSON has been checked already, and gives the order of the names.
        let models = texts(&conclusion(report, "judge", trust.board.task, &trust.board.folders())["unrated_models"]);
        body.require(words.fill("judge_unrated_models", &[("models", &words.list(models))]));
    }
    for folder in trust.board.folders() {
        let mut of_run = Truths::default();
        for flat in trust.flat_runs.iter().filter(|flat| flat.folder == folder) {
            of_run.require(
                words.fill("judge_flat", &[("judge", &judge), ("alike", &flat.alike), ("answers", &flat.answers)]),
            );
        }
        for study in trust.studies.iter().filter(|study| study.folder == folder) {
            of_run.include(of_study(study, judge, words));
        }
        // The counts are one run's, and must not pass for those of all the runs.
        if trust.board.runs.len() == 1 {
            body.include(of_run);
        } else if of_run != Truths::default() {
            body.include_under(vec![words.label(folder)], of_run);
        }
    }
    Card { headline: words.get(headline(trust)), body }
}

/// The headline says more than the answer only if that holds for every agreement that counts.
fn headline(trust: &Trust) -> &'static str {
    let every_study = |holds: &dyn Fn(&Study) -> bool| trust.current_studies().all(holds);
    match trust.answer() {
        "yes" if trust.current_studies().any(ranks_models) => "trust_single_answers",
        "yes" => "trust_only_single_answers",
        "no" => "trust_neither",
        "partly" if trust.unrated_models().is_empty() && every_study(&is_for_ranking_only) => "trust_rank_models",
        "partly" => "trust_partly",
        "too_few" if every_study(&|study| leans_to(study, "yes")) => "trust_leans_yes",
        "too_few" if every_study(&|study| leans_to(study, "no")) => "trust_leans_no",
        "too_few" => "trust_too_few_ratings",
        _ if trust.flat_runs.len() == trust.board.runs.len() => "trust_flat",
        _ if trust.studies.is_empty() => "trust_unchecked",
        _ => "trust_out_of_date",
    }
}

fn ranks_models(study: &Study) -> bool {
    study.dimensions.iter().all(|own| own.fitness("rank_models") == "yes")
}

fn is_for_ranking_only(study: &Study) -> bool {
    let only_ranks = |own: &Dimension| own.fitness("rank_models") == "yes" && own.fitness("single_answers") != "yes";
    study.unrated.is_empty() && study.dimensions.iter().all(only_ranks)
}

fn leans_to(study: &Study, side: &str) -> bool {
    let leanings = study.dimensions.iter().flat_map(|own| PURPOSES.map(|purpose| own.leaning(purpose)));
    leanings.flatten().collect::<BTreeSet<&str>>() == BTreeSet::from([side])
}

/// None of the figures of a study that is out of date may be shown.
fn of_study(study: &Study, judge: &str, words: &Words) -> Truths {
    let mut truths = Truths::default();
    if study.is_out_of_date() {
        truths.require(words.fill("stale_counts", &[("then", &study.scores_then), ("now", &study.scores_now)]));
        return truths;
    }
    let answers = study.dimensions[0].answers;
    truths.require(words.fill("judge_rated", &[("judge", &judge), ("answers", &answers), ("raters", &1)]));
    truths.require(words.fill("judge_can_rank", &[("findings", &findings(study, "rank_models", words))]));
    truths.require(words.fill("judge_can_grade", &[("findings", &findings(study, "single_answers", words))]));

    let mut offsets = Vec::new();
    for dimension in &study.dimensions {
        let metric = words.dimension(dimension.name);
        if let Some(value) = dimension.spearman()["value"].as_f64() {
            let figure = words.with_interval(Unit::Points.figure(Some(value)), dimension.spearman(), Unit::Points);
            truths.allow(words.fill("judge_correlation", &[("metric", &metric), ("figure", &figure)]));
        }
        if dimension.is_offset() {
            offsets.push(format!("{metric} {}", Unit::Points.signed(dimension.mean_error)));
        }
    }
    if !offsets.is_empty() {
        truths.require(words.fill("judge_offsets", &[("offsets", &words.list(offsets))]));
    }
    if !study.unrated.is_empty() {
        let metrics = words.list(study.unrated.iter().map(|name| words.dimension(name)));
        truths.require(words.fill("judge_unrated_in", &[("metrics", &metrics)]));
    }
    truths
}

/// A finding stands without its dimensions only if it holds for the whole rubric.
fn findings(study: &Study, purpose: &str, words: &Words) -> String {
    let mut dimensions_by_finding: IndexMap<String, Vec<String>> = IndexMap::new();
    for dimension in &study.dimensions {
        let key = match dimension.leaning(purpose) {
            Some(side) => format!("finding_leans_{side}"),
            None => format!("finding_{}", dimension.fitness(purpose)),
        };
        dimensions_by_finding.entry(words.get(&key)).or_default().push(words.dimension(dimension.name));
    }
    let is_for_all = dimensions_by_finding.len() == 1 && study.unrated.is_empty();
    let mut findings = Vec::new();
    for (finding, dimensions) in dimensions_by_finding {
        let metrics = words.list(dimensions);
        findings.push(if is_for_all {
            finding
        } else {
            words.fill("finding_in", &[("finding", &finding), ("metrics", &metrics)])
        });
    }
    findings.join(&words.get("finding_joiner"))
}
