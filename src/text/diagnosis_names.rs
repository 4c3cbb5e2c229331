//! The words that give a diagnosis away, and where a text has them. It knows spellings, and few synonyms.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::characters::{half_width, is_han};
use super::disease_cores::shorter_names_of;
use super::whose_disease::is_the_speakers_own;

/// A part of a diagnosis that is shorter, such as 妊娠 of 妊娠合并糖尿病, is an everyday word.
const SHORTEST_PART: usize = 3;
const SHORTEST_ABBREVIATION: usize = 3;
/// The s of a shorter word, such as AIDS, is no plural.
const SHORTEST_PLURAL: usize = 5;
const SIDES: [&str; 3] = ["左侧", "右侧", "双侧"];
const ENDS_OF_A_DISEASE: [&str; 7] = ["病", "炎", "癌", "症", "征", "disease", "syndrome"];
/// After one of these that the diagnosis lacks, its core is another disease.
const COURSES: [&str; 6] = ["陈旧性", "慢性", "急性", "chronic", "acute", "previous"];
/// No name is found across one of these.
const CLAUSE_ENDS: [char; 7] = [',', ';', '。', '、', '?', '!', '\n'];

static BRACKETS: LazyLock<Regex> = LazyLock::new(|| pattern(r"[（(](?<inside>[^（()）]*)[)）]"));
static BETWEEN_DIAGNOSES: LazyLock<Regex> = LazyLock::new(|| pattern(r"[；;，,。\n①-⑳]|(?:^|\s)[0-9]+[.、)）]|\s{2,}"));
static BEFORE_A_COMPLICATION: LazyLock<Regex> = LazyLock::new(|| pattern("合并|伴"));

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

pub struct DiagnosisNames {
    /// The longest comes first.
    names: Vec<Name>,
    other_courses: Vec<&'static str>,
}

struct Name {
    words: Vec<String>,
    /// ALL is a leukaemia only in capitals.
    is_an_abbreviation: bool,
}

/// A Chinese character, a run of other letters and digits, or the end of a clause.
struct Word {
    folded: String,
    place: Range<usize>,
}

impl DiagnosisNames {
    pub fn new(diagnosis: &str, other_names: &[String]) -> Self {
        let mut spellings = spellings_of(diagnosis);
        spellings.extend(other_names.iter().flat_map(|name| spellings_of(name)));
        let mut names: Vec<Name> = spellings.iter().filter_map(|spelling| Name::new(spelling)).collect();
        names.sort_by_key(|name| std::cmp::Reverse(name.words.len()));
        let is_its_own = |course: &str| spellings.iter().any(|spelling| spelling.to_lowercase().contains(course));
        let mut other_courses = Vec::new();
        if COURSES.into_iter().any(is_its_own) {
            other_courses.extend(COURSES.into_iter().filter(|course| !is_its_own(course)));
        }
        Self { names, other_courses }
    }

    pub fn are_in(&self, text: &str) -> bool {
        !self.places_in(text).is_empty()
    }

    /// The bytes of each mention, in order.
    pub fn places_in(&self, text: &str) -> Vec<Range<usize>> {
        let words = words_of(text);
        let mut places = Vec::new();
        let mut rest = &words[..];
        while let Some(first) = rest.first() {
            match self.names.iter().find(|name| name.begins(rest, text)) {
                Some(name) => {
                    let before = text[..first.place.start].trim_end();
                    if !self.other_courses.iter().any(|course| before.ends_with(course)) {
                        places.push(first.place.start..rest[name.words.len() - 1].place.end);
                    }
                    rest = &rest[name.words.len()..];
                }
                None => rest = &rest[1..],
            }
        }
        places
    }

    /// The mentions that are neither denied nor of a relative.
    pub fn own_places_in(&self, text: &str) -> Vec<Range<usize>> {
        self.places_in(text).into_iter().filter(|place| is_the_speakers_own(text, place)).collect()
    }

    pub fn replaced_in(&self, text: &str, replacement: &str) -> String {
        Self::replaced_at(self.places_in(text), text, replacement)
    }

    /// A denial and a relative's disease are history, and stay.
    pub fn own_replaced_in(&self, text: &str, replacement: &str) -> String {
        Self::replaced_at(self.own_places_in(text), text, replacement)
    }

    fn replaced_at(places: Vec<Range<usize>>, text: &str, replacement: &str) -> String {
        let mut replaced = String::with_capacity(text.len());
        let mut copied = 0;
        for place in places {
            replaced.push_str(&text[copied..place.start]);
            replaced.push_str(replacement);
            copied = place.end;
        }
        replaced.push_str(&text[copied..]);
        replaced
    }
}

impl Name {
    fn new(spelling: &str) -> Option<Self> {
        let spelling = spelling.trim_matches(|character: char| !character.is_alphanumeric());
        let words: Vec<String> = words_of(spelling).into_iter().map(|word| word.folded).collect();
        if words.is_empty() {
            return None;
        }
        Some(Self { words, is_an_abbreviation: is_in_capitals(spelling) })
    }

    fn begins(&self, words: &[Word], text: &str) -> bool {
        let Some(beginning) = words.get(..self.words.len()) else { return false };
        self.words.iter().zip(beginning).all(|(own, word)| *own == word.folded)
            && (!self.is_an_abbreviation || is_in_capitals(&text[beginning[0].place.clone()]))
    }
}

/// A reference often lists further diagnoses, a side or a grade, and the main disease gives it away without them.
fn spellings_of(diagnosis: &str) -> Vec<String> {
    let mut spellings = vec![diagnosis.to_owned()];
    let Some(main) = first_diagnosis_in(diagnosis) else { return spellings };
    for brackets in BRACKETS.captures_iter(main) {
        let inside = brackets["inside"].trim();
        let is_an_abbreviation = is_in_capitals(inside) && inside.len() >= SHORTEST_ABBREVIATION;
        if is_an_abbreviation || ENDS_OF_A_DISEASE.iter().any(|end| inside.ends_with(end)) {
            spellings.push(inside.to_owned());
        }
    }

    let without_brackets = BRACKETS.replace_all(diagnosis, "");
    let Some(main) = first_diagnosis_in(&without_brackets) else { return spellings };
    spellings.push(main.to_owned());
    for part in main.split([':', '：']) {
        let disease = BEFORE_A_COMPLICATION.split(part).next().unwrap_or_default().trim();
        let without_a_side = SIDES.iter().find_map(|side| disease.strip_prefix(side)).unwrap_or(disease);
        if without_a_side.chars().count() >= SHORTEST_PART {
            spellings.push(without_a_side.to_owned());
        }
        spellings.extend(shorter_names_of(disease).into_iter().map(str::to_owned));
    }
    spellings
}

pub fn first_diagnosis_in(list: &str) -> Option<&str> {
    BETWEEN_DIAGNOSES.split(list).map(str::trim).find(|diagnosis| !diagnosis.is_empty())
}

fn is_in_capitals(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|character| half_width(character).is_ascii_uppercase())
}

fn words_of(text: &str) -> Vec<Word> {
    let mut words: Vec<Word> = Vec::new();
    let mut is_in_a_run = false;
    for (start, original) in text.char_indices() {
        let character = half_width(original);
        let end = start + original.len_utf8();
        let is_a_letter = character.is_alphanumeric() && !is_han(character);
        match words.last_mut() {
            Some(word) if is_a_letter && is_in_a_run => {
                word.folded.extend(character.to_lowercase());
                word.place.end = end;
            }
            _ if character.is_alphanumeric() || CLAUSE_ENDS.contains(&character) => {
                words.push(Word { folded: character.to_lowercase().collect(), place: start..end });
            }
            _ => {}
        }
        is_in_a_run = is_a_letter;
    }
    // A plural or a possessive names the same disease.
    words.retain(|word| word.folded != "s" || !text[..word.place.start].ends_with(['\'', '’']));
    for word in &mut words {
        if word.folded.len() >= SHORTEST_PLURAL && word.folded.ends_with('s') {
            word.folded.pop();
        }
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mentions<'a>(diagnosis: &str, text: &'a str) -> Vec<&'a str> {
        DiagnosisNames::new(diagnosis, &[]).places_in(text).into_iter().map(|place| &text[place]).collect()
    }

    #[test]
    fn a_diagnosis_is_found_however_it_is_spelled() {
        assert_eq!(mentions("Hirschsprung’s disease", "It is **hirschsprung disease**."), ["hirschsprung disease"]);
        assert_eq!(mentions("Hemorrhoids", "One internal hemorrhoid."), ["hemorrhoid"]);
        assert_eq!(mentions("Hemorrhoids", "HEMORRHOIDS"), ["HEMORRHOIDS"]);
        assert_eq!(mentions("Acute lymphoblastic leukemia (ALL)", "All of it says ALL."), ["ALL"]);
        assert_eq!(mentions("1.左侧嗜铬细胞瘤 2.高血压病", "有高血压病，疑为嗜铬细胞瘤"), ["嗜铬细胞瘤"]);
        assert_eq!(mentions("胃溃疡伴穿孔。", "考虑胃溃疡"), ["胃溃疡"]);
    }

    #[test]
    fn a_part_of_a_word_or_of_two_clauses_is_no_mention() {
        assert!(mentions("Gout", "a ragout").is_empty());
        assert!(mentions("肺炎", "听了听肺，炎症不重").is_empty());
        assert!(mentions("妊娠合并糖尿病", "妊娠32周").is_empty());
    }
}
