//! The overlap of two texts: ROUGE (Lin 2004), the counts for corpus BLEU (Papineni et al. 2002), and CMRC's F1.

use rustc_hash::FxHashMap;

use super::rouge::{f1, rouge_l};
use super::tokens;

/// The marks that CMRC 2018's scorer ignores.
const IGNORED: &str = "-:_*^/\\~`+=，。：？！“”；’《》·、「」（）－～『』";

/// Sums over one or more pairs of texts.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Overlap {
    pub pairs: f64,
    /// ROUGE-1, -2 and -L.
    pub rouge: [f64; 3],
    pub bleu: BleuCounts,
}

/// For n from 1 to 4 the matched n-grams, then the answer's n-grams, and last the reference's and the answer's length.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct BleuCounts([f64; 10]);

impl Overlap {
    /// With `as_sets`, an n-gram counts once however often it stands, as in the rouge-chinese package.
    pub fn add(&mut self, reference: &[&str], answer: &[&str], as_sets: bool, with_bleu: bool) {
        let mut numbers: FxHashMap<&str, u32> = FxHashMap::default();
        let [reference, answer] = [reference, answer].map(|tokens| {
            let number = |token| {
                let next = numbers.len() as u32;
                *numbers.entry(token).or_insert(next)
            };
            tokens.iter().copied().map(number).collect::<Vec<u32>>()
        });
        self.pairs += 1.0;
        self.rouge[2] += rouge_l(&reference, &answer);
        self.bleu.0[8] += reference.len() as f64;
        self.bleu.0[9] += answer.len() as f64;
        for n in 1..=if with_bleu { 4 } else { 2 } {
            let mut counts: FxHashMap<&[u32], [usize; 2]> = FxHashMap::default();
            for (side, tokens) in [&reference, &answer].into_iter().enumerate() {
                tokens.windows(n).for_each(|gram| counts.entry(gram).or_default()[side] += 1);
            }
            let counts =
                counts.into_values().map(|counts| if as_sets { counts.map(|count| count.min(1)) } else { counts });
            let [shared, in_reference, in_answer] =
                counts.fold([0; 3], |[s, r, a], [x, y]| [s + x.min(y), r + x, a + y]);
            if n <= 2 {
                self.rouge[n - 1] += f1(shared, in_reference, in_answer);
            }
            self.bleu.0[n - 1] += shared as f64;
            // As in NLTK, an answer too short to have an n-gram counts as having one.
            self.bleu.0[n + 3] += in_answer.max(1) as f64;
        }
    }
}

impl BleuCounts {
    pub fn merge(&mut self, other: &Self, weight: f64) {
        self.0.iter_mut().zip(other.0).for_each(|(sum, count)| *sum += weight * count);
    }

    /// Without smoothing.
    pub fn bleu(&self, order: usize) -> f64 {
        let (matched, total) = (&self.0[..order], &self.0[4..4 + order]);
        if matched.contains(&0.0) {
            return 0.0;
        }
        let precision =
            matched.iter().zip(total).map(|(matched, total)| (matched / total).ln()).sum::<f64>() / order as f64;
        (precision + (1.0 - self.0[8] / self.0[9]).min(0.0)).exp()
    }
}

/// Exact match and F1 against the best of the accepted answers. The F1 counts the longest run of units in common.
pub fn excerpt_match(accepted: &[String], answer: &str) -> [f64; 2] {
    let plain = |text: &str| text.trim().to_lowercase().replace(|c| IGNORED.contains(c), "");
    let answer = plain(answer);
    let answer_units = tokens::cmrc(&answer);
    let against = |gold: &String| {
        let gold = plain(gold);
        let gold_units = tokens::cmrc(&gold);
        let mut runs = vec![0; gold_units.len() + 1];
        let mut longest = 0;
        for unit in &answer_units {
            for at in (0..gold_units.len()).rev() {
                runs[at + 1] = if gold_units[at] == *unit { runs[at] + 1 } else { 0 };
                longest = longest.max(runs[at + 1]);
            }
        }
        [f64::from(gold == answer), f1(longest, gold_units.len(), answer_units.len())]
    };
    accepted.iter().map(against).fold([0.0; 2], |best, this| [best[0].max(this[0]), best[1].max(this[1])])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn overlap(reference: &str, answer: &str, as_sets: bool) -> Overlap {
        let mut overlap = Overlap::default();
        overlap.add(&tokens::bert(reference), &tokens::bert(answer), as_sets, true);
        overlap
    }

    #[test]
    fn rouge_counts_chinese_characters() {
        // Five of six characters, three of five pairs.
        assert_eq!(overlap("每日低盐饮食", "每日低糖饮食", false).rouge, [5.0 / 6.0, 0.6, 5.0 / 6.0]);
        assert_eq!(overlap("好好好", "好", false).rouge[0], 0.5);
        assert_eq!(overlap("好好好", "好", true).rouge[0], 1.0);
    }

    #[test]
    fn an_empty_answer_scores_0_and_is_counted() {
        let empty = overlap("多休息", "", false);
        assert_eq!((empty.pairs, empty.rouge, empty.bleu.bleu(1)), (1.0, [0.0; 3], 0.0));
    }

    #[test]
    fn bleu_clips_repeats_as_in_papinenis_example_and_punishes_brevity() {
        assert!(
            (overlap("the cat is on the mat", "the the the the the the the", false).bleu.bleu(1) - 2.0 / 7.0).abs()
                < 1e-12
        );
        assert!((overlap("a b c d e f", "a b c d", false).bleu.bleu(4) - (-0.5f64).exp()).abs() < 1e-12);
    }

    /// From rouge-score 0.1.2 and NLTK 3.10's `corpus_bleu`.
    #[test]
    fn rouge_and_corpus_bleu_are_those_of_the_reference_libraries() {
        let first = overlap("a b c d e f b c", "a b c d x b c", false);
        let mut bleu = first.bleu;
        bleu.merge(&overlap("g h i j k", "g h i j j k m", false).bleu, 1.0);
        let mut with_empty = overlap("a b c d e", "a b c d e", false).bleu;
        with_empty.merge(&overlap("f g", "", false).bleu, 1.0);
        let ours =
            first.rouge.into_iter().chain([bleu, with_empty].into_iter().flat_map(|it| [it.bleu(1), it.bleu(4)]));
        for (ours, theirs) in ours.zip([
            0.8,
            0.6153846153846153,
            0.8,
            0.7857142857142857,
            0.47840239768267434,
            0.5586000383630328,
            0.5093330917854971,
        ]) {
            assert!((ours - theirs).abs() < 1e-12, "{ours} is not {theirs}");
        }
    }

    #[test]
    fn an_excerpt_is_matched_by_its_longest_run() {
        let accepted = ["《本草纲目》".to_owned(), "李时珍的本草".to_owned()];
        assert_eq!(excerpt_match(&accepted, "本草纲目。"), [1.0, 1.0]);
        // 纲目 is the longest run: 2 of 4 and 2 of 4.
        assert_eq!(excerpt_match(&accepted, "本X纲目"), [0.0, 0.5]);
    }
}
