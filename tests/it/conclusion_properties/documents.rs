//! Holds the JSON of the summaries, of `compare`, of `agree` and of `report` to what is expected.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::expected::best_model::{Best, Contest, Contestant};
use super::expected::counts::Counts;
use super::expected::judge::{Dimension, Trust};
use super::expected::leaderboard::{PlayedRun, leaderboards, scale};
use super::expected::{Expected, rounded};
use crate::support::json::{field, find, list, number, text};

/// An object may have further fields, and a missing one counts as null.
#[track_caller]
fn assert_holds(actual: &Value, expected: &Value) {
    assert!(holds(actual, expected), "expected {expected}\nin {actual}");
}

fn holds(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (Value::Object(_), Value::Object(fields)) => fields.iter().all(|(name, value)| holds(&actual[name], value)),
        (Value::Array(entries), Value::Array(wanted)) => {
            entries.len() == wanted.len() && entries.iter().zip(wanted).all(|(entry, value)| holds(entry, value))
        }
        (Value::Number(_), Value::Number(_)) => (number(actual) - number(expected)).abs() < 1e-9,
        _ => actual == expected,
    }
}

fn sorted<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let mut names: Vec<&str> = names.into_iter().collect();
    names.sort_unstable();
    names
}

pub fn texts(value: &Value) -> Vec<&str> {
    list(value).iter().map(text).collect()
}

#[track_caller]
pub fn conclusion<'a>(report: &'a Value, question: &str, task: &str, folders: &[&str]) -> &'a Value {
    let is_wanted = |own: &&Value| {
        own["question"] == question && own["task"] == task && sorted(texts(&own["runs"])) == sorted(folders.to_vec())
    };
    let Some(conclusion) = list(&report["conclusions"]).iter().find(is_wanted) else {
        panic!("no `{question}` for {task} in {folders:?}: {report}")
    };
    conclusion
}

pub fn check_summary(run: PlayedRun) {
    for board in leaderboards(&[run]) {
        for entry in &board.entries {
            let metric = entry.kind.main_metric();
            let counts = json!({"total": entry.items.len(), "scored": entry.scored(), "cases": entry.scored_cases()});
            assert_holds(entry.result, &json!({"main": metric, "counts": counts}));
            assert_holds(field(&entry.result["metrics"][metric], "value"), &json!(entry.figure()));
            let ranks = board.ranks(entry);
            let ranking = &entry.result["ranking"];
            let expected = json!([ranks.as_ref().map(|ranks| ranks.best), ranks.as_ref().map(|ranks| ranks.worst)]);
            assert_eq!(json!([ranking["best_rank"], ranking["rank"]]), expected, "{} {ranking}", entry.name);
        }
    }
}

/// The conclusions are held to our own paired test, and this holds that to `compare`'s.
pub fn check_comparison(comparison: &Value, contest: &Contest) {
    // `compare` saw only this leaderboard's runs, and so may call a model by its plain name.
    let is_named = |model: &Contestant, name: &Value| name == model.name || *name == model.entries[0].result["model"];
    let is_main = |pair: &&Value| pair["task"] == contest.task && pair["metric"] == contest.kind.main_metric();
    let pairs: Vec<&Value> = list(&comparison["pairs"]).iter().filter(is_main).collect();
    assert_eq!(pairs.len(), contest.pairs().len());
    for pair in pairs {
        let model = |side| contest.models.iter().find(|model| is_named(model, &pair[side])).unwrap();
        let (first, second) = (model("a"), model("b"));
        let difference = json!({"value": first.paired_difference(second)});
        assert_holds(pair, &json!({"difference": difference, "p_adjusted": contest.paired_p(first, second)}));
    }
}

pub fn check_report(report: &Value, expected: &Expected) {
    let questions: Vec<&str> = list(&report["conclusions"]).iter().map(|own| text(&own["question"])).collect();
    assert_eq!(questions, [vec!["best"; expected.contests.len()], vec!["judge"; expected.judges.len()]].concat());
    for contest in &expected.contests {
        check_best(conclusion(report, "best", contest.task, &contest.folders), contest);
    }
    for trust in &expected.judges {
        check_judge(conclusion(report, "judge", trust.board.task, &trust.board.folders()), trust);
    }
    check_counts(report, &expected.counts);
}

fn check_best(conclusion: &Value, contest: &Contest) {
    let best = contest.best();
    let contenders = sorted(best.contenders.iter().map(|model| model.name));
    assert_eq!(
        (text(&conclusion["answer"]), sorted(texts(&conclusion["models"]))),
        (best.answer, contenders),
        "{conclusion}"
    );

    let metric = if contest.is_suite() { "mean" } else { contest.kind.main_metric() };
    let [min, max] = scale(contest.kind);
    assert_holds(conclusion, &json!({"metric": metric, "scale": {"min": min, "max": max}, "lower_is_better": false}));
    assert_eq!(list(&conclusion["scores"]).len(), contest.models.len());
    for model in &contest.models {
        assert_holds(field(model.in_summary, "value"), &json!(model.figure()));
        let scores = json!({
            "value": model.figure(),
            "ci": model.in_summary["ci"],
            "scored": model.scored(),
            "total": model.total(),
            "not_given": model.not_given(),
            "could_be": model.could_be(),
        });
        assert_holds(find(&conclusion["scores"], "model", model.name), &scores);
    }
    if contest.is_suite() {
        let suite = json!({"tasks": contest.boards.len(), "shares_tasks": contest.shares_tasks()});
        assert_holds(&conclusion["suite"], &suite);
    }
    check_lead(conclusion, contest, &best);
    check_few_cases(&conclusion["few_cases"], contest);
}

fn check_lead(conclusion: &Value, contest: &Contest, best: &Best) {
    if best.answer != "lead" {
        return assert_holds(conclusion, &json!({"p_adjusted": null, "runner_up": null}));
    }
    let leader = best.contenders[0];
    assert_holds(&conclusion["p_adjusted"], &json!(contest.p_of_lead(leader)));
    if contest.is_suite() {
        return assert_holds(&conclusion["suite"]["tasks_led"], &json!(contest.tasks_led_by(leader)));
    }
    let difference = |other: &Contestant| leader.paired_difference(other).unwrap();
    let smallest = contest.others(leader).map(difference).fold(f64::INFINITY, f64::min);
    let runner_up = contest.others(leader).find(|other| conclusion["runner_up"]["model"] == other.name).unwrap();
    assert_eq!(rounded(difference(runner_up)), rounded(smallest), "{conclusion}");
    assert_holds(&conclusion["runner_up"]["difference"]["value"], &json!(smallest));
}

/// Where several tasks or models have as few cases, any of them may be named.
fn check_few_cases(few_cases: &Value, contest: &Contest) {
    let Some(fewest) = contest.fewest_cases() else { return assert_holds(few_cases, &Value::Null) };
    assert_eq!(few_cases["cases"], fewest);
    let task = contest.boards.iter().position(|board| few_cases["task"] == board.task).unwrap();
    let cases: BTreeMap<&str, usize> =
        contest.models.iter().map(|model| (model.name, model.entries[task].scored_cases())).collect();
    match few_cases["model"].as_str() {
        Some(model) => assert_eq!(cases[model], fewest, "{few_cases}"),
        None => assert!(cases.values().all(|own| *own == fewest), "{few_cases} of {cases:?}"),
    }
}

fn check_judge(conclusion: &Value, trust: &Trust) {
    let is_out_of_date = trust.studies.iter().any(|study| study.is_out_of_date());
    let judges = [trust.board.setup.judge];
    let fields = json!({"answer": trust.answer(), "judges": judges, "out_of_date": is_out_of_date});
    assert_holds(conclusion, &fields);
    let unrated_models = conclusion["unrated_models"].as_array().unwrap().iter().map(text);
    assert_eq!(sorted(unrated_models), sorted(trust.unrated_models()), "{conclusion}");
    assert_holds(conclusion, &json!({"audits": [], "judged_by_themselves": []}));

    assert_eq!(conclusion["flat_scores"].as_array().unwrap().len(), trust.flat_runs.len(), "{conclusion}");
    for flat in &trust.flat_runs {
        let counts = json!({"answers": flat.answers, "alike": flat.alike});
        assert_holds(find(&conclusion["flat_scores"], "run", flat.folder), &counts);
    }

    assert_eq!(conclusion["agreements"].as_array().unwrap().len(), trust.studies.len(), "{conclusion}");
    for study in &trust.studies {
        let agreement = find(&conclusion["agreements"], "study", study.folder);
        assert_eq!(agreement["out_of_date"].is_null(), !study.is_out_of_date(), "{agreement}");
        assert_holds(agreement, &json!({"answer": study.answer(), "unrated": study.unrated}));
        assert_eq!(list(&agreement["dimensions"]).len(), study.dimensions.len());
        for dimension in &study.dimensions {
            check_verdict(dimension);
            check_dimension(find(&agreement["dimensions"], "dimension", dimension.name), dimension);
        }
    }
}

fn check_dimension(stated: &Value, dimension: &Dimension) {
    let fitness = |purpose| json!({"fitness": dimension.fitness(purpose), "leans": dimension.leaning(purpose)});
    let fields = json!({
        "answers": dimension.answers,
        "raters": 1,
        "spearman": dimension.spearman(),
        "mean_error": dimension.mean_error,
        "is_offset": dimension.is_offset(),
        "single_answers": fitness("single_answers"),
        "rank_models": fitness("rank_models"),
    });
    assert_holds(stated, &fields);
}

/// "The verdict" in docs/agreement.md, for one rater and fewer than eight models.
fn check_verdict(dimension: &Dimension) {
    const THRESHOLD: f64 = 0.6;
    let result = dimension.result;
    let has_enough = dimension.answers >= 30 && dimension.cases >= 10;
    let spearman = dimension.spearman();
    let is_above = spearman["ci"][0].as_f64().is_some_and(|lower_end| lower_end > THRESHOLD);
    let is_below = spearman["ci"][1].as_f64().is_some_and(|upper_end| upper_end <= THRESHOLD);
    let looks_unfit = dimension.is_offset() || dimension.only_ratings_vary;
    match dimension.fitness("single_answers") {
        "yes" => assert!(has_enough && is_above && !dimension.is_offset(), "{result}"),
        "no" => assert!(has_enough && (is_below || looks_unfit), "{result}"),
        _ => {
            assert!(!has_enough || !(is_below || (is_above && !dimension.is_offset())), "{result}");
            let side = spearman["value"].as_f64().map(|value| if value > THRESHOLD { "yes" } else { "no" });
            let leaning = if looks_unfit { Some("no") } else { side };
            assert_eq!(dimension.leaning("single_answers"), leaning, "{result}");
        }
    }
    if dimension.fitness("rank_models") == "yes" {
        let pairs = &result["system"]["pairs"];
        let are_told_apart = 2.0 * number(&pairs["clear"]) >= number(&pairs["total"]);
        assert!(has_enough && are_told_apart && pairs["clear_agreeing"] == pairs["clear"], "{result}");
    }
}

fn check_counts(report: &Value, counts: &Counts) {
    let (unscored, safety, all) = (&report["unscored"], &report["safety"], &counts.all);
    assert_holds(unscored, &json!({"count": all.unscored, "total": all.total, "unreadable": all.unreadable}));
    assert_holds(unscored, &json!({"cut_off": all.cut_off, "unjudged": 0, "official_differs": 0}));
    assert_eq!(unscored["by_status"], json!(counts.by_status));
    let fields = json!({
        "answer": counts.safety(),
        "total": all.under_key_points,
        "checked": all.checked_for_harm,
        "not_looked_at": all.total - all.under_key_points,
        "harmful": all.harmful,
        "unproven": all.unproven,
        "flagged_by_raters": 0,
    });
    assert_holds(safety, &fields);
    assert_eq!(list(&unscored["by_model"]).len(), counts.by_model.len(), "{unscored}");
    for (model, own) in &counts.by_model {
        let lacking = json!({"count": own.unscored, "total": own.total});
        assert_holds(find(&unscored["by_model"], "model", *model), &lacking);
        if own.checked_for_harm > 0 {
            let harms = json!({"harmful": own.harmful, "checked": own.checked_for_harm});
            assert_holds(find(&safety["by_model"], "model", *model), &harms);
        }
    }
}
