//! Searches cases and their supplied answers for identifiers, case by case.

use std::sync::Arc;

use indexmap::IndexMap;

use super::case_texts::visit_texts;
use crate::domain::case::{Case, Transcript};
use crate::domain::privacy::{IdentifierCounts, TextPart};
use crate::text::identifiers::{KnownIdentifiers, Masker, Passage, Replacement, Search, replaced};

/// An id of this many hexadecimal digits is a hash, in which a row of digits is chance.
const SHORTEST_HASH: usize = 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Treatment {
    LeaveAsItIs,
    Mask,
}

/// What one case holds. Logged dialogues of several models that share an id are one case.
pub struct Searched {
    /// The position of its first case.
    pub position: usize,
    /// The texts as they were read. The first is the id, which is never changed here.
    pub texts: Vec<CaseText>,
    pub replacements: Vec<Replacement>,
    pub masker: Masker,
}

pub struct CaseText {
    pub part: TextPart,
    pub text: String,
}

impl Searched {
    pub fn id(&self) -> &str {
        &self.texts[0].text
    }

    pub fn part_of(&self, replacement: &Replacement) -> TextPart {
        self.texts[replacement.passage].part
    }

    pub fn add_to(&self, counts: &mut IdentifierCounts) {
        counts.cases += 1;
        for replacement in &self.replacements {
            *counts.by_kind.entry(replacement.kind).or_default() += 1;
        }
    }
}

/// `take` is given each case that holds an identifier. Returns how many cases were searched.
pub fn search(
    cases: &mut [Case],
    transcripts: &mut [Transcript],
    listed: &Arc<KnownIdentifiers>,
    treatment: Treatment,
    mut take: impl FnMut(Searched),
) -> usize {
    let mut transcripts_of = vec![Vec::new(); cases.len()];
    for (position, transcript) in transcripts.iter().enumerate() {
        transcripts_of[transcript.case].push(position);
    }
    let groups = positions_by_id(cases);
    for group in &groups {
        let first_id = cases[group[0]].id.clone();
        let mut texts = vec![CaseText { part: TextPart::Id, text: first_id.clone() }];
        for &position in group {
            let mut copy = |part, text: &mut String| texts.push(CaseText { part, text: text.clone() });
            visit_texts(&mut cases[position], transcripts, &transcripts_of[position], &mut copy);
        }
        let mut masker = Masker::of_case(listed.clone(), &first_id);
        let passages: Vec<Passage> = texts.iter().map(passage_of).collect();
        let replacements = masker.find(&passages, Search::Everything);
        if replacements.is_empty() {
            continue;
        }
        if treatment == Treatment::Mask {
            let mut passage = 0;
            let mut replace = |_, text: &mut String| {
                passage += 1;
                let own = replacements_in(&replacements, passage);
                if !own.is_empty() {
                    *text = replaced(text, own);
                }
            };
            for &position in group {
                visit_texts(&mut cases[position], transcripts, &transcripts_of[position], &mut replace);
            }
        }
        take(Searched { position: group[0], texts, replacements, masker });
    }
    groups.len()
}

fn positions_by_id(cases: &[Case]) -> Vec<Vec<usize>> {
    let mut groups: IndexMap<(usize, &str), Vec<usize>> = IndexMap::new();
    for (position, case) in cases.iter().enumerate() {
        groups.entry((case.task, &case.id)).or_default().push(position);
    }
    groups.into_values().collect()
}

/// What a candidate is sent is numbered first, so that it does not change with references, key points or answers.
fn passage_of(CaseText { part, text }: &CaseText) -> Passage<'_> {
    let is_a_hash = *part == TextPart::Id
        && text.len() >= SHORTEST_HASH
        && text.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
        && text.bytes().any(|byte| byte.is_ascii_alphabetic());
    Passage { text: if is_a_hash { "" } else { text }, is_numbered_last: *part != TextPart::Cases }
}

fn replacements_in(all: &[Replacement], passage: usize) -> &[Replacement] {
    let start = all.partition_point(|replacement| replacement.passage < passage);
    let end = all.partition_point(|replacement| replacement.passage <= passage);
    &all[start..end]
}
