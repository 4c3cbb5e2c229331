//! The words that announce an answer, such as 答案 and 故选.

use std::sync::LazyLock;

use regex::Regex;

use crate::grading::answer::pattern::{any_of, pattern};

const SEALS: &str = concat!(
    // \boxed{B}
    r"\\boxed|\\fbox|",
    // <answer>B</answer>
    r"<答案>|(?i-u:<(?:final_)?answer>)|",
    // {"final_answer": "B"}
    r#"["'](?:(?:正确|最终)?答案|(?i-u:(?:final|correct)?[_ ]?answers?))["'] ?:"#,
);

const NOUNS: &str = concat!(
    // 正确答案是B, 答:B
    r"(?:正确|最终|最佳|参考|标准)?的?答案|答[ *]*:|【答】|",
    // 最合适的选项是B
    r"(?:正确|最佳|最合适|最恰当|符合题意)的?选[项择]|最终选[择项]?|",
    // {"option": "B"}
    r#"["'](?:选项|选择|(?i-u:(?:correct_|selected_|best_)?(?:option|choice)s?|result|prediction|ans))["'] ?:|"#,
    // "the final answer is B", "the most likely option is B"
    r"(?i-u:\b(?:(?:final|correct|best|right) )?answers?\b|",
    r"\b(?:correct|best|right|final|most \w+) (?:option|choice)s?)",
);

const VERBS: &str = concat!(
    // 故选B
    r"(?:故|应该?|应当|所以|因此|本题|我会?|改)选择?|",
    // 改为B, 更正为B
    r"改[为成]|[更纠修]正为?|",
    // 我认为是B, 倾向于B, 正确的是B
    r"我(?:认为|觉得)(?:应该)?[是选]|倾向于?|正确的(?:应该)?[是为有]|",
    // "I would choose B", "going with B", "Correction: B"
    r"(?i-u:\bi(?: would| will|'d|'ll)? (?:choose|select|pick|say)\b|",
    r"\bgo(?:ing)? with|\blean towards?|\bcorrection\b)",
);

const WEAK_WORDS: &str = concat!(
    // 选B, 应为B, 而是B
    r"选择?|结论|应该?[是为]|的是|而是|其实是|",
    // "it should be B", "not A but B"
    r"(?i-u:\b(?:choose|select|pick|choice|it's|it is|should be|but|i mean|actually)\b)",
);

/// One piece of what can stand between a cue and its letters.
const FILLER_PIECE: &str = concat!(
    // The ":** " of 答案:** B
    r#"[\s:=*#>"'`$\]】」{\[—-]|"#,
    // The 应该是选项 of 答案应该是选项B
    r"应该|应当|最?可能|当然|显然|还是|仍然|其实|确实|分别|包括|如下|[是为应就即有]|选[项择]?|,应|",
    // The middle of "answer to this question is most likely B"
    r"(?i-u:(?:(?:should|would|must|will|(?:seems|appears) to) be|is|are|",
    r"actually|therefore|thus|indeed|still|clearly|probably|",
    r"(?:most )?likely|here|as follows|(?:to|for) (?:this|the) question)\b)",
);
const MOST_FILLER_PIECES: usize = 60;

static ANY_CUE: LazyLock<Regex> = LazyLock::new(|| any_of(&[SEALS, NOUNS, VERBS, WEAK_WORDS]));

/// Telling the kinds apart afterwards is quicker than capturing groups.
static STRONG_KINDS: LazyLock<[(CueKind, Regex); 3]> = LazyLock::new(|| {
    [(CueKind::Seal, SEALS), (CueKind::Noun, NOUNS), (CueKind::Verb, VERBS)]
        .map(|(kind, words)| (kind, pattern(&format!("^(?:{words})$"))))
});

static FILLER: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("^(?:{FILLER_PIECE}){{0,{MOST_FILLER_PIECES}}}")));

#[derive(Clone, Copy, PartialEq)]
pub enum CueKind {
    /// A box, a tag or a JSON field that is there to hold the answer.
    Seal,
    Noun,
    Verb,
    /// A word that often announces nothing.
    Weak,
}

#[derive(Clone, Copy)]
pub struct Cue<'a> {
    pub words: &'a str,
    pub kind: CueKind,
    pub start: usize,
    pub end: usize,
}

impl Cue<'_> {
    pub fn is_json_field(self) -> bool {
        self.words.starts_with(['"', '\''])
    }
}

/// `reply` must be in plain form.
pub fn cues_in(reply: &str) -> impl Iterator<Item = Cue<'_>> {
    ANY_CUE.find_iter(reply).map(|found| {
        let words = found.as_str();
        Cue { words, kind: kind_of(words), start: found.start(), end: found.end() }
    })
}

fn kind_of(words: &str) -> CueKind {
    match STRONG_KINDS.iter().find(|(_, pattern)| pattern.is_match(words)) {
        Some((kind, _)) => *kind,
        None => CueKind::Weak,
    }
}

/// Cuts the text after a cue into its filler and what follows that.
pub fn split_filler(after_cue: &str) -> (&str, &str) {
    after_cue.split_at(FILLER.find(after_cue).map_or(0, |filler| filler.end()))
}
