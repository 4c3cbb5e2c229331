//! The headline of consultations: what a model loses by having to ask.

use super::conclusion::Conclusion;
use crate::analysis::conclusions::{ConsultationGap, GapAnswer};
use crate::output::report::figures::{self, FigureUnit};
use crate::output::strings::Strings;

const MOST_MODELS_NAMED: usize = 5;
const MOST_MODELS_IN_THE_HEADLINE: usize = 2;

/// `None` without consultations.
pub fn conclusion(gaps: &[ConsultationGap], strings: &Strings) -> Option<Conclusion> {
    // Where not all can be named, those that lose most must be among the named.
    let loss = |gap: &ConsultationGap| gap.gap.value.unwrap_or(f64::NEG_INFINITY);
    let mut shown: Vec<&ConsultationGap> = gaps.iter().collect();
    shown.sort_by(|one, other| loss(other).total_cmp(&loss(one)));
    shown.truncate(MOST_MODELS_NAMED);
    let measured: Vec<&ConsultationGap> = gaps.iter().filter(|gap| gap.answer != GapAnswer::Unmeasured).collect();
    if gaps.is_empty() {
        return None;
    }
    let mut sentences: Vec<String> = shown.iter().map(|gap| of_one_model(gap, strings)).collect();
    if shown.len() < gaps.len() {
        sentences.push(strings.fill("gap_more_models", &[("count", &(gaps.len() - shown.len()))]));
    }
    let flagged: usize = gaps.iter().map(|gap| gap.flagged).sum();
    if flagged > 0 {
        let total: usize = gaps.iter().map(|gap| gap.paired).sum();
        let counts = [figures::count(flagged), figures::count(total)];
        sentences.push(strings.fill("gap_flagged", &[("count", &counts[0]), ("total", &counts[1])]));
    }
    let mut short = strings.list(measured.iter().map(|gap| with_figures("gap_short", gap, strings)), MOST_MODELS_NAMED);
    if measured.is_empty() {
        short = strings.owned("gap_none");
    } else if measured.len() > MOST_MODELS_IN_THE_HEADLINE {
        let losses = measured.iter().filter_map(|gap| gap.gap.value);
        let least = FigureUnit::Percent.difference(losses.clone().reduce(f64::min));
        let most = FigureUnit::Percent.difference(losses.reduce(f64::max));
        let key = if least == most { "gap_of_all" } else { "gap_range" };
        short = strings.fill(key, &[("least", &least), ("most", &most), ("count", &measured.len())]);
    }
    Some(Conclusion {
        question: strings.owned("ask_gap"),
        short,
        sentences,
        is_a_caution: flagged > 0
            || gaps.iter().any(|gap| matches!(gap.answer, GapAnswer::Worse | GapAnswer::Unmeasured)),
    })
}

fn of_one_model(gap: &ConsultationGap, strings: &Strings) -> String {
    let verdict = match gap.answer {
        GapAnswer::Unmeasured => return strings.fill("gap_unmeasured", &[("model", &gap.models[0])]),
        GapAnswer::Worse => "gap_worse",
        GapAnswer::Better => "gap_better",
        GapAnswer::Unclear if gap.gap.ci.is_some_and(|[low, high]| low > 0.0 || high < 0.0) => "gap_too_few",
        GapAnswer::Unclear => "gap_unclear",
    };
    let mut points = FigureUnit::Percent.difference(gap.gap.value);
    if gap.gap.ci.is_some() {
        let interval = FigureUnit::Percent.interval(&gap.gap);
        points = strings.fill("with_interval", &[("value", &points), ("interval", &interval)]);
    }
    strings.sentences([with_figures("gap_figures", gap, strings), strings.fill(verdict, &[("points", &points)])])
}

fn with_figures(key: &str, gap: &ConsultationGap, strings: &Strings) -> String {
    strings.fill(
        key,
        &[
            ("model", &gap.models[0]),
            ("whole", &FigureUnit::Percent.value(gap.whole_case_accuracy)),
            ("asking", &FigureUnit::Percent.value(gap.diagnosis_accuracy)),
            ("count", &figures::count(gap.paired)),
        ],
    )
}
