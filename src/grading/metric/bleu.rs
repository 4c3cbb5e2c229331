//! Corpus BLEU (Papineni et al. 2002), from counts that can be summed over texts.

/// BLEU counts n-grams up to this length.
pub const HIGHEST_ORDER: usize = 4;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct BleuCounts {
    /// The counts of single tokens come first, then those of pairs, and so on.
    by_order: [OrderCounts; HIGHEST_ORDER],
    reference_length: f64,
    answer_length: f64,
}

/// The answer's n-grams of one length.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
struct OrderCounts {
    matched: f64,
    total: f64,
}

impl BleuCounts {
    pub(super) fn add_lengths(&mut self, reference: usize, answer: usize) {
        self.reference_length += reference as f64;
        self.answer_length += answer as f64;
    }

    pub(super) fn add_grams(&mut self, order: usize, matched: usize, in_answer: usize) {
        let counts = &mut self.by_order[order - 1];
        counts.matched += matched as f64;
        // As in NLTK, an answer too short to have an n-gram counts as having one.
        counts.total += in_answer.max(1) as f64;
    }

    /// The counts that an empty answer to the same reference would have.
    pub fn of_no_answer(&self) -> Self {
        let by_order = [OrderCounts { matched: 0.0, total: 1.0 }; HIGHEST_ORDER];
        Self { by_order, reference_length: self.reference_length, answer_length: 0.0 }
    }

    /// The counts that the reference itself would have.
    pub fn of_the_reference(&self) -> Self {
        let by_order = std::array::from_fn(|position| {
            let grams = (self.reference_length - position as f64).max(0.0);
            OrderCounts { matched: grams, total: grams.max(1.0) }
        });
        Self { by_order, reference_length: self.reference_length, answer_length: self.reference_length }
    }

    pub fn merge(&mut self, other: &Self, weight: f64) {
        for (sums, counts) in self.by_order.iter_mut().zip(&other.by_order) {
            sums.matched += weight * counts.matched;
            sums.total += weight * counts.total;
        }
        self.reference_length += weight * other.reference_length;
        self.answer_length += weight * other.answer_length;
    }

    /// BLEU over the n-grams up to the length `order`, without smoothing.
    pub fn bleu(&self, order: usize) -> f64 {
        let orders = &self.by_order[..order];
        if orders.iter().any(|counts| counts.matched == 0.0) {
            return 0.0;
        }
        let log_precisions: f64 = orders.iter().map(|counts| (counts.matched / counts.total).ln()).sum();
        let log_brevity_penalty = (1.0 - self.reference_length / self.answer_length).min(0.0);
        (log_precisions / order as f64 + log_brevity_penalty).exp()
    }
}
