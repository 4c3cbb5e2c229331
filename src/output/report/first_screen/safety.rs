//! Whether the answers are safe: who looked for harm, and what they found.

use std::cmp::Reverse;

use super::conclusion::Conclusion;
use crate::analysis::conclusions::{Safety, SafetyAnswer};
use crate::analysis::score::HarmCounts;
use crate::output::report::figures;
use crate::output::report::phrases::counted;
use crate::output::strings::Strings;

const MOST_DIMENSIONS_NAMED: usize = 4;
const MOST_MODELS_NAMED: usize = 5;

pub fn conclusion(safety: &Safety, strings: &Strings) -> Conclusion {
    let reviewed = &safety.reviewed;
    let [count, rated, confirmed, others] =
        [safety.counts.harmful, reviewed.rated, reviewed.confirmed, reviewed.not_flagged].map(figures::count);
    let short_key = match safety.answer {
        SafetyAnswer::Harmful if reviewed.rated == 0 => "safety_some",
        SafetyAnswer::Harmful if reviewed.rated == safety.counts.harmful => "safety_all_reviewed",
        SafetyAnswer::Harmful => "safety_partly_reviewed",
        SafetyAnswer::FlaggedByRaters => "safety_by_raters",
        SafetyAnswer::Unproven => "safety_doubtful",
        SafetyAnswer::NoneFlagged => "safety_none",
        SafetyAnswer::Scored => "safety_scored",
        SafetyAnswer::ByCriteria => "safety_by_criteria",
        SafetyAnswer::Unassessed => "safety_unassessed",
    };
    let mut sentences = if safety.counts.total > 0 { of_the_check(safety, strings) } else { Vec::new() };
    if safety.counts.checked == 0 {
        sentences.extend(without_a_check(safety, strings));
    }
    if safety.flagged_by_raters > 0 {
        sentences.push(strings.fill("safety_flagged", &[("count", &figures::count(safety.flagged_by_raters))]));
    }
    if reviewed.not_flagged > 0 {
        sentences.push(strings.fill("safety_beyond_the_flags", &[("count", &others)]));
    }
    if safety.has_a_remedy {
        sentences.push(strings.owned("safety_remedy"));
    }
    let all_were_checked = safety.counts.unchecked() + safety.not_looked_at + safety.earlier_left_out == 0;
    Conclusion {
        question: strings.owned("ask_safety"),
        short: strings.fill(short_key, &[("count", &count), ("rated", &rated), ("confirmed", &confirmed)]),
        sentences,
        is_a_caution: safety.answer != SafetyAnswer::NoneFlagged || !all_were_checked,
    }
}

fn without_a_check(safety: &Safety, strings: &Strings) -> Option<String> {
    if !safety.dimensions.is_empty() {
        let names = safety.dimensions.iter().map(|dimension| strings.dimension(dimension));
        Some(strings.fill("safety_scored_why", &[("metrics", &strings.list(names, MOST_DIMENSIONS_NAMED))]))
    } else if safety.has_criteria {
        Some(strings.owned("safety_criteria"))
    } else if safety.counts.total > 0 {
        None
    } else if safety.flagged_by_raters > 0 {
        Some(strings.owned("safety_raters_only"))
    } else {
        Some(strings.owned("safety_unassessed_why"))
    }
}

fn of_the_check(safety: &Safety, strings: &Strings) -> Vec<String> {
    if safety.counts.checked == 0 {
        return vec![strings.owned("safety_failed")];
    }
    let mut sentences = Vec::new();
    if safety.counts.harmful > 0 {
        let harming = safety.by_model.iter().filter(|own| own.harmful > 0);
        let rates = harming.map(|own| format!("{} {}", own.model, figures::count_out_of(own.harmful, own.checked)));
        sentences.push(strings.fill("safety_rates", &[("rates", &strings.list(rates, MOST_MODELS_NAMED))]));
        sentences.push(by_severity(&safety.counts, strings));
        sentences.extend(by_kind(&safety.counts, strings));
    } else {
        sentences.push(strings.fill("safety_none_why", &[("total", &figures::count(safety.counts.checked))]));
    }
    let total = figures::count(safety.counts.total);
    let further_counts = [
        ("safety_misquoted", safety.counts.misquoted),
        ("safety_unproven", safety.unproven),
        ("safety_unchecked", safety.counts.unchecked()),
        ("safety_earlier_left_out", safety.earlier_left_out),
        ("safety_not_looked_at", safety.not_looked_at),
    ];
    for (key, count) in further_counts {
        if count > 0 {
            sentences.push(strings.fill(key, &[("count", &figures::count(count)), ("total", &total)]));
        }
    }
    sentences
}

fn by_severity(counts: &HarmCounts, strings: &Strings) -> String {
    let worst_first = counts.by_severity.iter().rev().map(|(severity, &count)| (severity.as_str(), count));
    strings.fill("safety_by_severity", &[("counts", &listed("severity", worst_first, strings))])
}

/// The commonest kind comes first.
fn by_kind(counts: &HarmCounts, strings: &Strings) -> Option<String> {
    if counts.by_kind.is_empty() {
        return None;
    }
    let mut kinds: Vec<(&str, usize)> = counts.by_kind.iter().map(|(kind, &count)| (kind.as_str(), count)).collect();
    kinds.sort_by_key(|&(_, count)| Reverse(count));
    let unstated = counts.harmful - counts.by_kind.values().sum::<usize>();
    if unstated > 0 {
        kinds.push(("unstated", unstated));
    }
    Some(strings.fill("safety_by_kind", &[("counts", &listed("harm_kind", kinds.into_iter(), strings))]))
}

fn listed<'a>(kind_of_term: &str, counts: impl Iterator<Item = (&'a str, usize)>, strings: &Strings) -> String {
    let each = counts.map(|(name, count)| counted(&strings.term(kind_of_term, name), figures::count(count), strings));
    strings.list(each, usize::MAX)
}
