//! What was not scored, and why.

use std::collections::BTreeMap;

use super::conclusion::Conclusion;
use crate::analysis::compare::Entrant;
use crate::domain::record::Reason;
use crate::output::report::figures;
use crate::output::report::leaderboard::Leaderboard;
use crate::output::report::phrases::unscored_reasons_listed;
use crate::output::report::subject::Subject;
use crate::output::strings::Strings;

/// The counts of all models together.
#[derive(Default)]
struct ItemTotals {
    all: usize,
    scored: usize,
    unscored_by_reason: BTreeMap<Reason, usize>,
    unjudged: usize,
    cut_off: usize,
    unreadable: usize,
}

impl ItemTotals {
    fn of(subject: &Subject) -> Self {
        let mut totals = Self::default();
        for counts in subject.model_results().map(|result| &result.counts) {
            totals.all += counts.total;
            totals.scored += counts.scored;
            totals.unjudged += counts.unjudged;
            totals.cut_off += counts.cut_off;
            for (&reason, count) in &counts.unscored {
                *totals.unscored_by_reason.entry(reason).or_default() += count;
            }
        }
        let items = subject.runs_of_models().flat_map(|run| &run.items);
        totals.unreadable = items.filter(|item| item.is_unreadable()).count();
        totals
    }
}

pub fn conclusion(subject: &Subject, boards: &[Leaderboard], strings: &Strings) -> Conclusion {
    let totals = ItemTotals::of(subject);
    let unscored = totals.all - totals.scored;
    let with_totals =
        |key| strings.fill(key, &[("count", &figures::count(unscored)), ("total", &figures::count(totals.all))]);

    let mut sentences = Vec::new();
    if unscored == 0 {
        sentences.push(with_totals("all_scored"));
    } else {
        let reasons = unscored_reasons_listed(&totals.unscored_by_reason, strings);
        sentences.push(strings.fill("unscored_because", &[("reasons", &reasons)]));
    }
    if subject.model_results().count() > 1 {
        sentences.extend(who_lacks_the_most(boards, strings));
    }
    let further_counts =
        [("unjudged", totals.unjudged), ("cut_off_count", totals.cut_off), ("unreadable_count", totals.unreadable)];
    for (key, count) in further_counts {
        if count > 0 {
            sentences.push(strings.fill(key, &[("count", &figures::count(count))]));
        }
    }
    Conclusion {
        question: strings.owned("ask_unscored"),
        short: with_totals(if unscored == 0 { "unscored_none" } else { "unscored_some" }),
        sentences,
        is_a_caution: unscored > 0,
    }
}

fn failed_share(entrant: &Entrant) -> f64 {
    let counts = &entrant.result.counts;
    counts.failed() as f64 / counts.total as f64
}

fn who_lacks_the_most(boards: &[Leaderboard], strings: &Strings) -> Option<String> {
    let entrants = boards.iter().flat_map(|board| &board.entrants);
    let worst = entrants.max_by(|one, other| failed_share(one).total_cmp(&failed_share(other)))?;
    let counts = &worst.result.counts;
    if counts.failed() == 0 {
        return None;
    }
    let failed = figures::count(counts.failed());
    let total = figures::count(counts.total);
    Some(strings.fill("unscored_worst", &[("model", &worst.label), ("count", &failed), ("total", &total)]))
}
