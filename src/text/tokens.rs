//! Guesses how many tokens a text has, without a tokeniser.

/// Filler that [`estimate_tokens`] counts as one token.
pub const ONE_TOKEN: &str = "fill";

/// The weights are in hundredths of a token.
const WEIGHT_OF_ASCII: u64 = 25;
const WEIGHT_OF_OTHERS: u64 = 70;

/// The count of a chunk this long fits a byte, and the processor adds many bytes at a time.
const CHUNK_BYTES: usize = 128;

/// Four ASCII characters make a token, and any other character is 0.7 of one.
pub fn estimate_tokens(text: &str) -> u64 {
    let ascii = count_ascii(text);
    let others = text.chars().count() as u64 - ascii;
    (ascii * WEIGHT_OF_ASCII + others * WEIGHT_OF_OTHERS).div_ceil(100)
}

fn count_ascii(text: &str) -> u64 {
    let mut total = 0;
    for chunk in text.as_bytes().chunks(CHUNK_BYTES) {
        let mut in_chunk = 0_u8;
        for byte in chunk {
            if byte.is_ascii() {
                in_chunk = in_chunk.wrapping_add(1);
            }
        }
        total += u64::from(in_chunk);
    }
    total
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chinese_costs_more_tokens_per_character_than_english() {
        assert_eq!(estimate_tokens("abcdefgh"), 2);
        assert_eq!(estimate_tokens("一二三四五六七八九十"), 7);
    }
}
