//! Reads a score that does not name its dimension: `[[4]]`, `[RESULT] 4`, `Score: 4`, `I rate it 4 out of 5`, `(4/5)`.
//!
//! A clinical text is full of other scores, such as NIHSS评分4分 and 肌力4/5. So a number counts only in a seal, after
//! words that make it the writer's own, or where it stands alone at an end.

use std::sync::LazyLock;

use regex::Regex;

use super::one_score::{PlacedScore, StatedScore, fits_scale, leading_score, pattern, whole_score};
use crate::domain::rubric::Dimension;

/// The words around a score are heeded for this many bytes.
const REACH: usize = 200;

/// The forms that fixed-format judges put a score in, and nothing else.
pub static SEAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[
        r"\[\[(?<double>[^\[\]\n]{1,16})\]\]",
        r"|\\boxed\{(?:\\text\{)?(?<boxed>[^{}\n]{1,16})\}\}?",
        r"|<\|begin_of_box\|>(?<tokens>[^<\n]{1,16})<\|end_of_box\|>",
        r"|(?i-u:\[(?:result|score|rating)\])[:* ]*\(?(?<result>[^\s()]{1,16}(?: out of [0-9]+)?)\)?",
    ])
});

const SCORE_WORD: &str = r"(?:(?i-u:score|rating|grade)|得分|评分|分数|打分|总分|分值)";

/// The words that announce a score, from the start of their clause.
static OWN_CUE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[
        r"(?m)(?:^|[。,;.!?()—]| - )[ #*\[【-]*",
        r"(?:(?:因此|所以|故|综上|(?i-u:so|therefore|thus|hence|overall)),? *)?",
        r"(?:",
        // Overall score: 4, 我的最终评分是4
        r"(?:(?:(?i-u:my|the|its|overall|total|final)|我的|我给出的|本项|该项|此项|该?回答的?|综合|总体|整体|最终|最后|总) ?)*",
        SCORE_WORD,
        r"[\]】*]*(?<remark> ?\([^()\n]{0,40}\))?[* ]*(?:[:=]|(?i-u:is|of)|[是为]:?)?",
        // I would rate this answer a 4, 我给这个回答打4分
        r"|(?i-u:i(?: would| will|'d)? (?:rate|give|score|assign|award)(?: it| this| the)?(?: answer| response)?",
        r"(?: as)?(?: an?)?(?: (?:score|rating) of)?)",
        // The answer deserves a 4, 该回答可得4分
        r"|(?i-u:(?:it|(?:this|the) (?:answer|response)) (?:deserves|merits|earns|gets|scores)(?: an?)?(?: score of)?)",
        r"|(?:我|综合|总体|最终|本项|[该这此本]个?回答)*(?:可以?|应)?(?:给予?|给出|打|评为|得)(?:[该这此本]个?回答)?(?:打|评为)?",
        r")[* ]*\n?[* ]*",
    ])
});

/// Any number that is written as a score.
static MARKED_NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[r"[0-9]+(?:\.[0-9]+)? ?(?:/ ?[0-9]+|out of [0-9]+|分钟?|points?)|[零一二两三四五六七八九]分钟?"])
});

static CONDITION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[r"如果|若[^干]|假如|假设|(?:^|[^主重只需])要是|如能|否则|除非|(?i-u:\b(?:if|unless|otherwise|had it)\b)"])
});

/// Reads texts in half-width form that speak of one dimension.
#[derive(Clone, Copy)]
pub struct UnnamedScores<'a> {
    pub position: usize,
    pub dimension: &'a Dimension,
}

impl UnnamedScores<'_> {
    pub fn sealed(self, text: &str) -> Vec<PlacedScore> {
        let mut scores = Vec::new();
        for seal in SEAL.captures_iter(text) {
            let Some(inside) = seal.iter().skip(1).flatten().next() else { continue };
            let place = seal.get_match().range();
            let after = rest_of_the_line(text, place.end).trim_start();
            let is_out_of_this_top = after.strip_prefix('/').is_none_or(|top| self.starts_with_the_top(top));
            if let Some(score) = whole_score(inside.as_str().trim_end_matches(['.', '。']), self.dimension)
                && is_out_of_this_top
                && fits_scale(after, self.dimension)
            {
                scores.push(PlacedScore { stated: self.stated(score), place });
            }
        }
        scores
    }

    /// The scores that are announced, and those that stand alone at an end.
    pub fn in_prose(self, text: &str) -> Vec<PlacedScore> {
        let mut scores = self.announced(text);
        scores.extend(self.at_the_ends(text));
        scores
    }

    /// Every number that is written as a score, whoever gives it. This is too loose to read a verdict by.
    pub fn mentioned(self, text: &str) -> Vec<StatedScore> {
        let scores = MARKED_NUMBER.find_iter(text).filter_map(|found| whole_score(found.as_str(), self.dimension));
        scores.map(|score| self.stated(score)).collect()
    }

    fn announced(self, text: &str) -> Vec<PlacedScore> {
        let mut scores = Vec::new();
        for found in OWN_CUE.captures_iter(text) {
            let cue = found.get_match();
            let is_on_this_scale =
                found.name("remark").is_none_or(|remark| fits_scale(remark.as_str().trim(), self.dimension));
            if !is_on_this_scale || is_supposed(text, cue.end()) {
                continue;
            }
            let rest = rest_of_the_line(text, cue.end());
            if let Some(leading) = leading_score(rest, self.dimension, str::len)
                && !CONDITION.is_match(rest.split(['。', '.']).next().unwrap_or_default())
            {
                scores.push(PlacedScore {
                    stated: self.stated(leading.score),
                    place: cue.start()..cue.end() + leading.length,
                });
            }
        }
        scores
    }

    /// A number that is the first line or the last, or a marked one that is the first clause or the last sentence.
    fn at_the_ends(self, text: &str) -> Vec<PlacedScore> {
        let text = text.trim_end();
        let mut scores = Vec::new();
        let first_line = text.trim_start().lines().next().unwrap_or_default();
        let first_start = text.len() - text.trim_start().len();
        scores.extend(self.alone(text, first_start, first_start + first_line.len()));

        if let Some((first_clause, _)) = first_line.split_once(['。', ','])
            && MARKED_NUMBER.is_match(first_clause)
            && leading_score(rest_of_the_line(text, first_start), self.dimension, str::len).is_some()
        {
            scores.extend(self.alone(text, first_start, first_start + first_clause.len()));
        }

        let last_start = text.rfind('\n').map_or(0, |newline| newline + 1);
        // After a colon, the number is whatever the line above calls it.
        if last_start > first_start && !text[..last_start].trim_end().ends_with(':') {
            scores.extend(self.alone(text, last_start, text.len()));
        }

        let sentence_ends = ["。", ". ", "! "];
        let without_stop = text.trim_end_matches(['。', '.']);
        let last_sentence = sentence_ends.iter().filter_map(|end| Some(without_stop.rfind(end)? + end.len())).max();
        if let Some(start) = last_sentence
            && MARKED_NUMBER.is_match(&text[start..])
        {
            scores.extend(self.alone(text, start, text.len()));
        }
        scores
    }

    fn alone(self, text: &str, start: usize, end: usize) -> Option<PlacedScore> {
        let bare = text[start..end].trim_matches([' ', '*', '#', '.', '。', '\r', '\n', '"']);
        let number = bare.strip_prefix('(').and_then(|inside| inside.strip_suffix(')')).unwrap_or(bare);
        let score = whole_score(number, self.dimension)?;
        Some(PlacedScore { stated: self.stated(score), place: start..end })
    }

    fn starts_with_the_top(self, text: &str) -> bool {
        let digits = text.trim_start().split(|character: char| !character.is_ascii_digit()).next();
        digits.is_some_and(|digits| digits.parse() == Ok(self.dimension.max))
    }

    fn stated(self, score: f64) -> StatedScore {
        StatedScore { dimension: self.position, score }
    }
}

pub fn rest_of_the_line(text: &str, start: usize) -> &str {
    let rest = &text[start..];
    rest[..rest.floor_char_boundary(REACH)].lines().next().unwrap_or_default()
}

/// Whether the sentence has set a condition by `position`, as 若写明剂量，给5分 has.
pub fn is_supposed(text: &str, position: usize) -> bool {
    CONDITION.is_match(sentence_up_to(text, position))
}

pub fn sentence_up_to(text: &str, position: usize) -> &str {
    words_before(text, position).rsplit(['。', '.', '\n', ';']).next().unwrap_or_default()
}

pub fn words_before(text: &str, position: usize) -> &str {
    &text[text.floor_char_boundary(position.saturating_sub(REACH))..position]
}
