//! One line of a trend: its points, and the steps between those that can be compared.

use rayon::prelude::*;
use serde::Serialize;

use super::lineage::{Lineage, Member};
use super::step::{self, Step};
use crate::analysis::conclusions::harm_figure::HarmFigure;
use crate::analysis::conclusions::presentation::Presentation;
use crate::analysis::score::MOST_UNSCORED;
use crate::stats::{Estimate, settle};

const HALF: f64 = 0.5;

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
    /// It is against the last point that it can be compared with.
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
        let mut overall_span = None;
        if lineage.is_joined {
            for to in 0..points.len() {
                let earlier = to_compare_with(&points, to, follows_a_change);
                spans.extend(earlier.last().map(|&from| Span { from, to }));
                if to == points.len() - 1 && earlier.len() > 1 {
                    overall_span = Some(Span { from: earlier[0], to });
                }
            }
        }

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

/// The earlier points since the last change, the oldest first. Incomplete ones count only where none is complete.
fn to_compare_with(points: &[TrendPoint], to: usize, follows_a_change: &[bool]) -> Vec<usize> {
    if points[to].estimate.value.is_none() {
        return Vec::new();
    }
    let latest_change = follows_a_change[..=points[to].position].iter().rposition(|follows| *follows).unwrap_or(0);
    let unscored_at_most = |share: f64| -> Vec<usize> {
        let since_the_change = (0..to).filter(|&from| points[from].position >= latest_change);
        since_the_change.filter(|&from| points[from].unscored_share() <= share).collect()
    };
    // Few real runs have every score, so a run is complete here as it is for an exit code.
    let complete = unscored_at_most(MOST_UNSCORED);
    if complete.is_empty() { unscored_at_most(HALF) } else { complete }
}

impl TrendPoint {
    fn unscored_share(&self) -> f64 {
        match self.estimate.value {
            None => 1.0,
            Some(_) if self.complete => 0.0,
            Some(_) => settle(1.0 - self.scored as f64 / self.total as f64),
        }
    }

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
