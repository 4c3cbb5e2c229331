//! The cells that the overview and the trend share.

use indexmap::IndexSet;

use crate::analysis::conclusions::{HarmFigure, JudgeTrust, Review};
use crate::output::report::figures::{self, FigureUnit};
use crate::output::report::first_screen::judge_in_brief;
use crate::output::report::layout::TableCell;
use crate::output::strings::Strings;
use crate::stats::Estimate;

const MOST_JUDGES_NAMED: usize = 4;

/// Says why there is no figure, in words that cannot be read as one.
pub fn absent(key: &str, strings: &Strings) -> TableCell {
    TableCell::text(strings.get(key)).classed("absent")
}

/// Leaves out the empty ones.
pub fn lines(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}

pub fn score(estimate: &Estimate, unit: FigureUnit, scored: usize, total: usize, strings: &Strings) -> TableCell {
    let count = format!("n = {}", figures::count_out_of(scored, total));
    if estimate.value.is_none() {
        return absent("front_no_score", strings).with_detail(count);
    }
    TableCell::text(unit.value(estimate.value)).with_detail(lines([unit.interval(estimate), count])).classed("score")
}

pub fn harm(figure: Option<&HarmFigure>, strings: &Strings) -> TableCell {
    let Some(HarmFigure { rate, harmful, checked, total }) = figure else {
        return absent("front_not_measured", strings);
    };
    let unit = FigureUnit::Percent;
    let mut cell = if *checked == 0 {
        absent("front_not_measured", strings)
    } else {
        let detail = format!("{} · {}", unit.interval(rate), figures::count_out_of(*harmful, *checked));
        TableCell::text(unit.value(rate.value)).with_detail(detail)
    };
    if checked < total {
        cell.warning = strings.fill("front_unchecked", &[("count", &figures::count(total - checked))]);
    }
    cell
}

/// Says whether the judges of some leaderboards can be trusted, and names them.
pub fn judge(boards: &[usize], review: &Review, strings: &Strings) -> TableCell {
    let trusts: Vec<&JudgeTrust> = boards.iter().filter_map(|&board| review.trust_in(&review.boards[board])).collect();
    if trusts.is_empty() {
        return TableCell::text(strings.get("trust_no_judge"));
    }
    let answers: IndexSet<String> =
        trusts.iter().map(|trust| judge_in_brief(trust, &review.conclusions, strings)).collect();
    let answer = if answers.len() == 1 { answers[0].as_str() } else { strings.get("trust_by_task") };
    let judges: IndexSet<&str> =
        trusts.iter().flat_map(|trust| &trust.judges).map(|judge| strings.judge(judge)).collect();

    let mut cautions = Vec::new();
    if answer != strings.get("trust_flat") && trusts.iter().any(|trust| !trust.flat_scores.is_empty()) {
        cautions.push(strings.owned("front_flat_judge"));
    }
    if trusts.iter().any(|trust| !trust.judged_by_themselves.is_empty()) {
        cautions.push(strings.owned("front_own_judge"));
    }
    TableCell::text(answer).with_detail(strings.list(judges, MOST_JUDGES_NAMED)).with_warning(lines(cautions))
}
