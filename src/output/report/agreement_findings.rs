//! What an agreement study found, in a few words.

use serde_json::{Value, json};

use super::figures::{self, FigureUnit};
use super::layout::TableCell;
use crate::analysis::agreement::{Fitness, Leaning, Outlook, SavedAgreement};
use crate::analysis::conclusions::OutOfDate;
use crate::domain::notice::{FrontEnd, Wording, Words};
use crate::domain::rubric::Rubric;
use crate::output::strings::Strings;
use crate::stats::{Estimate, settle};

pub fn outlook_in_words(outlook: Outlook, strings: &Strings) -> &str {
    strings.get(match (outlook.fitness, outlook.leans) {
        (Fitness::Yes, _) => "finding_yes",
        (Fitness::No, _) => "finding_no",
        (Fitness::Unclear, Some(Leaning::Yes)) => "finding_leans_yes",
        (Fitness::Unclear, Some(Leaning::No)) => "finding_leans_no",
        (Fitness::Unclear, None) => "finding_unclear",
        (Fitness::Untested, _) => "finding_untested",
    })
}

pub fn why_out_of_date(cause: OutOfDate, strings: &Strings) -> String {
    match cause {
        OutOfDate::OtherScores { then, now } if then != now => {
            strings.fill("stale_counts", &[("then", &figures::count(then)), ("now", &figures::count(now))])
        }
        OutOfDate::OtherScores { .. } => strings.owned("stale_scores"),
        OutOfDate::OtherProtocol => strings.owned("stale_protocol"),
        OutOfDate::MoreRatings => strings.owned("stale_ratings"),
    }
}

/// Gives a row for each judge and dimension, for the organiser of a rating study.
pub fn agreement_in_brief(study: &SavedAgreement, rubric: &Rubric, strings: &Strings) -> Vec<Value> {
    let wording = Wording::new(strings.language, FrontEnd::Page);
    let mut rows = Vec::new();
    for result in &study.agreement.results {
        let humans = study.agreement.humans.iter().find(|humans| humans.dimension == result.dimension);
        let alpha = humans.map(|humans| humans.alpha_ordinal.clone()).unwrap_or_default();
        rows.push(json!({
            "judge": strings.judge(&result.judge),
            "dimension": strings.rated(&result.dimension, Some(rubric)),
            "n": result.n,
            "spearman": coefficient(&result.item.correlations.spearman),
            "alpha": coefficient(&alpha),
            "can_rank": outlook_in_words(result.for_ranking(), strings),
            "why_rank": result.ground_for_ranking().words(wording),
            "why_grade": result.ground_for_single_answers().words(wording),
            "can_grade": outlook_in_words(result.for_single_answers(), strings),
        }));
    }
    rows
}

/// Every coefficient has two decimals, and one that is nearly perfect still does not read as perfect.
fn coefficient(estimate: &Estimate) -> TableCell {
    let mut cell = TableCell::figure(estimate, FigureUnit::Plain);
    match estimate.value.map(settle) {
        Some(value) if (0.995..1.0).contains(&value) => cell.text = "> 0.99".to_owned(),
        Some(value) if value > 0.0 && value <= 0.005 => cell.text = "< 0.01".to_owned(),
        _ => {}
    }
    cell
}
