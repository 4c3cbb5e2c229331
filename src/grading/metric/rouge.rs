//! ROUGE (Lin 2004), as F1 over any tokens.

use std::hash::Hash;

use rustc_hash::FxHashMap;

pub fn rouge_l<T: Hash + Eq>(reference: &[T], answer: &[T]) -> f64 {
    f1(longest_common_subsequence(reference, answer), reference.len(), answer.len())
}

pub fn f1(shared: usize, reference: usize, answer: usize) -> f64 {
    if shared == 0 { 0.0 } else { 2.0 * shared as f64 / (reference + answer) as f64 }
}

/// Bit-parallel (Crochemore, Iliopoulos, Pinzon and Reid 2001), 64 tokens of `a` at a time.
fn longest_common_subsequence<T: Hash + Eq>(a: &[T], b: &[T]) -> usize {
    let mut numbers: FxHashMap<&T, usize> = FxHashMap::default();
    let mut number = |token| {
        let next = numbers.len();
        *numbers.entry(token).or_insert(next)
    };
    let (a, b): (Vec<usize>, Vec<usize>) = (a.iter().map(&mut number).collect(), b.iter().map(&mut number).collect());
    let mut places = vec![0u64; numbers.len()];
    let mut carries = vec![false; b.len()];
    let mut length = 0;
    for block in a.chunks(64) {
        block.iter().enumerate().for_each(|(bit, &token)| places[token] |= 1 << bit);
        let mut unmatched = u64::MAX;
        for (&token, carry) in b.iter().zip(&mut carries) {
            let sum;
            (sum, *carry) = unmatched.carrying_add(unmatched & places[token], *carry);
            unmatched = sum | (unmatched & !places[token]);
        }
        length += unmatched.count_zeros() as usize;
        block.iter().for_each(|&token| places[token] = 0);
    }
    length
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded_cases(300))]

        #[test]
        fn the_bit_parallel_length_equals_the_textbook_one(a in "[a-d]{0,200}", b in "[a-e]{0,200}") {
            let mut row = vec![0; b.len() + 1];
            for x in a.bytes() {
                let above = row.clone();
                b.bytes().enumerate().for_each(|(at, y)| row[at + 1] = if x == y { above[at] + 1 } else { above[at + 1].max(row[at]) });
            }
            prop_assert_eq!(longest_common_subsequence(a.as_bytes(), b.as_bytes()), row[b.len()]);
        }
    }
}
