//! What a model's evaluations cost. An unknown cost is never 0, and currencies are never added up.

use serde::Serialize;

use crate::analysis::compare::Entrant;
use crate::analysis::score::{Spending, Tally};

#[derive(Debug, Default, Serialize)]
pub struct Cost {
    /// There is one for each currency.
    pub sums: Vec<Sum>,
    /// The runs whose cost is missing from the sums, wholly or in part.
    pub unknown_in: Vec<String>,
    /// Whether some of the tokens are our estimate.
    pub estimated: bool,
}

#[derive(Debug, Serialize)]
pub struct Sum {
    pub amount: f64,
    pub currency: Option<String>,
}

impl Cost {
    pub(super) fn of_answers(entrants: &[&Entrant]) -> Self {
        let mut cost = Self::default();
        for entrant in entrants {
            match &entrant.result.usage.candidate {
                Some(tally) => cost.add(tally, entrant),
                // Answers that were supplied cost something too, but no run knows what.
                None => cost.add_unknown(entrant),
            }
        }
        cost
    }

    /// Counts every call that is not the model's own. Grading by a key makes none.
    pub(super) fn of_grading(entrants: &[&Entrant]) -> Self {
        let mut cost = Self::default();
        for entrant in entrants {
            let Spending { candidate: _, judge, extractor, patient, examiner } = &entrant.result.usage;
            for tally in [judge, extractor, patient, examiner].into_iter().flatten() {
                cost.add(tally, entrant);
            }
        }
        cost
    }

    fn add(&mut self, tally: &Tally, entrant: &Entrant) {
        let Some(amount) = tally.cost else { return self.add_unknown(entrant) };
        self.estimated |= tally.estimated > 0;
        let currency = &entrant.run.plan.manifest.currency;
        match self.sums.iter_mut().find(|sum| sum.currency == *currency) {
            Some(sum) => sum.amount += amount,
            None => self.sums.push(Sum { amount, currency: currency.clone() }),
        }
    }

    fn add_unknown(&mut self, entrant: &Entrant) {
        if self.unknown_in.iter().all(|run| run != entrant.run.name) {
            self.unknown_in.push(entrant.run.name.to_owned());
        }
    }
}
