//! Whether a judge orders the answers to one question as the humans do, whatever the question's difficulty.

use serde::{Deserialize, Serialize};

use super::correlations::CorrelationEstimates;
use super::joined::MatchedAnswer;
use crate::stats::bootstrap::{Figure, SIGNED_UNIT};
use crate::stats::correlation::Correlations;
use crate::stats::{Estimate, clustered, mean_interval};

/// Two answers are enough to have an order.
const FEWEST_ANSWERS: usize = 2;

/// Means over the questions that several models answered.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct WithinCase {
    #[serde(flatten)]
    pub correlations: CorrelationEstimates,
    pub questions: usize,
    /// The questions on which both sides told the answers apart, and which therefore have a correlation.
    pub questions_used: usize,
}

struct QuestionCorrelations {
    case: usize,
    correlations: Correlations,
}

pub fn of(matches: &[MatchedAnswer], seed: u64) -> WithinCase {
    let mut questions = Vec::new();
    for answers in matches.chunk_by(answer_the_same_question) {
        if answers.len() >= FEWEST_ANSWERS {
            let pairs: Vec<(f64, f64)> = answers.iter().map(|matched| (matched.judge, matched.human)).collect();
            let correlations = Correlations::of(&pairs, FEWEST_ANSWERS);
            questions.push(QuestionCorrelations { case: answers[0].answer.case, correlations });
        }
    }
    let questions_used = questions.iter().filter(|question| question.correlations.spearman.is_ok()).count();

    let mean_of = |figure: fn(Correlations) -> Figure| {
        if questions.is_empty() {
            return Estimate::undefined("no question has rated answers from two models");
        }
        if questions_used == 0 {
            return Estimate::undefined("on every question, one side gave all answers the same score");
        }
        let defined =
            questions.iter().filter_map(|question| Some((question.case, figure(question.correlations).ok()?)));
        mean_interval(clustered(defined), SIGNED_UNIT, seed)
    };
    let correlations = CorrelationEstimates {
        spearman: mean_of(|correlations| correlations.spearman),
        pearson: mean_of(|correlations| correlations.pearson),
        kendall: mean_of(|correlations| correlations.kendall),
    };
    WithinCase { correlations, questions: questions.len(), questions_used }
}

fn answer_the_same_question(one: &MatchedAnswer, other: &MatchedAnswer) -> bool {
    one.answer.case == other.answer.case && one.answer.key.turn == other.answer.key.turn
}
