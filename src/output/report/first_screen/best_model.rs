//! Which model is best, and whether its lead is beyond chance.

use super::conclusion::Conclusion;
use crate::analysis::compare::Pair;
use crate::analysis::score::{Ranking, Scored};
use crate::output::report::figures::{self, FigureUnit};
use crate::output::report::leaderboard::Leaderboard;
use crate::output::report::phrases::{difference_with_interval, named, value_with_interval};
use crate::output::report::subject::Subject;
use crate::output::strings::Strings;
use crate::stats::{Estimate, settle};

const MOST_RIVALS_NAMED: usize = 4;

pub fn conclusion(subject: &Subject, boards: &[Leaderboard], strings: &Strings) -> Conclusion {
    let mut by_name: Vec<(String, Conclusion)> = Vec::new();
    for run in subject.runs {
        if !run.summary.suites.is_empty() {
            by_name.push((run.name.to_owned(), in_a_suite(run, boards, strings)));
        }
    }
    for board in boards {
        if !board.is_in_a_suite() {
            by_name.push((board.title(boards, strings), on_a_task(board, strings)));
        }
    }

    let mut conclusion = if by_name.len() == 1 {
        let (_, only) = by_name.remove(0);
        only
    } else {
        let each = by_name.into_iter().map(|(name, own)| named(&name, &strings.sentences(own.sentences), strings));
        with_caution(strings.owned("best_separate"), each.collect(), strings)
    };
    if subject.model_results().any(|result| result.main().estimate.is_clipped()) {
        conclusion.sentences.push(strings.owned("note_clipped"));
    }
    if let Some(cases) = subject.too_few_cases() {
        conclusion.sentences.push(strings.fill("few_cases", &[("cases", &cases)]));
    }
    conclusion
}

fn without_caution(short: String, sentences: Vec<String>, strings: &Strings) -> Conclusion {
    Conclusion { question: strings.owned("ask_best"), short, sentences, is_a_caution: false }
}

fn with_caution(short: String, sentences: Vec<String>, strings: &Strings) -> Conclusion {
    Conclusion { is_a_caution: true, ..without_caution(short, sentences, strings) }
}

fn on_a_task(board: &Leaderboard, strings: &Strings) -> Conclusion {
    let Some(ranking) = &board.rankings[0] else {
        let has_scores = board.entrants.iter().any(|entrant| entrant.result.counts.scored > 0);
        let why = strings.owned(if has_scores { "best_no_common" } else { "best_no_scores" });
        return with_caution(strings.owned("best_unknown"), vec![why], strings);
    };
    let first = &board.entrants[0];
    let unit = board.unit(board.main_metric());
    let score = strings.fill(
        "best_score",
        &[
            ("model", &first.label),
            ("metric", &board.label_with_scale(board.main_metric(), strings)),
            ("figure", &value_with_interval(&first.result.main().estimate, unit, strings)),
        ],
    );
    let Some(pair) = against_the_runner_up(board) else {
        return without_caution(strings.fill("best_alone", &[("model", &first.label)]), vec![score], strings);
    };
    // The order allows for unscored items, so the first need not have the highest score.
    if !is_above_zero(&pair.difference) {
        return with_caution(strings.owned("best_none"), vec![score, why_no_lead(&pair, unit, strings)], strings);
    }
    with_a_lead(board, ranking, &pair, score, strings)
}

fn against_the_runner_up(board: &Leaderboard) -> Option<Pair> {
    let has_ranked_runner_up = matches!(board.rankings.get(1), Some(Some(_)));
    if !has_ranked_runner_up {
        return None;
    }
    board.pair(&board.entrants[0], &board.entrants[1])
}

fn is_above_zero(difference: &Estimate) -> bool {
    difference.value.is_some_and(|value| settle(value) > 0.0)
}

fn why_no_lead(pair: &Pair, unit: FigureUnit, strings: &Strings) -> String {
    let runner_up_lead = pair.reversed().difference;
    if is_above_zero(&runner_up_lead) {
        let figure = difference_with_interval(&runner_up_lead, unit, strings);
        strings.fill("lead_with_gaps", &[("model", &pair.b), ("figure", &figure)])
    } else {
        strings.fill("lead_none", &[("model", &pair.b)])
    }
}

fn with_a_lead(board: &Leaderboard, ranking: &Ranking, pair: &Pair, score: String, strings: &Strings) -> Conclusion {
    let unit = board.unit(board.main_metric());
    let lead_key = match unit {
        FigureUnit::Plain => "lead_in_points",
        FigureUnit::Percent => "lead_in_percent",
    };
    let lead = difference_with_interval(&pair.difference, unit, strings);
    let mut sentences = vec![score, strings.fill(lead_key, &[("model", &pair.b), ("figure", &lead)])];

    let rivals: Vec<&String> = board.level_with_the_best().iter().map(|entrant| &entrant.label).collect();
    if rivals.is_empty() {
        sentences.push(strings.fill("lead_real", &[("p", &figures::p_value(pair.p_adjusted))]));
    } else {
        sentences.push(strings.fill("lead_chance", &[("models", &strings.list(&rivals, MOST_RIVALS_NAMED))]));
    }
    let could_be_overtaken = ranking.rank > 1;
    if could_be_overtaken {
        sentences.push(strings.owned("lead_open"));
    }

    if rivals.is_empty() && !could_be_overtaken {
        without_caution(strings.fill("best_clear", &[("model", &pair.a)]), sentences, strings)
    } else {
        with_caution(strings.fill("best_unclear", &[("model", &pair.a)]), sentences, strings)
    }
}

fn in_a_suite(run: &Scored, boards: &[Leaderboard], strings: &Strings) -> Conclusion {
    let suites = &run.summary.suites;
    let with_means = suites.iter().filter_map(|suite| Some((suite, suite.mean.value?)));
    // Of equal means, `max_by` takes the last that it meets, and the first model is wanted.
    let Some((best, _)) = with_means.rev().max_by(|(_, one), (_, other)| one.total_cmp(other)) else {
        return with_caution(strings.owned("best_unknown"), vec![strings.owned("best_no_mean")], strings);
    };
    let figure = value_with_interval(&best.mean, FigureUnit::Percent, strings);
    let mut sentences =
        vec![strings.fill("suite_score", &[("model", &best.model), ("tasks", &best.tasks), ("figure", &figure)])];
    if suites.len() == 1 {
        return without_caution(strings.fill("best_alone", &[("model", &best.model)]), sentences, strings);
    }

    let wins = boards.iter().filter(|board| is_clearly_won_by(board, run, &best.model)).count();
    sentences.push(strings.fill("suite_wins", &[("wins", &wins), ("tasks", &best.tasks)]));
    // A mean over what was scored can rise by failing, so it names no winner.
    let has_failures = run.summary.results.iter().any(|result| result.counts.failed() > 0);
    if has_failures || suites.iter().any(|suite| suite.mean.value.is_none()) {
        sentences.push(strings.owned("suite_open"));
        return with_caution(strings.owned("best_unknown"), sentences, strings);
    }
    let short = strings.fill("best_mean", &[("model", &best.model)]);
    let wins_most_tasks = 2 * wins > best.tasks;
    if wins_most_tasks { without_caution(short, sentences, strings) } else { with_caution(short, sentences, strings) }
}

fn is_clearly_won_by(board: &Leaderboard, run: &Scored, model: &str) -> bool {
    let first = &board.entrants[0];
    first.run.name == run.name
        && first.result.model == model
        && board.rankings[0].as_ref().is_some_and(|ranking| ranking.rank == 1)
        && board.level_with_the_best().is_empty()
}
