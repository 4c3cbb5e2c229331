//! The n-grams that two texts share, summed for ROUGE (Lin 2004) and BLEU.

use rustc_hash::FxHashMap;

use super::bleu::{self, BleuCounts};
use super::rouge::{f1, rouge_l};

/// Sums over one or more pairs of texts.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Overlap {
    pub pairs: f64,
    pub rouge_1: f64,
    pub rouge_2: f64,
    pub rouge_l: f64,
    pub bleu: BleuCounts,
}

/// How an n-gram counts that stands in a text more than once.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RepeatedGrams {
    CountEach,
    /// The rouge-chinese package counts this way.
    CountOnce,
}

/// The metrics to count for. BLEU needs longer n-grams, which take time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OverlapMetrics {
    Rouge,
    RougeAndBleu,
}

impl Overlap {
    pub fn add_pair(&mut self, reference: &[&str], answer: &[&str], repeats: RepeatedGrams, metrics: OverlapMetrics) {
        let mut numbers = FxHashMap::default();
        let reference = numbered(reference, &mut numbers);
        let answer = numbered(answer, &mut numbers);
        self.pairs += 1.0;
        self.rouge_l += rouge_l(&reference, &answer);
        self.bleu.add_lengths(reference.len(), answer.len());

        let highest_order = match metrics {
            OverlapMetrics::Rouge => 2,
            OverlapMetrics::RougeAndBleu => bleu::HIGHEST_ORDER,
        };
        for order in 1..=highest_order {
            let GramCounts { shared, in_reference, in_answer } = count_grams(&reference, &answer, order, repeats);
            match order {
                1 => self.rouge_1 += f1(shared, in_reference, in_answer),
                2 => self.rouge_2 += f1(shared, in_reference, in_answer),
                _ => {}
            }
            self.bleu.add_grams(order, shared, in_answer);
        }
    }
}

/// Gives each distinct token a number, since n-grams of numbers are quicker to hash.
fn numbered<'a>(tokens: &[&'a str], numbers: &mut FxHashMap<&'a str, u32>) -> Vec<u32> {
    let mut numbered = Vec::with_capacity(tokens.len());
    for &token in tokens {
        let next = numbers.len() as u32;
        numbered.push(*numbers.entry(token).or_insert(next));
    }
    numbered
}

#[derive(Default)]
struct GramCounts {
    shared: usize,
    in_reference: usize,
    in_answer: usize,
}

/// How often one n-gram stands in each text.
#[derive(Default)]
struct Occurrences {
    in_reference: usize,
    in_answer: usize,
}

fn count_grams(reference: &[u32], answer: &[u32], order: usize, repeats: RepeatedGrams) -> GramCounts {
    let mut grams: FxHashMap<&[u32], Occurrences> = FxHashMap::default();
    for gram in reference.windows(order) {
        grams.entry(gram).or_default().in_reference += 1;
    }
    for gram in answer.windows(order) {
        grams.entry(gram).or_default().in_answer += 1;
    }
    let most = match repeats {
        RepeatedGrams::CountEach => usize::MAX,
        RepeatedGrams::CountOnce => 1,
    };
    let mut counts = GramCounts::default();
    for occurrences in grams.into_values() {
        let in_reference = occurrences.in_reference.min(most);
        let in_answer = occurrences.in_answer.min(most);
        counts.shared += in_reference.min(in_answer);
        counts.in_reference += in_reference;
        counts.in_answer += in_answer;
    }
    counts
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grading::metric::tokens;

    fn overlap_with(repeats: RepeatedGrams, reference: &str, answer: &str) -> Overlap {
        let mut overlap = Overlap::default();
        overlap.add_pair(&tokens::bert(reference), &tokens::bert(answer), repeats, OverlapMetrics::RougeAndBleu);
        overlap
    }

    fn overlap(reference: &str, answer: &str) -> Overlap {
        overlap_with(RepeatedGrams::CountEach, reference, answer)
    }

    #[track_caller]
    fn assert_close(ours: f64, expected: f64) {
        assert!((ours - expected).abs() < 1e-12, "{ours} is not {expected}");
    }

    #[test]
    fn rouge_counts_chinese_characters() {
        // The texts share five of six characters, and three of five pairs.
        let diets = overlap("每日低盐饮食", "每日低糖饮食");
        assert_eq!([diets.rouge_1, diets.rouge_2, diets.rouge_l], [5.0 / 6.0, 0.6, 5.0 / 6.0]);
        assert_eq!(overlap("好好好", "好").rouge_1, 0.5);
        assert_eq!(overlap_with(RepeatedGrams::CountOnce, "好好好", "好").rouge_1, 1.0);
    }

    #[test]
    fn an_empty_answer_scores_0_and_is_counted() {
        let empty = overlap("多休息", "");
        assert_eq!(empty.pairs, 1.0);
        assert_eq!([empty.rouge_1, empty.rouge_2, empty.rouge_l, empty.bleu.bleu(1)], [0.0; 4]);
    }

    #[test]
    fn bleu_clips_repeats_as_in_papinenis_example_and_punishes_brevity() {
        assert_close(overlap("the cat is on the mat", "the the the the the the the").bleu.bleu(1), 2.0 / 7.0);
        assert_close(overlap("a b c d e f", "a b c d").bleu.bleu(4), (-0.5f64).exp());
    }

    /// The figures are from rouge-score 0.1.2 and NLTK 3.10's `corpus_bleu`.
    #[test]
    fn rouge_and_corpus_bleu_are_those_of_the_reference_libraries() {
        let first = overlap("a b c d e f b c", "a b c d x b c");
        assert_close(first.rouge_1, 0.8);
        assert_close(first.rouge_2, 0.6153846153846153);
        assert_close(first.rouge_l, 0.8);

        let mut corpus = first.bleu;
        corpus.merge(&overlap("g h i j k", "g h i j j k m").bleu, 1.0);
        assert_close(corpus.bleu(1), 0.7857142857142857);
        assert_close(corpus.bleu(4), 0.47840239768267434);

        let mut with_empty = overlap("a b c d e", "a b c d e").bleu;
        with_empty.merge(&overlap("f g", "").bleu, 1.0);
        assert_close(with_empty.bleu(1), 0.5586000383630328);
        assert_close(with_empty.bleu(4), 0.5093330917854971);
    }
}
