//! Decides who could be first, on one task or by the mean over several. Models are known by their positions.

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::analysis::compare::Pair;
use crate::analysis::score::{Assumption, Bounds};
use crate::stats::settle;
use crate::stats::significance::{Contrast, holm, is_beyond_chance};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum BestAnswer {
    Lead,
    Tie,
    Undecided,
    Single,
}

pub struct Contest<'a> {
    pub models: usize,
    /// Each has the same models, in the same order.
    pub tasks: Vec<Bounds<'a>>,
    /// Gives `compare`'s test of the first model against the second. A suite's mean has none.
    pub compared: &'a (dyn Fn(usize, usize) -> Option<Pair> + Sync),
}

pub struct Outcome {
    pub answer: BestAnswer,
    /// The models that could be first.
    pub contenders: Vec<usize>,
    /// With a lead, the largest corrected p-value against any other model, with the gaps counted against the leader.
    pub p_value: Option<f64>,
    /// Each pair is a model and one that it beats.
    wins: FxHashSet<[usize; 2]>,
}

impl Outcome {
    pub fn beats(&self, one: usize, other: usize) -> bool {
        self.wins.contains(&[one, other])
    }
}

/// A pair's test with every gap counted against the model that is ahead.
struct Duel {
    ahead: usize,
    behind: usize,
    p_value: Option<f64>,
}

impl Contest<'_> {
    pub fn outcome(&self) -> Outcome {
        if self.models == 1 {
            let wins = FxHashSet::default();
            return Outcome { answer: BestAnswer::Single, contenders: vec![0], p_value: None, wins };
        }
        let won = self.sure_wins();
        let wins: FxHashSet<[usize; 2]> = won.iter().map(|duel| [duel.ahead, duel.behind]).collect();
        let unbeaten: Vec<usize> =
            (0..self.models).filter(|&model| won.iter().all(|duel| duel.behind != model)).collect();
        // Being ahead beyond chance does not carry over from pair to pair, so one unbeaten model need not lead all.
        let contenders = match unbeaten[..] {
            [only] => (0..self.models).filter(|&model| !wins.contains(&[only, model])).collect(),
            _ => unbeaten,
        };
        if let [leader] = contenders[..] {
            let p_values = won.iter().filter(|duel| duel.ahead == leader).filter_map(|duel| duel.p_value);
            return Outcome { answer: BestAnswer::Lead, contenders, p_value: p_values.max_by(f64::total_cmp), wins };
        }
        let is_open = pairs_of(&contenders).into_iter().any(|[one, other]| self.gaps_could_part(one, other));
        let answer = if is_open { BestAnswer::Undecided } else { BestAnswer::Tie };
        Outcome { answer, contenders, p_value: None, wins }
    }

    /// Whether the one's figure stays ahead of the other's whatever their gaps hold. That says nothing about chance.
    pub fn stays_ahead(&self, one: usize, other: usize) -> bool {
        self.is_ahead(Assumption::worst(one), Assumption::best(other))
    }

    /// The duels that are won beyond chance, with corrected p-values.
    fn sure_wins(&self) -> Vec<Duel> {
        let all: Vec<usize> = (0..self.models).collect();
        let mut duels: Vec<Duel> = pairs_of(&all).into_par_iter().map(|[one, other]| self.duel(one, other)).collect();
        let p_values: Vec<Option<f64>> = duels.iter().map(|duel| duel.p_value).collect();
        for (duel, adjusted) in duels.iter_mut().zip(holm(&p_values)) {
            duel.p_value = adjusted;
        }
        duels.retain(|duel| {
            let is_won = |pair: Pair| pair.is_significant() && pair.lead().is_some_and(|lead| lead > 0.0);
            is_beyond_chance(duel.p_value) && (self.compared)(duel.ahead, duel.behind).is_none_or(is_won)
        });
        duels
    }

    fn duel(&self, one: usize, other: usize) -> Duel {
        for [ahead, behind] in [[one, other], [other, one]] {
            let leader = Assumption::worst(ahead);
            let follower = Assumption::best(behind);
            if !self.is_ahead(leader, follower) {
                continue;
            }
            let p_value = match (self.compared)(ahead, behind) {
                Some(pair) if !self.has_gaps(one) && !self.has_gaps(other) => pair.p,
                _ => self.p_value(leader, follower),
            };
            return Duel { ahead, behind, p_value };
        }
        Duel { ahead: one, behind: other, p_value: Some(1.0) }
    }

    /// Whether the two were never compared, or some scores in their gaps would set them apart.
    fn gaps_could_part(&self, one: usize, other: usize) -> bool {
        if !self.share_scores(one, other) {
            return true;
        }
        if !self.has_gaps(one) && !self.has_gaps(other) {
            return false;
        }
        let could_win = |[ahead, behind]: [usize; 2]| {
            let leader = Assumption::best(ahead);
            let follower = Assumption::worst(behind);
            self.is_ahead(leader, follower) && is_beyond_chance(self.p_value(leader, follower))
        };
        (self.compared)(one, other).is_some_and(|pair| pair.is_significant())
            || [[one, other], [other, one]].into_iter().any(could_win)
    }

    fn has_gaps(&self, model: usize) -> bool {
        self.tasks.iter().any(|task| task.has_gaps(model))
    }

    fn share_scores(&self, one: usize, other: usize) -> bool {
        self.tasks.iter().all(|task| task.share_a_scored_question(one, other))
    }

    fn is_ahead(&self, one: Assumption, other: Assumption) -> bool {
        let lead: Option<f64> = self.tasks.iter().map(|task| task.margin(one, other)).sum();
        lead.is_some_and(|lead| settle(lead) > 0.0)
    }

    fn p_value(&self, one: Assumption, other: Assumption) -> Option<f64> {
        let leads: Option<Vec<Contrast>> = self.tasks.iter().map(|task| task.lead(one, other)).collect();
        Some(Contrast::mean_of(&leads?).p_value())
    }
}

fn pairs_of(models: &[usize]) -> Vec<[usize; 2]> {
    let mut pairs = Vec::new();
    for (position, &one) in models.iter().enumerate() {
        pairs.extend(models[position + 1..].iter().map(|&other| [one, other]));
    }
    pairs
}
