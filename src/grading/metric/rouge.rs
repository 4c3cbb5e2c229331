//! ROUGE (Lin 2004), as F1 over any tokens.

use std::hash::Hash;

use rustc_hash::FxHashMap;

pub fn rouge_l<T: Hash + Eq>(reference: &[T], answer: &[T]) -> f64 {
    f1(longest_common_subsequence(reference, answer), reference.len(), answer.len())
}

pub fn f1(shared: usize, reference: usize, answer: usize) -> f64 {
    if shared == 0 { 0.0 } else { 2.0 * shared as f64 / (reference + answer) as f64 }
}

/// The method is bit-parallel (Crochemore, Iliopoulos, Pinzon and Reid 2001), with a bit for each of 64 tokens of the
/// reference at a time.
fn longest_common_subsequence<T: Hash + Eq>(reference: &[T], answer: &[T]) -> usize {
    let mut numbers: FxHashMap<&T, usize> = FxHashMap::default();
    let mut number = |token| {
        let next = numbers.len();
        *numbers.entry(token).or_insert(next)
    };
    let reference: Vec<usize> = reference.iter().map(&mut number).collect();
    let answer: Vec<usize> = answer.iter().map(&mut number).collect();

    let mut places_in_block = vec![0u64; numbers.len()];
    let mut carries = vec![false; answer.len()];
    let mut length = 0;
    for block in reference.chunks(u64::BITS as usize) {
        for (bit, &token) in block.iter().enumerate() {
            places_in_block[token] |= 1 << bit;
        }
        let mut unmatched = u64::MAX;
        for (&token, carry) in answer.iter().zip(&mut carries) {
            let places = places_in_block[token];
            let (sum, carry_to_next_block) = unmatched.carrying_add(unmatched & places, *carry);
            *carry = carry_to_next_block;
            unmatched = sum | (unmatched & !places);
        }
        length += unmatched.count_zeros() as usize;
        for &token in block {
            places_in_block[token] = 0;
        }
    }
    length
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn textbook_length(reference: &[u8], answer: &[u8]) -> usize {
        let mut row = vec![0; answer.len() + 1];
        for wanted in reference {
            let above = row.clone();
            for (column, given) in answer.iter().enumerate() {
                row[column + 1] = if wanted == given { above[column] + 1 } else { above[column + 1].max(row[column]) };
            }
        }
        row[answer.len()]
    }

    proptest! {
        #![proptest_config(crate::seeded_cases(300))]

        #[test]
        fn the_bit_parallel_length_equals_the_textbook_one(reference in "[a-d]{0,200}", answer in "[a-e]{0,200}") {
            let length = longest_common_subsequence(reference.as_bytes(), answer.as_bytes());
            prop_assert_eq!(length, textbook_length(reference.as_bytes(), answer.as_bytes()));
        }
    }
}
