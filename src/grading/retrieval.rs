//! Finds the standard terms that a diagnosis may stand for, from the two texts alone.

use std::cmp::Ordering;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use crate::text::characters::half_width;

/// Everyday words, and what ICD-10 calls them.
const GLOSSARY: [(&str, &str); 16] = [
    ("ca", "癌"),
    ("癌", "恶性肿瘤"),
    ("肉瘤", "恶性肿瘤"),
    ("转移", "继发恶性肿瘤"),
    ("肿物", "占位"),
    ("占位", "肿物"),
    ("包块", "肿物"),
    ("化疗", "化学治疗"),
    ("放疗", "放射治疗"),
    ("冠心病", "冠状动脉粥样硬化性心脏病"),
    ("上感", "上呼吸道感染"),
    ("孕", "妊娠状态"),
    ("外伤", "损伤"),
    ("心衰", "心力衰竭"),
    ("房颤", "心房颤动"),
    ("乙肝", "乙型病毒性肝炎"),
];

/// These stand between the diagnoses of one text, as white space does.
const SEPARATORS: &str = ",;、()?伴并";

/// At most this many parts of a text are searched for by themselves.
const MOST_PARTS: usize = 8;

/// A term's score is the weight that it shares with the query, over a power of its own weight. This power ranks terms
/// by their likeness to the whole query.
const LIKENESS_POWER: f32 = 0.5;
/// This one ranks them by how much of the term the query covers, which finds short terms such as 癌.
const COVERAGE_POWER: f32 = 0.9;

/// Two characters in a row, or one character and [`NO_SECOND`].
type Gram = (char, char);
const NO_SECOND: char = '\0';

/// The standard terms, which are known by their position.
pub struct Index<'a> {
    terms: Vec<&'a str>,
    postings: FxHashMap<Gram, Posting>,
    /// The weights of each term's grams, summed.
    term_weights: Vec<f32>,
}

/// The terms that have a gram. The fewer they are, the more it weighs.
#[derive(Default)]
struct Posting {
    weight: f32,
    terms: Vec<u32>,
}

struct ScoredTerm {
    score: f32,
    term: u32,
}

impl<'a> Index<'a> {
    pub fn new(terms: impl Iterator<Item = &'a str>) -> Self {
        let terms: Vec<&str> = terms.collect();
        let grams_by_term: Vec<IndexSet<Gram>> = terms.iter().map(|term| grams(&normalised(term))).collect();
        let mut postings: FxHashMap<Gram, Posting> = FxHashMap::default();
        for (term, grams) in (0..).zip(&grams_by_term) {
            for &gram in grams {
                postings.entry(gram).or_default().terms.push(term);
            }
        }
        for posting in postings.values_mut() {
            posting.weight = (1.0 + terms.len() as f32 / posting.terms.len() as f32).ln();
        }
        let term_weights =
            grams_by_term.iter().map(|grams| grams.iter().map(|gram| postings[gram].weight).sum()).collect();
        Self { terms, postings, term_weights }
    }

    /// A text often holds several diagnoses, so the whole and each part take turns to name their next best term.
    pub fn candidates(&self, text: &str, count: usize) -> Vec<String> {
        let mut rankings = Vec::new();
        for query in queries(text) {
            let shared_weights = self.shared_weights(&query);
            rankings.push(self.best_terms(&shared_weights, LIKENESS_POWER, count));
            rankings.push(self.best_terms(&shared_weights, COVERAGE_POWER, count));
        }
        let mut chosen: IndexSet<u32> = IndexSet::new();
        for place in 0..count {
            chosen.extend(rankings.iter().filter_map(|ranking| ranking.get(place)).map(|scored| scored.term));
        }
        chosen.into_iter().take(count).map(|term| self.terms[term as usize].to_owned()).collect()
    }

    /// For each term, the weight of the grams that it has in common with the query.
    fn shared_weights(&self, query: &str) -> Vec<f32> {
        let mut shared_weights = vec![0.0; self.terms.len()];
        for posting in grams(query).iter().filter_map(|gram| self.postings.get(gram)) {
            for &term in &posting.terms {
                shared_weights[term as usize] += posting.weight;
            }
        }
        shared_weights
    }

    fn best_terms(&self, shared_weights: &[f32], power: f32, count: usize) -> Vec<ScoredTerm> {
        let mut scored = Vec::new();
        for (term, (&shared, own)) in (0..).zip(shared_weights.iter().zip(&self.term_weights)) {
            if shared > 0.0 {
                scored.push(ScoredTerm { score: shared / own.powf(power), term });
            }
        }
        if scored.len() > count {
            scored.select_nth_unstable_by(count, best_first);
            scored.truncate(count);
        }
        scored.sort_unstable_by(best_first);
        scored
    }
}

fn best_first(first: &ScoredTerm, second: &ScoredTerm) -> Ordering {
    second.score.total_cmp(&first.score).then(first.term.cmp(&second.term))
}

fn normalised(text: &str) -> String {
    text.chars().map(half_width).flat_map(char::to_lowercase).collect()
}

/// Each letter or digit, and then each two that stand together.
fn grams(text: &str) -> IndexSet<Gram> {
    let singles = text.chars().filter(|character| character.is_alphanumeric()).map(|character| (character, NO_SECOND));
    let neighbours = text.chars().zip(text.chars().skip(1));
    let pairs = neighbours.filter(|(first, second)| first.is_alphanumeric() && second.is_alphanumeric());
    singles.chain(pairs).collect()
}

/// The whole text, and then its parts.
fn queries(text: &str) -> Vec<String> {
    let text = normalised(text);
    let parts = text
        .split(|character: char| SEPARATORS.contains(character) || character.is_whitespace())
        .filter(|part| part.chars().count() > 1 && *part != text);
    let mut queries = vec![with_glossary(&text)];
    queries.extend(parts.take(MOST_PARTS).map(with_glossary));
    queries.dedup();
    queries
}

/// Appends the standard wording of each everyday word, in its phrase if that is the last: 肺ca gets 肺癌 and 肺恶性肿瘤.
fn with_glossary(query: &str) -> String {
    let mut query = query.to_owned();
    for (word, term) in GLOSSARY {
        if !query.contains(word) {
            continue;
        }
        let last_phrase = query.rsplit(' ').next().unwrap_or_default();
        let reworded = if last_phrase.contains(word) { last_phrase.replace(word, term) } else { term.to_owned() };
        query.push(' ');
        query.push_str(&reworded);
    }
    query
}
