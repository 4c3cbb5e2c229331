//! Seeded property tests that feed mutated and arbitrary input to everything that reads what we did not write.
//!
//! `CLINJUDGE_FUZZ=100 cargo test --lib fuzz::` runs a hundred times the cases, from a seed of 100.

mod files;
mod replies;
mod rows;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

fn cases(usual: u32) -> Config {
    let factor = std::env::var("CLINJUDGE_FUZZ").map_or(1, |it| it.parse().expect("CLINJUDGE_FUZZ is a whole number"));
    Config { rng_seed: RngSeed::Fixed(u64::from(factor)), ..crate::seeded_cases(usual.saturating_mul(factor)) }
}

pub fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/fixtures/files/{name}.parquet", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// Syntax, numbers at the edges of their types, and characters whose length changes with their case or form.
const TOKENS: &str = "\"|'|,|;|\t|\n|\r|\n\n| |{|}|[|]|(|)|<|>|:|=|\\|/|*|#|-|.|```|\\ud800|\\u0000|\0|null|NaN|[]|{}|0|1|-1|\
    1e999|255|4294967295|18446744073709551615|99999999999999999999|A|Z|İ|ß|ﬁ|㎡|é|e\u{301}|\u{feff}|\u{a0}|\u{3000}|\u{1f}|\
    👩‍🔬|５|Ｂ|：|，|；|。|“|”|（|｛|分|不|答案|</think>";

#[derive(Debug, Clone)]
enum Edit {
    Insert(&'static str),
    Replace(&'static str),
    Overwrite(Vec<u8>),
    Delete(usize),
    Repeat(usize, usize),
    CopyFrom(Index, usize),
    Cut,
}

fn edits() -> impl Strategy<Value = Vec<(Index, Edit)>> {
    let token = || select(TOKENS.split('|').chain(["|"]).collect::<Vec<_>>());
    let edit = prop_oneof![
        6 => token().prop_map(Edit::Insert),
        4 => token().prop_map(Edit::Replace),
        2 => vec(any::<u8>(), 1..3).prop_map(Edit::Overwrite),
        3 => (1..12_usize).prop_map(Edit::Delete),
        1 => (1..12_usize, 1..300_usize).prop_map(|(length, times)| Edit::Repeat(length, times)),
        3 => (any::<Index>(), 1..40_usize).prop_map(|(from, length)| Edit::CopyFrom(from, length)),
        1 => Just(Edit::Cut),
    ];
    vec((any::<Index>(), edit), 1..5)
}

/// Text is edited between characters, since most broken UTF-8 would get no further than the decoder.
fn mutated(original: &[u8], edits: &[(Index, Edit)]) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for (at, edit) in edits {
        let text = str::from_utf8(&bytes).ok();
        let place = |at: usize| text.map_or(at.min(bytes.len()), |text| text.ceil_char_boundary(at));
        let span = |at: &Index, length: usize| {
            let start = place(at.index(bytes.len() + 1));
            start..place(start + length)
        };
        let (length, new) = match edit {
            Edit::Insert(token) => (0, token.as_bytes().to_vec()),
            Edit::Replace(token) => (1, token.as_bytes().to_vec()),
            Edit::Overwrite(new) => (new.len(), new.clone()),
            Edit::Delete(length) => (*length, Vec::new()),
            Edit::Repeat(length, times) => (0, bytes[span(at, *length)].repeat(*times)),
            Edit::CopyFrom(from, length) => (0, bytes[span(from, *length)].to_vec()),
            Edit::Cut => (bytes.len(), Vec::new()),
        };
        bytes.splice(span(at, length), new);
    }
    bytes
}

/// Mostly one of `samples` with a few edits, and now and then any text at all.
fn text_like(samples: &'static [&'static str]) -> impl Strategy<Value = String> {
    let edited = |(sample, edits): (&str, Vec<_>)| String::from_utf8_lossy(&mutated(sample.as_bytes(), &edits)).into();
    prop_oneof![9 => (select(samples), edits()).prop_map(edited), 1 => vec(any::<char>(), 0..60).prop_map(String::from_iter)]
}
