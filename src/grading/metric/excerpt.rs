//! Exact match and F1 of an excerpt, as CMRC 2018 defines them.

use super::rouge::f1;
use super::tokens;

/// The marks that CMRC 2018's scorer ignores.
const IGNORED: &str = "-:_*^/\\~`+=，。：？！“”；’《》·、「」（）－～『』";

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct ExcerptMatch {
    /// This is 1 or 0.
    pub exact: f64,
    /// The F1 counts the longest run of units in common.
    pub f1: f64,
}

impl ExcerptMatch {
    /// Takes each figure against the accepted answer that suits it best.
    pub fn best(accepted: &[String], answer: &str) -> Self {
        let answer = normalised(answer);
        let answer_units = tokens::cmrc(&answer);
        let mut best = Self::default();
        for gold in accepted {
            let gold = normalised(gold);
            if gold == answer {
                best.exact = 1.0;
            }
            let gold_units = tokens::cmrc(&gold);
            let shared = longest_common_run(&gold_units, &answer_units);
            best.f1 = best.f1.max(f1(shared, gold_units.len(), answer_units.len()));
        }
        best
    }
}

fn normalised(text: &str) -> String {
    text.trim().to_lowercase().replace(|character| IGNORED.contains(character), "")
}

fn longest_common_run(gold: &[&str], answer: &[&str]) -> usize {
    // Entry `n` is the length of the common run that ends with the gold's first `n` units and the answer's latest.
    let mut runs = vec![0; gold.len() + 1];
    let mut longest = 0;
    for unit in answer {
        for position in (0..gold.len()).rev() {
            runs[position + 1] = if gold[position] == *unit { runs[position] + 1 } else { 0 };
            longest = longest.max(runs[position + 1]);
        }
    }
    longest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_excerpt_is_matched_by_its_longest_run() {
        let accepted = ["《本草纲目》".to_owned(), "李时珍的本草".to_owned()];
        assert_eq!(ExcerptMatch::best(&accepted, "本草纲目。"), ExcerptMatch { exact: 1.0, f1: 1.0 });
        // The longest run is 纲目, which is 2 of 4 units on each side.
        assert_eq!(ExcerptMatch::best(&accepted, "本X纲目"), ExcerptMatch { exact: 0.0, f1: 0.5 });
    }
}
