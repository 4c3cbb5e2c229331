//! One line of a trend: its points, and the steps between those that can be compared.

use rayon::prelude::*;
use serde::Serialize;

use super::lineage::{Lineage, Member};
use super::step::{self, Step};
use crate::analysis::conclusions::harm_figure::HarmFigure;
use crate::analysis::conclusions::presentation::Presentation;
use crate::stats::Estimate;

#[derive(Debug, Serialize)]
pub struct TrendSeries {
    pub name: String,
    /// It is false for checkpoints that were only run beside a newer one, and have no steps.
    pub joined: bool,
    /// The oldest comes first.
    pub points: Vec<TrendPoint>,
    /// The last point against the earliest that it can be compared with, if others lie between them.
    pub overall: Option<Step>,
}

#[derive(Debug, Serialize)]
pub struct TrendPoint {
    pub run: String,
    pub model: String,
    /// The user's name for the model, or else its own.
    pub name: String,
    pub revision: Option<String>,
    #[serde(flatten)]
    pub estimate: Estimate,
    pub scored: usize,
    pub total: usize,
    pub complete: bool,
    pub harm: Option<HarmFigure>,
    /// It is against the last point with a figure, unless a change lies between them.
    pub step: Option<Step>,
    /// The position of its run in the trend.
    #[serde(skip)]
    pub position: usize,
}

impl TrendSeries {
    /// `follows_a_change` has an entry for each run of the trend.
    pub(super) fn new(lineage: &Lineage, follows_a_change: &[bool], presentation: &Presentation) -> Self {
        let members = &lineage.members;
        let mut points: Vec<TrendPoint> = members.iter().map(|member| TrendPoint::new(member, presentation)).collect();
        let mut spans = Vec::new();
        if lineage.is_joined {
            spans = neighbours(&points, follows_a_change);
        }
        let overall_span = whole_stretch(&spans, points.len() - 1);

        let all_spans: Vec<Span> = spans.iter().copied().chain(overall_span).collect();
        let step_over = |span: &Span| Step::between(span.from, members[span.from].entrant, members[span.to].entrant);
        let mut steps: Vec<Step> = all_spans.par_iter().map(step_over).collect();
        step::allow_for_their_number(&mut steps);

        let mut steps = steps.into_iter();
        for span in spans {
            points[span.to].step = steps.next();
        }
        Self { name: lineage.name.clone(), joined: lineage.is_joined, points, overall: steps.next() }
    }
}

/// Two of a series' points, by their positions in it.
#[derive(Clone, Copy)]
struct Span {
    from: usize,
    to: usize,
}

fn neighbours(points: &[TrendPoint], follows_a_change: &[bool]) -> Vec<Span> {
    let with_figures: Vec<usize> = (0..points.len()).filter(|&point| points[point].estimate.value.is_some()).collect();
    let mut spans: Vec<Span> = with_figures.windows(2).map(|pair| Span { from: pair[0], to: pair[1] }).collect();
    spans.retain(|span| !follows_a_change[points[span.from].position + 1..=points[span.to].position].contains(&true));
    spans
}

/// Follows the spans back from the last point. A single one is a step already.
fn whole_stretch(spans: &[Span], last: usize) -> Option<Span> {
    let mut from = last;
    let mut length = 0;
    while let Some(span) = spans.iter().find(|span| span.to == from) {
        from = span.from;
        length += 1;
    }
    (length > 1).then_some(Span { from, to: last })
}

impl TrendPoint {
    fn new(member: &Member, presentation: &Presentation) -> Self {
        let Member { position, entrant } = *member;
        let main = entrant.result.main();
        Self {
            run: entrant.run.name.to_owned(),
            model: entrant.result.model.clone(),
            name: presentation.name_of_model(&entrant.result.model).to_owned(),
            revision: entrant.revision().map(str::to_owned),
            estimate: main.estimate.clone(),
            scored: main.scored,
            total: main.total,
            complete: main.at_lowest.is_none() && main.estimate.value.is_some(),
            harm: HarmFigure::of(&[entrant]),
            step: None,
            position,
        }
    }
}
