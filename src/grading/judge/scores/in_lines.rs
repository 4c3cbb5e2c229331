//! Reads scores that are written as text: `Fluency: 4`, `流畅性：4分`, `**Fluency (4/5)**`, headings and tables.

use std::iter::zip;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::dimension_names::{DimensionNames, SCORE_WORDS};
use super::one_score::{StatedScore, fits_scale, leading_score, pattern, starts_with_a_number, whole_score};
use crate::text::characters::half_width;
use crate::text::names::loose;

/// Words before a dimension's name that leave it the judge's own score, as in "I rate fluency: 4".
const OWN_LEAD_INS: [&str; 6] = ["rate", "and", "give", "final", "如下", "最终"];

/// A dimension's name is sought in this many characters before a colon.
const LONGEST_NAME: usize = 40;

/// What announces a score: words that may end in a name, perhaps a remark, perhaps the word "score", and a colon.
static CUE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[
        r"(?<words>[^\n:=,;。、.()\[\]【】]+?)[\]】]?[* ]*",
        r"(?<remark>\([^()\n]{0,80}\))?[* ]*",
        r"(?:[Ss]core|[Rr]ating|得分|评分|分数)?[* ]*",
        r"[:=]",
    ])
});

pub struct LineScores {
    pub stated: Vec<StatedScore>,
    /// Scores with other words before the name, as in "Revised fluency: 2". They can only cast doubt on a verdict.
    pub asides: Vec<StatedScore>,
    /// The lines that say more than scores. It is empty if the scores were all there was.
    pub remarks: String,
}

pub fn read(names: &DimensionNames, text: &str) -> LineScores {
    let mut reader = LineReader { names, stated: Vec::new(), asides: Vec::new(), heading: None, table_header: None };
    let mut remarks = Vec::new();
    for original in text.lines().map(str::trim) {
        let mut line: String = original.chars().map(half_width).collect();
        // A Markdown quotation is by its own account someone else's words.
        let is_a_quotation = line.starts_with('>');
        if line.starts_with('|') {
            reader.read_table_row(&line);
        } else if !is_a_quotation {
            reader.take_scores_from(&mut line);
        }
        if line.chars().any(char::is_alphabetic) {
            remarks.push(original);
        }
    }
    LineScores { stated: reader.stated, asides: reader.asides, remarks: remarks.join("\n") }
}

struct LineReader<'a> {
    names: &'a DimensionNames,
    stated: Vec<StatedScore>,
    asides: Vec<StatedScore>,
    /// The dimension that an earlier line named by itself, and whose score is still to come.
    heading: Option<usize>,
    /// The first row of the table that is being read.
    table_header: Option<Vec<String>>,
}

/// A dimension that is named before a colon.
struct NamedDimension {
    position: usize,
    /// Whether the words before the name leave the score the judge's own.
    is_own: bool,
}

impl LineReader<'_> {
    /// Reads a line outside any table, and removes each `Name: 4` from it.
    fn take_scores_from(&mut self, line: &mut String) {
        self.table_header = None;
        if let Some(stated) = self.score_in_brackets(line) {
            self.stated.push(stated);
            return;
        }
        let taken = self.read_scores_after_cues(line);
        if !taken.is_empty() {
            self.heading = None;
        } else if let Some(dimension) = self.names.position_of(without_numbering(line)) {
            self.heading = Some(dimension);
        } else if line.starts_with(['#', '*']) && !line.contains(':') {
            // This line is the heading of something else.
            self.heading = None;
        }
        for range in taken.into_iter().rev() {
            line.replace_range(range, "");
        }
    }

    /// Reads a line such as `**Fluency (4/5)**`, unless a number follows its colon too.
    fn score_in_brackets(&self, line: &str) -> Option<StatedScore> {
        let (name, rest) = without_numbering(line).split_once('(')?;
        let (inside, _) = rest.split_once(')')?;
        if !inside.contains(['/', '分']) {
            return None;
        }
        let stated = whole_score_for(self.names, self.names.position_of(name)?, inside)?;
        if let Some(cue) = CUE.find(line)
            && starts_with_a_number(line[cue.end()..].trim_start_matches(['*', ' ']))
        {
            return None;
        }
        Some(stated)
    }

    /// Reads each `Name: 4` of a line, and returns where the judge's own scores stand in it.
    fn read_scores_after_cues(&mut self, line: &str) -> Vec<Range<usize>> {
        let mut taken: Vec<Range<usize>> = Vec::new();
        for found in CUE.captures_iter(line) {
            let cue = found.get_match();
            // A cue's words can begin inside the score before it.
            let start = cue.start().max(taken.last().map_or(0, |earlier| earlier.end));
            let words_end = found.name("words").map_or(0, |words| words.end());
            let Some(words) = line.get(start..words_end) else { continue };

            let named = match self.heading {
                Some(position) if is_a_score_word(cue.as_str()) => Some(NamedDimension { position, is_own: true }),
                _ => self.dimension_at_the_end_of(words),
            };
            let Some(named) = named else { continue };
            let dimension = &self.names.dimensions[named.position];
            if found.name("remark").is_some_and(|remark| !fits_scale(remark.as_str(), dimension)) {
                continue;
            }
            let Some(leading) = leading_score(&line[cue.end()..], dimension, |rest| self.length_to_next_name(rest))
            else {
                continue;
            };

            let stated = StatedScore { dimension: named.position, score: leading.score };
            if named.is_own {
                self.stated.push(stated);
                taken.push(start..cue.end() + leading.length);
            } else {
                self.asides.push(stated);
            }
        }
        taken
    }

    /// The longest name wins.
    fn dimension_at_the_end_of(&self, words: &str) -> Option<NamedDimension> {
        let too_early = words.chars().count().saturating_sub(LONGEST_NAME);
        for (start, _) in words.char_indices().skip(too_early) {
            let (lead_in, name) = words.split_at(start);
            let is_a_letter = |character: char| character.is_ascii_alphabetic();
            let splits_a_word = lead_in.ends_with(is_a_letter) && name.starts_with(is_a_letter);
            if !splits_a_word && let Some(position) = self.names.position_of(name) {
                return Some(NamedDimension { position, is_own: leads_to_an_own_score(lead_in) });
            }
        }
        None
    }

    /// How much of `text` comes before the next `Name:` in it.
    fn length_to_next_name(&self, text: &str) -> usize {
        let next = CUE.captures_iter(text).find(|found| self.dimension_at_the_end_of(&found["words"]).is_some());
        next.map_or(text.len(), |found| found.get_match().start())
    }

    /// Reads a row of a table with the dimensions down its side or across its top.
    fn read_table_row(&mut self, line: &str) {
        let cells: Vec<String> = line.trim_matches('|').split('|').map(|cell| cell.trim().to_owned()).collect();
        let header = self.table_header.get_or_insert_with(|| cells.clone());
        let scores = match cells.iter().find_map(|cell| self.names.position_of(cell)) {
            Some(dimension) => scores_beside_a_name(self.names, dimension, header, &cells),
            None => scores_under_names(self.names, header, &cells),
        };
        self.stated.extend(scores);
    }
}

fn scores_under_names(names: &DimensionNames, header: &[String], cells: &[String]) -> Vec<StatedScore> {
    zip(header, cells).filter_map(|(title, cell)| whole_score_for(names, names.position_of(title)?, cell)).collect()
}

fn scores_beside_a_name(
    names: &DimensionNames,
    dimension: usize,
    header: &[String],
    cells: &[String],
) -> Vec<StatedScore> {
    // A table of two columns needs no titles, and then its first row names a dimension too.
    let has_no_titles = header.len() == 2 && (header == cells || names.position_of(&header[0]).is_some());
    let mut scores = Vec::new();
    for (title, cell) in zip(header, cells) {
        let (name, remark) = title.split_at(title.find('(').unwrap_or(title.len()));
        // Other columns can hold numbers too: a weight, or the top of the scale.
        let holds_scores = has_no_titles || is_a_score_word(name);
        if holds_scores && fits_scale(remark, &names.dimensions[dimension]) {
            scores.extend(whole_score_for(names, dimension, cell));
        }
    }
    scores
}

fn whole_score_for(names: &DimensionNames, dimension: usize, text: &str) -> Option<StatedScore> {
    let score = whole_score(text, &names.dimensions[dimension])?;
    Some(StatedScore { dimension, score })
}

/// The line without the number, the bullet or the emphasis that it starts with.
fn without_numbering(line: &str) -> &str {
    line.trim_start_matches(|character: char| character.is_ascii_digit() || "#*-.、) ".contains(character))
}

fn is_a_score_word(text: &str) -> bool {
    SCORE_WORDS.contains(&&*loose(text))
}

fn leads_to_an_own_score(lead_in: &str) -> bool {
    let lead_in = loose(lead_in);
    let has_words = lead_in.chars().any(char::is_alphabetic);
    !has_words || OWN_LEAD_INS.iter().any(|word| lead_in.ends_with(word))
}
