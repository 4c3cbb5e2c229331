//! Reads scores that are written as text: `Fluency: 4`, `流畅性：4分`, `**Fluency (4/5)**`, headings and tables.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::domain::rubric::Dimension;
use crate::text::characters::half_width;
use crate::text::names::loose;

pub const SCORE_WORDS: [&str; 6] = ["score", "rating", "value", "分数", "得分", "评分"];

/// Words before a dimension's name that leave it the judge's own score, as in "I rate fluency: 4".
const OWN_LEAD_INS: [&str; 6] = ["rate", "and", "give", "final", "如下", "最终"];

/// A name, perhaps a remark in brackets, perhaps the word "score", and then a colon.
static NAMED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"([^\n:=,;。、.()\[\]【】]+?)[\]】]?[* ]*(\([^()\n]{0,80}\))?[* ]*(?:[Ss]core|[Rr]ating|得分|评分|分数)?[* ]*[:=]",
    )
});

static NUMBER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(-?[0-9]+(?:\.[0-9]+)?)\**( ?分| ?points?)?(?: *(?:/|out of) *([0-9]+)分?)?[* \]】]*"));

/// The top of a scale, in the ways that a judge states one.
static TOTAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:out of|满分为?|max(?:imum)?:?) *([0-9]+)|([0-9]+) *(?:分制|-point)|^\([01] *(?:-|–|~|to) *([0-9]+)分?\)",
    )
});

/// A second score in the remark after a first.
static SECOND_THOUGHT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:^\(? *(?:or|或者?)|->|→|改为|调整为|最终|给|(?:revised|lowered|raised|changed) to) *([0-9]+(?:\.[0-9]+)?)(?:分|\b)",
    )
});

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Stated {
    pub dimension: usize,
    pub score: f64,
}

#[derive(Default)]
pub struct Lines {
    pub stated: Vec<Stated>,
    /// Scores with other words before the name, as in "Revised fluency: 2". They can only cast doubt on a verdict.
    pub asides: Vec<Stated>,
    /// What is left once the scores are taken out; empty if they were all there was.
    pub remarks: String,
}

pub struct Reader<'a> {
    pub dimensions: &'a [Dimension],
    pub position_of: &'a dyn Fn(&str) -> Option<usize>,
}

impl Reader<'_> {
    pub fn read(&self, text: &str) -> Lines {
        let mut lines = Lines::default();
        let mut remarks = Vec::new();
        let mut heading = None;
        let mut table_header: Option<Vec<String>> = None;
        for original in text.lines() {
            let line: String = original.trim().chars().map(half_width).collect();
            let rest = if line.starts_with('|') {
                let cells: Vec<String> = line.trim_matches('|').split('|').map(|cell| cell.trim().to_owned()).collect();
                lines.stated.extend(self.table_row(table_header.get_or_insert_with(|| cells.clone()), &cells));
                line
            } else if line.starts_with('>') {
                // A Markdown quotation is by its own account someone else's words.
                line
            } else {
                table_header = None;
                self.plain_line(line, &mut heading, &mut lines)
            };
            if rest.chars().any(char::is_alphabetic) {
                remarks.push(original.trim());
            }
        }
        Lines { remarks: remarks.join("\n"), ..lines }
    }

    /// Returns the line less its scores. `heading` is the dimension that an earlier line named by itself.
    fn plain_line(&self, mut line: String, heading: &mut Option<usize>, lines: &mut Lines) -> String {
        let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit() || "#*-.、) ".contains(c));
        if let Some((name, (inside, _))) =
            unnumbered.split_once('(').and_then(|(name, rest)| Some((name, rest.split_once(')')?)))
            && let Some(dimension) = (self.position_of)(name).filter(|_| inside.contains(['/', '分']))
            && let Some(score) = whole_score(inside, &self.dimensions[dimension])
            && !NAMED
                .find(&line)
                .is_some_and(|named| NUMBER.is_match(line[named.end()..].trim_start_matches(['*', ' '])))
        {
            lines.stated.push(Stated { dimension, score });
            return line;
        }
        let mut taken: Vec<Range<usize>> = Vec::new();
        for found in NAMED.captures_iter(&line) {
            let whole = found.get_match().range();
            let start = whole.start.max(taken.last().map_or(0, |range| range.end));
            let Some(name) = line.get(start..found.get(1).map_or(0, |name| name.end())) else { continue };
            let under_heading = heading.filter(|_| SCORE_WORDS.contains(&&*loose(&found[0])));
            let Some((dimension, is_own)) = under_heading.map(|it| (it, true)).or_else(|| self.named_by(name)) else {
                continue;
            };
            let rules = &self.dimensions[dimension];
            let score = leading_score(&line[whole.end..], rules, &|text| self.next_name_in(text));
            if let Some((score, length)) =
                score.filter(|_| found.get(2).is_none_or(|remark| fits_scale(remark.as_str(), rules)))
            {
                if is_own { &mut lines.stated } else { &mut lines.asides }.push(Stated { dimension, score });
                taken.extend(is_own.then_some(start..whole.end + length));
            }
        }
        if !taken.is_empty() || line.starts_with(['#', '*']) || (self.position_of)(unnumbered).is_some() {
            let is_label = line.contains(':') && taken.is_empty();
            *heading = (self.position_of)(unnumbered).filter(|_| taken.is_empty()).or(heading.filter(|_| is_label));
        }
        taken.into_iter().rev().for_each(|range| line.replace_range(range, ""));
        line
    }

    /// The dimension that `text` ends in, and whether the words before it leave the score the judge's own.
    fn named_by(&self, text: &str) -> Option<(usize, bool)> {
        let starts = text.char_indices().rev().take(40).map(|(at, _)| at).collect::<Vec<_>>();
        let inside_a_word = |at: usize| {
            text[..at].ends_with(|c: char| c.is_ascii_alphabetic())
                && text[at..].starts_with(|c: char| c.is_ascii_alphabetic())
        };
        starts.into_iter().rev().filter(|&at| !inside_a_word(at)).find_map(|at| {
            let lead_in = loose(&text[..at]);
            let is_own =
                !lead_in.chars().any(char::is_alphabetic) || OWN_LEAD_INS.iter().any(|word| lead_in.ends_with(word));
            Some(((self.position_of)(&text[at..])?, is_own))
        })
    }

    /// Where the next `Name:` in `text` begins.
    fn next_name_in(&self, text: &str) -> Option<usize> {
        NAMED
            .captures_iter(text)
            .find(|found| self.named_by(&found[1]).is_some())
            .map(|found| found.get_match().start())
    }

    /// A row of a table with the dimensions down its side or across its top.
    fn table_row(&self, header: &[String], cells: &[String]) -> Vec<Stated> {
        let stated = |dimension: usize, cell: &String| {
            Some(Stated { dimension, score: whole_score(cell, &self.dimensions[dimension])? })
        };
        let Some(dimension) = cells.iter().find_map(|cell| (self.position_of)(cell)) else {
            return header
                .iter()
                .zip(cells)
                .filter_map(|(name, cell)| stated((self.position_of)(name)?, cell))
                .collect();
        };
        // Other columns can hold numbers too: a weight, or the top of the scale.
        let is_score = |name: &String| SCORE_WORDS.contains(&&*loose(name.split('(').next().unwrap_or_default()));
        let columns = header.iter().zip(cells).filter(|(name, _)| {
            is_score(name)
                || (cells.len() == 2 && header == cells)
                || header.len() == 2 && (self.position_of)(&header[0]).is_some()
        });
        let fitting = columns
            .filter(|(name, _)| name.find('(').is_none_or(|at| fits_scale(&name[at..], &self.dimensions[dimension])));
        fitting.filter_map(|(_, cell)| stated(dimension, cell)).collect()
    }
}

/// A score that is the whole of `text`, such as `4`, `４分` or `4/5`.
pub fn whole_score(text: &str, dimension: &Dimension) -> Option<f64> {
    let text: String = text.trim().chars().map(half_width).collect();
    leading_score(&text, dimension, &|_| None).filter(|(_, length)| *length == text.len()).map(|(score, _)| score)
}

/// False if the text speaks of a scale with another top.
pub fn fits_scale(text: &str, dimension: &Dimension) -> bool {
    TOTAL
        .captures_iter(text)
        .all(|found| found.iter().skip(1).flatten().all(|top| top.as_str().parse() == Ok(dimension.max)))
}

/// The score at the start of `text` and the bytes it takes, unless what follows makes it something else: a range, a
/// count of things, the first item of a list, a share of another total, or a score that is then revised.
fn leading_score(
    text: &str,
    dimension: &Dimension,
    next_name_in: &dyn Fn(&str) -> Option<usize>,
) -> Option<(f64, usize)> {
    let value = text.trim_start_matches([' ', '\t', '*', '[', '【']);
    let skipped = text.len() - value.len();
    let word = value.split([',', ';', '。', '.', '(', '*', ']', '】']).next().unwrap_or_default();
    if let Some((_, score)) = dimension.labels.iter().find(|(label, _)| loose(label) == loose(word)) {
        return Some((f64::from(*score), skipped + word.len()));
    }
    let found = NUMBER.captures(value)?;
    let score: f64 = found[1].parse().ok()?;
    let rest = &value[found.get_match().end()..];
    let remark = rest[..next_name_in(rest).unwrap_or(rest.len())].trim();
    let is_revised = SECOND_THOUGHT.captures_iter(remark).any(|second| second[1].parse() != Ok(score));
    if is_revised
        || !fits_scale(remark, dimension)
        || found.get(3).is_some_and(|total| total.as_str().parse() != Ok(dimension.max))
    {
        return None;
    }
    let has_unit = found.get(2).is_some_and(|unit| unit.as_str().ends_with('分')) || found.get(3).is_some();
    let mut chars = remark.chars();
    let (next, after) = (chars.next(), chars.as_str().trim_start());
    let stands_alone = match next {
        None | Some(';' | '。' | '|') => true,
        Some('.' | '、' | ',') if score == 1.0 && !has_unit && !after.is_empty() => false,
        Some(',' | '-' | '–' | '—' | '、') => !after.starts_with(|c: char| c.is_ascii_digit()),
        Some('.' | '(' | ':') => true,
        Some(_) => remark.starts_with("理由") || (has_unit && found[0].ends_with(' ')),
    };
    stands_alone.then_some((score, skipped + found.get_match().end()))
}
