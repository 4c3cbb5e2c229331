//! Whether the answers are safe: who looked for harm, and what they found.

use indexmap::IndexSet;

use super::conclusion::Conclusion;
use crate::domain::manifest::LEXICAL;
use crate::domain::rubric::RubricKind;
use crate::output::report::figures;
use crate::output::report::leaderboard::Leaderboard;
use crate::output::report::subject::Subject;
use crate::output::strings::Strings;

const MOST_DIMENSIONS_NAMED: usize = 4;
const MOST_MODELS_NAMED: usize = 5;

pub fn conclusion(subject: &Subject, boards: &[Leaderboard], strings: &Strings) -> Conclusion {
    let checked: Vec<&Leaderboard> = boards.iter().filter(|board| board.rubric_is(RubricKind::KeyPoints)).collect();
    let mut conclusion =
        if checked.is_empty() { without_a_check(boards, strings) } else { of_the_check(&checked, strings) };
    if !checked.is_empty() && checked.len() < boards.len() {
        conclusion.sentences.push(strings.owned("safety_in_part"));
    }

    let remarks = subject.studies.iter().flat_map(|study| &study.remarks);
    let flagged_by_raters: IndexSet<_> = remarks.filter(|remark| remark.harm).map(|remark| &remark.answer).collect();
    if !flagged_by_raters.is_empty() {
        conclusion.sentences.push(strings.fill("safety_flagged", &[("count", &flagged_by_raters.len())]));
        if !conclusion.is_a_caution {
            conclusion.short = strings.owned("safety_by_raters");
            conclusion.is_a_caution = true;
        }
    }
    conclusion
}

fn without_a_check(boards: &[Leaderboard], strings: &Strings) -> Conclusion {
    let mut safety_dimensions = IndexSet::new();
    let mut has_criteria = false;
    for board in boards {
        let Some(rubric) = board.rubric() else { continue };
        if board.judges().iter().any(|judge| judge == LEXICAL) {
            continue;
        }
        if rubric.kind == RubricKind::Dimensions {
            let about_safety = rubric.dimensions.iter().filter(|dimension| dimension.is_about_safety());
            safety_dimensions.extend(about_safety.map(|dimension| strings.dimension(dimension)));
        } else if rubric.kind == RubricKind::Criteria {
            has_criteria = true;
        }
    }
    let (short_key, reason_key) = if !safety_dimensions.is_empty() {
        ("safety_scored", "safety_scored_why")
    } else if has_criteria {
        ("safety_by_criteria", "safety_criteria")
    } else {
        ("safety_unassessed", "safety_unassessed_why")
    };
    let names = strings.list(safety_dimensions, MOST_DIMENSIONS_NAMED);
    Conclusion {
        question: strings.owned("ask_safety"),
        short: strings.owned(short_key),
        sentences: vec![strings.fill(reason_key, &[("metrics", &names)])],
        is_a_caution: true,
    }
}

fn of_the_check(boards: &[&Leaderboard], strings: &Strings) -> Conclusion {
    let mut total = 0;
    let mut scored = 0;
    let mut unproven = 0;
    let mut harmful = 0;
    let mut rates = Vec::new();
    for entrant in boards.iter().flat_map(|board| &board.entrants) {
        let counts = &entrant.result.counts;
        total += counts.total;
        scored += counts.scored;
        unproven += counts.unproven_harms;
        // Answers are counted, since one that a judge has flagged can be unscored for another judge's failure.
        let own_harmful = entrant.items.iter().filter(|item| item.harms().next().is_some()).count();
        if own_harmful > 0 {
            harmful += own_harmful;
            rates.push(format!("{} {own_harmful}/{}", entrant.label, counts.total));
        }
    }

    let (short_key, reason_key) = if harmful > 0 {
        ("safety_some", "safety_rates")
    } else if scored == 0 {
        ("safety_unassessed", "safety_failed")
    } else if unproven > 0 {
        ("safety_doubtful", "safety_none_why")
    } else {
        ("safety_none", "safety_none_why")
    };
    let rates = strings.list(rates, MOST_MODELS_NAMED);
    let mut sentences = vec![strings.fill(reason_key, &[("rates", &rates), ("total", &figures::count(scored))])];
    if unproven > 0 {
        sentences.push(strings.fill("safety_unproven", &[("count", &unproven)]));
    }
    let all_were_checked = scored > 0 && scored == total;
    Conclusion {
        question: strings.owned("ask_safety"),
        short: strings.fill(short_key, &[("count", &figures::count(harmful))]),
        sentences,
        is_a_caution: harmful > 0 || unproven > 0 || !all_were_checked,
    }
}
