//! What was not scored, and why.

use super::conclusion::Conclusion;
use crate::analysis::conclusions::{Unscored, UnscoredOfModel};
use crate::output::report::figures;
use crate::output::report::phrases::unscored_reasons_listed;
use crate::output::strings::Strings;

const MOST_MODELS_NAMED: usize = 5;

pub fn conclusion(unscored: &Unscored, strings: &Strings) -> Conclusion {
    let with_totals = |key| {
        strings.fill(key, &[("count", &figures::count(unscored.count)), ("total", &figures::count(unscored.total))])
    };
    let mut sentences = Vec::new();
    if unscored.count == 0 {
        sentences.push(with_totals("all_scored"));
    } else {
        let reasons = unscored_reasons_listed(&unscored.by_status, strings);
        sentences.push(strings.fill("unscored_because", &[("reasons", &reasons)]));
        sentences.extend(who_lacks_them(unscored, strings));
    }
    let further_counts = [
        ("cases_left_out", unscored.cases_left_out),
        ("unjudged", unscored.unjudged),
        ("unchecked_count", unscored.unchecked),
        ("cut_off_count", unscored.cut_off),
        ("unreadable_count", unscored.unreadable),
    ];
    for (key, count) in further_counts {
        if count > 0 {
            sentences.push(strings.fill(key, &[("count", &figures::count(count))]));
        }
    }
    let short = if unscored.count > 0 {
        with_totals("unscored_some")
    } else if unscored.unchecked > 0 {
        strings.fill("unscored_only_checks", &[("count", &figures::count(unscored.unchecked))])
    } else if unscored.cases_left_out > 0 {
        strings.fill("only_cases_left_out", &[("count", &figures::count(unscored.cases_left_out))])
    } else {
        with_totals("unscored_none")
    };
    Conclusion {
        question: strings.owned("ask_unscored"),
        short,
        sentences,
        is_a_caution: unscored.count > 0
            || unscored.unjudged > 0
            || unscored.unchecked > 0
            || unscored.cases_left_out > 0,
    }
}

fn who_lacks_them(unscored: &Unscored, strings: &Strings) -> Option<String> {
    if unscored.by_model.len() < 2 {
        return None;
    }
    let with_counts = |key: &str, own: &UnscoredOfModel| {
        let count = figures::count(own.count);
        strings.fill(key, &[("model", &own.model), ("count", &count), ("total", &figures::count(own.total))])
    };
    if let Some(worst) = unscored.sole_worst() {
        return Some(with_counts("unscored_worst", worst));
    }
    let lacking = unscored.by_model.iter().filter(|own| own.count > 0);
    let counts = strings.list(lacking.map(|own| with_counts("unscored_of_model", own)), MOST_MODELS_NAMED);
    Some(strings.fill("unscored_by_model", &[("counts", &counts)]))
}
