//! Finds the standard terms that a diagnosis may stand for, from the two texts alone.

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

type Gram = (char, char);

pub struct Index<'a> {
    terms: Vec<&'a str>,
    /// For each character and pair of characters, its weight and the terms that have it.
    postings: FxHashMap<Gram, (f32, Vec<u32>)>,
    masses: Vec<f32>,
}

fn plain(text: &str) -> String {
    text.chars().map(half_width).flat_map(char::to_lowercase).collect()
}

fn grams(text: &str) -> IndexSet<Gram> {
    let chars: Vec<char> = text.chars().collect();
    let pairs = chars.windows(2).map(|pair| (pair[0], pair[1])).filter(|pair| pair.1.is_alphanumeric());
    chars.iter().map(|&c| (c, '\0')).chain(pairs).filter(|gram| gram.0.is_alphanumeric()).collect()
}

impl<'a> Index<'a> {
    pub fn new(terms: impl Iterator<Item = &'a str>) -> Self {
        let terms: Vec<&str> = terms.collect();
        let mut postings: FxHashMap<Gram, (f32, Vec<u32>)> = FxHashMap::default();
        let all: Vec<IndexSet<Gram>> = terms.iter().map(|term| grams(&plain(term))).collect();
        for (grams, number) in all.iter().zip(0..) {
            grams.iter().for_each(|&gram| postings.entry(gram).or_default().1.push(number));
        }
        postings
            .values_mut()
            .for_each(|(weight, holders)| *weight = (1.0 + terms.len() as f32 / holders.len() as f32).ln());
        let masses = all.iter().map(|grams| grams.iter().map(|gram| postings[gram].0).sum()).collect();
        Self { terms, postings, masses }
    }

    /// A text often holds several diagnoses, so the whole and each part take turns to name their next best term.
    pub fn candidates(&self, text: &str, count: usize) -> Vec<String> {
        let text = plain(text);
        let parts = text
            .split(|c: char| ",;、()?伴并".contains(c) || c.is_whitespace())
            .filter(|part| part.chars().count() > 1 && *part != text);
        let mut queries: Vec<String> = std::iter::once(&*text).chain(parts.take(8)).map(with_glossary).collect();
        queries.dedup();
        let rankings: Vec<Vec<u32>> = queries.iter().flat_map(|query| self.rankings(query, count)).collect();
        let mut chosen = IndexSet::new();
        for place in 0..count {
            chosen.extend(rankings.iter().filter_map(|ranking| ranking.get(place)));
        }
        chosen.into_iter().take(count).map(|&term: &u32| self.terms[term as usize].to_owned()).collect()
    }

    /// By likeness to the whole query, and by how much of the term the query covers, which finds short terms such as 癌.
    fn rankings(&self, query: &str, count: usize) -> [Vec<u32>; 2] {
        let mut shared = vec![0.0f32; self.terms.len()];
        for (weight, holders) in grams(query).iter().filter_map(|gram| self.postings.get(gram)) {
            holders.iter().for_each(|&term| shared[term as usize] += weight);
        }
        [0.5, 0.9].map(|power| {
            let scored = shared.iter().zip(&self.masses).zip(0..).filter(|((shared, _), _)| **shared > 0.0);
            let mut scored: Vec<(f32, u32)> =
                scored.map(|((shared, mass), term)| (shared / mass.powf(power), term)).collect();
            let best_first = |a: &(f32, u32), b: &(f32, u32)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1));
            if scored.len() > count {
                scored.select_nth_unstable_by(count, best_first);
                scored.truncate(count);
            }
            scored.sort_unstable_by(best_first);
            scored.into_iter().map(|(_, term)| term).collect()
        })
    }
}

fn with_glossary(query: &str) -> String {
    GLOSSARY.iter().fold(query.to_owned(), |query, (word, term)| match query.contains(word) {
        true => format!(
            "{query} {}",
            query.split(' ').next_back().filter(|it| it.contains(word)).unwrap_or(word).replace(word, term)
        ),
        false => query,
    })
}
