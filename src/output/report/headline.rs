//! The first screen: which model is best, whether the judge can be trusted, and what was not scored.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use serde::Serialize;

use super::audit::Audited;
use super::board::Board;
use super::unit::{self, Unit};
use super::{Subject, safety, trust};
use crate::analysis::compare::Entrant;
use crate::analysis::score::{FEW_CASES, ModelResult, Scored};
use crate::domain::manifest::LEXICAL;
use crate::domain::record::Reason;
use crate::output::strings::Strings;
use crate::stats::{Estimate, settle};

#[derive(Serialize)]
pub struct Answer {
    question: String,
    /// A few words, which the sentences then back up.
    short: String,
    sentences: Vec<String>,
    /// Whether the reader has to be careful. There is no mark for "good": that is the reader's call.
    is_a_caution: bool,
}

impl Answer {
    pub fn new(question: &str, short: String, sentences: Vec<String>, is_a_caution: bool) -> Self {
        Self { question: question.to_owned(), short, sentences, is_a_caution }
    }
}

pub fn subtitle(runs: &[Scored], boards: &[Board], t: &Strings) -> String {
    if runs.is_empty() {
        return t.get("agreement_only").to_owned();
    }
    let name =
        |board: &Board| board.task.suite().filter(|_| board.is_in_a_suite()).unwrap_or(&board.task.name).to_owned();
    let tasks: IndexSet<String> = boards.iter().map(name).collect();
    let models: IndexSet<&str> = results(runs).map(|result| &*result.model).collect();
    let period = unit::period(runs.iter().flat_map(|run| &run.plan.manifest.starts).map(|start| start.at));
    t.fill(
        if models.is_empty() { "subtitle_of_audit" } else { "subtitle" },
        &[("tasks", &t.list(tasks, 4)), ("models", &models.len()), ("period", &period)],
    )
}

pub fn banners(subject: &Subject, t: &Strings) -> Vec<String> {
    let banners = [
        ("banner_example", subject.runs.iter().any(|run| run.plan.manifest.example)),
        (
            "banner_unfinished",
            subject
                .runs
                .iter()
                .flat_map(|run| &run.summary.results)
                .any(|it| it.counts.unscored.contains_key(&Reason::NotRun)),
        ),
    ];
    t.those(banners).collect()
}

pub fn answers(subject: &Subject, boards: &[Board], audits: &[Audited], t: &Strings) -> Vec<Answer> {
    if boards.is_empty() {
        return vec![judge(subject, boards, audits, t)];
    }
    vec![
        best(subject.runs, boards, t),
        judge(subject, boards, audits, t),
        unscored(subject.runs, boards, t),
        safety::answer(subject, boards, t),
    ]
}

/// An audit's answers are no model's.
fn of_models<'a>(runs: &'a [Scored<'a>]) -> impl Iterator<Item = &'a Scored<'a>> + Clone {
    runs.iter().filter(|run| !run.plan.manifest.is_an_audit())
}

fn results<'a>(runs: &'a [Scored<'a>]) -> impl Iterator<Item = &'a ModelResult> + Clone {
    of_models(runs).flat_map(|run| &run.summary.results)
}

pub fn with_interval(estimate: &Estimate, value: String, unit: Unit, t: &Strings) -> String {
    match estimate.ci {
        Some(_) => t.fill("with_interval", &[("value", &value), ("interval", &unit.interval(estimate))]),
        None => value,
    }
}

fn best(runs: &[Scored], boards: &[Board], t: &Strings) -> Answer {
    let suites = runs
        .iter()
        .filter(|run| !run.summary.suites.is_empty())
        .map(|run| (run.name.to_owned(), in_suite(run, boards, t)));
    let tasks =
        boards.iter().filter(|board| !board.is_in_a_suite()).map(|board| (board.title(boards, t), on_board(board, t)));
    let mut all: Vec<(String, Answer)> = suites.chain(tasks).collect();
    let mut answer = match all.len() {
        1 => all.remove(0).1,
        _ => {
            let each = all
                .iter()
                .map(|(name, it)| t.fill("named", &[("name", name), ("text", &t.sentences(it.sentences.clone()))]));
            Answer::new(t.get("ask_best"), t.get("best_separate").to_owned(), each.collect(), true)
        }
    };
    answer.sentences.extend(t.those([("note_clipped", results(runs).any(|it| it.main().estimate.is_clipped()))]));
    if let Some(cases) = results(runs).map(|it| it.counts.cases).filter(|cases| (1..FEW_CASES).contains(cases)).min() {
        answer.sentences.push(t.fill("few_cases", &[("cases", &cases)]));
    }
    answer
}

fn on_board(board: &Board, t: &Strings) -> Answer {
    let answer = |short, sentences, is_a_caution| Answer::new(t.get("ask_best"), short, sentences, is_a_caution);
    let (first, unit) = (&board.entrants[0], board.axis(board.main()).unit);
    let Some(ranking) = &board.rankings[0] else {
        let has_scores = board.entrants.iter().any(|it| it.result.counts.scored > 0);
        let why = t.get(if has_scores { "best_no_common" } else { "best_no_scores" });
        return answer(t.get("best_unknown").to_owned(), vec![why.to_owned()], true);
    };
    let estimate = &first.result.main().estimate;
    let score = t.fill(
        "best_score",
        &[
            ("model", &first.label),
            ("metric", &board.label_with_scale(board.main(), t)),
            ("figure", &with_interval(estimate, unit.value(estimate.value), unit, t)),
        ],
    );
    let second = board.entrants.get(1).filter(|_| board.rankings[1].is_some());
    let Some(pair) = second.and_then(|second| board.pair(first, second)) else {
        return answer(t.fill("best_alone", &[("model", &first.label)]), vec![score], false);
    };
    // The order allows for unscored items, so the first need not have the highest score.
    if pair.difference.value.is_none_or(|lead| settle(lead) <= 0.0) {
        let gap = pair.reversed().difference;
        let why = match gap.value.is_some_and(|lead| settle(lead) > 0.0) {
            true => t.fill(
                "lead_with_gaps",
                &[("model", &pair.b), ("figure", &with_interval(&gap, unit.difference(gap.value), unit, t))],
            ),
            false => t.fill("lead_none", &[("model", &pair.b)]),
        };
        return answer(t.get("best_none").to_owned(), vec![score, why], true);
    }
    let level: Vec<&str> = board.level_with_the_best().iter().map(|it| &*it.label).collect();
    let difference = with_interval(&pair.difference, unit.difference(pair.difference.value), unit, t);
    let lead = t.fill(
        if unit == Unit::Percent { "lead_in_percent" } else { "lead_in_points" },
        &[("model", &pair.b), ("figure", &difference)],
    );
    let mut sentences = vec![score, lead];
    sentences.push(match level.is_empty() {
        true => t.fill("lead_real", &[("p", &unit::p_value(pair.p_adjusted))]),
        false => t.fill("lead_chance", &[("models", &t.list(&level, 4))]),
    });
    let is_open = ranking.rank > 1;
    sentences.extend(is_open.then(|| t.get("lead_open").to_owned()));
    let is_clear = level.is_empty() && !is_open;
    answer(
        t.fill(if is_clear { "best_clear" } else { "best_unclear" }, &[("model", &first.label)]),
        sentences,
        !is_clear,
    )
}

fn in_suite(run: &Scored, boards: &[Board], t: &Strings) -> Answer {
    let answer = |short, sentences, is_a_caution| Answer::new(t.get("ask_best"), short, sentences, is_a_caution);
    let suites = &run.summary.suites;
    let scored = suites.iter().filter_map(|it| Some((it, it.mean.value?)));
    let Some((first, _)) = scored.rev().max_by(|a, b| a.1.total_cmp(&b.1)) else {
        return answer(t.get("best_unknown").to_owned(), vec![t.get("best_no_mean").to_owned()], true);
    };
    let figure = with_interval(&first.mean, Unit::Percent.value(first.mean.value), Unit::Percent, t);
    let mut sentences =
        vec![t.fill("suite_score", &[("model", &first.model), ("tasks", &first.tasks), ("figure", &figure)])];
    if suites.len() == 1 {
        return answer(t.fill("best_alone", &[("model", &first.model)]), sentences, false);
    }
    let wins = |board: &&Board| {
        let best = &board.entrants[0];
        (best.run.name, &best.result.model) == (run.name, &first.model)
            && board.rankings[0].as_ref().is_some_and(|ranking| ranking.rank == 1)
            && board.level_with_the_best().is_empty()
    };
    let wins = boards.iter().filter(wins).count();
    sentences.push(t.fill("suite_wins", &[("wins", &wins), ("tasks", &first.tasks)]));
    // A mean over what was scored can rise by failing, so it names no winner.
    if run.summary.results.iter().any(|it| it.counts.failed() > 0) || suites.iter().any(|it| it.mean.value.is_none()) {
        sentences.push(t.get("suite_open").to_owned());
        return answer(t.get("best_unknown").to_owned(), sentences, true);
    }
    answer(t.fill("best_mean", &[("model", &first.model)]), sentences, 2 * wins <= first.tasks)
}

fn judge(subject: &Subject, boards: &[Board], audits: &[Audited], t: &Strings) -> Answer {
    let (mut shorts, mut sentences) = (IndexSet::new(), IndexSet::new());
    for board in boards.iter().filter(|board| board.rubric().is_some()) {
        let name = board.judges().join("+");
        let checked = board.studies.iter().rev().find_map(|study| trust::in_words(study, &name, board.rubric(), t));
        let (short, words) = checked.unwrap_or_else(|| {
            let judges = t.list(board.judges().iter().map(|judge| t.judge(judge)), 4);
            ("trust_unchecked".to_owned(), vec![t.fill("judge_unchecked", &[("judge", &judges)])])
        });
        let has_failed =
            audits.iter().any(|audited| board.judges().iter().any(|judge| audited.disqualifies(board, judge)));
        shorts.insert(if has_failed { "trust_failed_audit".to_owned() } else { short });
        sentences.extend(words);
        sentences
            .extend(board.judges().iter().any(|judge| judge == LEXICAL).then(|| t.get("judge_lexical").to_owned()));
    }
    for model in subject.runs.iter().flat_map(|run| run.plan.manifest.judged_by_themselves()) {
        sentences.insert(t.fill("judge_itself", &[("model", model)]));
    }
    if boards.is_empty() {
        for study in subject.studies {
            for (short, words) in study.judges().filter_map(|judge| trust::in_words(study, judge, None, t)) {
                shorts.insert(short);
                sentences.insert(t.sentences(words));
            }
        }
    } else if shorts.is_empty() {
        shorts.insert("trust_no_judge".to_owned());
        sentences.insert(t.get("judge_none").to_owned());
        let differing: usize = results(subject.runs).filter_map(|it| Some(it.official.as_ref()?.differing)).sum();
        sentences.extend((differing > 0).then(|| t.fill("official_differs_on", &[("count", &unit::count(differing))])));
    }
    sentences.extend(
        audits.iter().flat_map(|audited| audited.in_words(t)).chain(t.those([("audit_caveat", !audits.is_empty())])),
    );
    for audited in audits.iter().filter(|_| boards.is_empty()) {
        shorts.extend(audited.board.judges().iter().map(|judge| audited.in_short(judge).to_owned()));
    }
    let short = if shorts.len() == 1 { &shorts[0] } else { "trust_mixed" };
    let is_a_caution = !["trust_no_judge", "trust_single_answers"].contains(&short);
    Answer::new(t.get("ask_judge"), t.get(short).to_owned(), sentences.into_iter().collect(), is_a_caution)
}

fn unscored(runs: &[Scored], boards: &[Board], t: &Strings) -> Answer {
    let sum = |count: fn(&ModelResult) -> usize| results(runs).map(count).sum::<usize>();
    let (total, scored) = (sum(|it| it.counts.total), sum(|it| it.counts.scored));
    let mut reasons: BTreeMap<Reason, usize> = BTreeMap::new();
    results(runs)
        .flat_map(|it| &it.counts.unscored)
        .for_each(|(reason, count)| *reasons.entry(*reason).or_default() += count);
    let counts: [(&str, &dyn std::fmt::Display); 2] =
        [("count", &unit::count(total - scored)), ("total", &unit::count(total))];
    let mut sentences = Vec::new();
    if scored == total {
        sentences.push(t.fill("all_scored", &counts));
    } else {
        sentences.push(t.fill("unscored_because", &[("reasons", &t.list(reasons_in_words(&reasons, t), 12))]));
    }
    let share = |it: &&Entrant| it.result.counts.failed() as f64 / it.result.counts.total as f64;
    let worst = boards
        .iter()
        .flat_map(|board| &board.entrants)
        .max_by(|a, b| share(a).total_cmp(&share(b)))
        .filter(|it| share(it) > 0.0);
    if let Some(Entrant { label: model, result: ModelResult { counts, .. }, .. }) =
        worst.filter(|_| results(runs).count() > 1)
    {
        let [count, total] = [counts.failed(), counts.total].map(unit::count);
        sentences.push(t.fill("unscored_worst", &[("model", model), ("count", &count), ("total", &total)]));
    }
    let items = || of_models(runs).flat_map(|run| &run.items);
    let others = [
        ("unjudged", sum(|it| it.counts.unjudged)),
        ("cut_off_count", sum(|it| it.counts.cut_off)),
        ("unreadable_count", items().filter(|item| item.is_unreadable()).count()),
    ];
    sentences.extend(
        others.iter().filter(|it| it.1 > 0).map(|(key, count)| t.fill(key, &[("count", &unit::count(*count))])),
    );
    let short = t.fill(if scored == total { "unscored_none" } else { "unscored_some" }, &counts);
    Answer::new(t.get("ask_unscored"), short, sentences, scored < total)
}

pub fn reasons_in_words(reasons: &BTreeMap<Reason, usize>, t: &Strings) -> Vec<String> {
    let words = |(reason, count): (&Reason, &usize)| {
        t.fill("counted", &[("name", &t.term("status", reason.as_str())), ("count", &unit::count(*count))])
    };
    reasons.iter().map(words).collect()
}
