//! The alternative annotator test (Calderon, Reichart and Dror 2025): could the judge stand in for a rater?

use serde::{Deserialize, Serialize};

use super::joined::{MatchedAnswer, score_by};
use crate::domain::notice::{Notice, kinds};
use crate::stats::settle;
use crate::stats::significance::{below, rejected_by_fdr};

pub const FEWEST_RATERS: usize = 3;
const FEWEST_SHARED_ANSWERS: usize = 30;
const PASSING_RATE: f64 = 0.5;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct AltTest {
    /// The share of raters that the judge can replace. The test is passed from one half.
    pub winning_rate: Option<f64>,
    /// How often the judge is at least as close to the other raters as the one left out.
    pub advantage: Option<f64>,
    pub passed: Option<bool>,
    pub epsilon: f64,
    /// The raters with enough shared answers to be tested.
    pub raters: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<Notice>,
}

/// Who is closer to the other raters on one answer: the rater who is left out, or the judge.
#[derive(Clone, Copy, PartialEq)]
enum Closer {
    Rater,
    Judge,
    /// A tie is a win for both.
    Both,
}

pub fn run(matches: &[MatchedAnswer], raters: usize, epsilon: f64) -> AltTest {
    let mut p_values = Vec::new();
    let mut sum_of_advantages = 0.0;
    for left_out in 0..raters {
        let contests: Vec<Closer> = matches.iter().filter_map(|matched| who_is_closer(matched, left_out)).collect();
        if contests.len() < FEWEST_SHARED_ANSWERS {
            continue;
        }
        let rater_leads: Vec<f64> = contests.iter().map(|closer| closer.lead_of_the_rater()).collect();
        p_values.push(below(&rater_leads, epsilon));
        let judge_wins = contests.iter().filter(|&&closer| closer != Closer::Rater).count();
        sum_of_advantages += judge_wins as f64 / contests.len() as f64;
    }

    let tested = p_values.len();
    if tested == 0 {
        let reason = Some(AltTestGap::TooFewSharedAnswers { fewest: FEWEST_SHARED_ANSWERS }.into());
        return AltTest { winning_rate: None, advantage: None, passed: None, epsilon, raters: 0, reason };
    }
    let winning_rate = rejected_by_fdr(p_values) as f64 / tested as f64;
    AltTest {
        winning_rate: Some(winning_rate),
        advantage: Some(sum_of_advantages / tested as f64),
        passed: Some(winning_rate >= PASSING_RATE),
        epsilon,
        raters: tested,
        reason: None,
    }
}

/// Returns `None` unless the rater who is left out and at least one other rated the answer.
fn who_is_closer(matched: &MatchedAnswer, left_out: usize) -> Option<Closer> {
    if matched.humans.len() < 2 {
        return None;
    }
    let distance_to_the_others = |score: f64| {
        let others = matched.humans.iter().filter(|given| given.rater != left_out);
        settle(others.map(|other| (score - other.score).powi(2)).sum())
    };
    let rater_distance = distance_to_the_others(score_by(left_out, matched.humans)?);
    let judge_distance = distance_to_the_others(matched.judge);
    if rater_distance < judge_distance {
        Some(Closer::Rater)
    } else if judge_distance < rater_distance {
        Some(Closer::Judge)
    } else {
        Some(Closer::Both)
    }
}

impl Closer {
    /// The rater's wins minus the judge's.
    fn lead_of_the_rater(self) -> f64 {
        match self {
            Self::Rater => 1.0,
            Self::Judge => -1.0,
            Self::Both => 0.0,
        }
    }
}

kinds! {
    /// Why the test could not be made.
    enum AltTestGap {
        TooFewSharedAnswers { fewest: usize } => {
            en: "no rater shares {fewest} answers with another rater and the judge",
            zh: "没有一位评分者与其他评分者及评审共同评过 {fewest} 个回答",
        }
    }
}
