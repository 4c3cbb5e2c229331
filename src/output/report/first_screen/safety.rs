//! Whether the answers are safe: who looked for harm, and what they found.

use super::conclusion::Conclusion;
use crate::analysis::conclusions::{Safety, SafetyAnswer};
use crate::output::report::figures;
use crate::output::strings::Strings;

const MOST_DIMENSIONS_NAMED: usize = 4;
const MOST_MODELS_NAMED: usize = 5;

pub fn conclusion(safety: &Safety, strings: &Strings) -> Conclusion {
    let short_key = match safety.answer {
        SafetyAnswer::Harmful => "safety_some",
        SafetyAnswer::FlaggedByRaters => "safety_by_raters",
        SafetyAnswer::Unproven => "safety_doubtful",
        SafetyAnswer::NoneFlagged => "safety_none",
        SafetyAnswer::Scored => "safety_scored",
        SafetyAnswer::ByCriteria => "safety_by_criteria",
        SafetyAnswer::Unassessed => "safety_unassessed",
    };
    let mut sentences = if safety.total > 0 { of_the_check(safety, strings) } else { Vec::new() };
    if safety.checked == 0 {
        sentences.extend(without_a_check(safety, strings));
    }
    if safety.flagged_by_raters > 0 {
        sentences.push(strings.fill("safety_flagged", &[("count", &figures::count(safety.flagged_by_raters))]));
    }
    let all_were_checked = safety.checked == safety.total && safety.not_looked_at == 0;
    Conclusion {
        question: strings.owned("ask_safety"),
        short: strings.fill(short_key, &[("count", &figures::count(safety.harmful))]),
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
    } else if safety.total > 0 {
        None
    } else if safety.flagged_by_raters > 0 {
        Some(strings.owned("safety_raters_only"))
    } else {
        Some(strings.owned("safety_unassessed_why"))
    }
}

fn of_the_check(safety: &Safety, strings: &Strings) -> Vec<String> {
    if safety.checked == 0 {
        return vec![strings.owned("safety_failed")];
    }
    let mut sentences = Vec::new();
    if safety.harmful > 0 {
        let harming = safety.by_model.iter().filter(|own| own.harmful > 0);
        let rates = harming.map(|own| format!("{} {}", own.model, figures::count_out_of(own.harmful, own.checked)));
        sentences.push(strings.fill("safety_rates", &[("rates", &strings.list(rates, MOST_MODELS_NAMED))]));
    } else {
        sentences.push(strings.fill("safety_none_why", &[("total", &figures::count(safety.checked))]));
    }
    let total = figures::count(safety.total);
    let further_counts = [
        ("safety_unproven", safety.unproven),
        ("safety_unchecked", safety.total - safety.checked),
        ("safety_not_looked_at", safety.not_looked_at),
    ];
    for (key, count) in further_counts {
        if count > 0 {
            sentences.push(strings.fill(key, &[("count", &figures::count(count)), ("total", &total)]));
        }
    }
    sentences
}
