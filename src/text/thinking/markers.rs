//! The markers that models put around their thinking.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy)]
pub struct Markers<'a> {
    pub opening: &'a str,
    pub closing: &'a str,
    pub form: Form,
}

/// Markers that are ordinary words need more than their presence to be believed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// No answer holds them, except as a quotation.
    Tags,
    /// The opening is a word that begins the reply and runs into the next word. The closing is like a tag.
    RunTogether,
    /// Each is a line of its own, and the opening begins the reply or follows a greeting.
    Headings,
    /// They count only as a pair, and the opening begins the reply.
    Phrases,
}

const fn markers(opening: &'static str, closing: &'static str, form: Form) -> Markers<'static> {
    Markers { opening, closing, form }
}

/// The first release knew this many rows of [`KNOWN`]. What it made of a reply is part of hashes and cache keys, so
/// those rows and their order must not change.
pub const FIRST_RELEASED: usize = 6;

pub const HEADINGS: Markers = markers("## Thinking", "## Final Response", Form::Headings);

/// An answer in XML can have a section of this name, so it is thinking only at either end of a reply.
pub const ALSO_A_SECTION: &str = "<reasoning>";

pub const KNOWN: [Markers; 18] = [
    markers("[THINK]", "[/THINK]", Form::Tags),
    markers("<think>", "</think>", Form::Tags),
    markers("<thinking>", "</thinking>", Form::Tags),
    markers("<thought>", "</thought>", Form::Tags),
    markers("<reasoning>", "</reasoning>", Form::Tags),
    markers("◁think▷", "◁/think▷", Form::Tags),
    // MedGemma
    markers("<unused94>", "<unused95>", Form::Tags),
    // Gemma 4
    markers("<|channel>", "<channel|>", Form::Tags),
    // gpt-oss, with its special tokens and without them
    markers("<|channel|>analysis", "<|channel|>final", Form::Tags),
    markers("analysis", "assistantfinal", Form::RunTogether),
    // Seed-OSS
    markers("<seed:think>", "</seed:think>", Form::Tags),
    // Sky-T1, and the models that were trained on its format
    markers("<|begin_of_thought|>", "<|end_of_thought|>", Form::Tags),
    // Command
    markers("<|START_THINKING|>", "<|END_THINKING|>", Form::Tags),
    // openPangu
    markers("[unused16]", "[unused17]", Form::Tags),
    // LongCat
    markers("<longcat_think>", "</longcat_think>", Form::Tags),
    // MiniMax
    markers("<mm:think>", "</mm:think>", Form::Tags),
    // HuatuoGPT-o1
    HEADINGS,
    // Granite 3
    markers("Here is my thought process:", "Here is my response:", Form::Phrases),
];

/// gpt-oss may repeat this from its prompt, before its thinking.
pub const START_OF_A_MESSAGE: &str = "<|start|>assistant";

/// The same models frame the answer that follows their thinking. Each list is in the order of removal.
pub const BEFORE_THE_ANSWER: [&str; 4] =
    ["<|constrain|>json", "<|message|>", "<|begin_of_solution|>", "<|START_RESPONSE|>"];
pub const AFTER_THE_ANSWER: [&str; 9] = [
    "<|im_end|>",
    "<|return|>",
    "<|end|>",
    "<turn|>",
    "<end_of_turn>",
    "<seed:eos>",
    "[unused10]",
    "<|end_of_solution|>",
    "<|END_RESPONSE|>",
];

/// Whether the text may have thinking under known markers. Most replies have none, and one search shows it.
pub fn may_be_in(text: &str) -> bool {
    static ANY_MARKER: LazyLock<Regex> = LazyLock::new(|| {
        let mut alternatives = Vec::new();
        for markers in KNOWN {
            alternatives.push(pattern_of(markers.closing));
            if markers.form == Form::Tags {
                alternatives.push(pattern_of(markers.opening));
            }
        }
        Regex::new(&alternatives.join("|")).expect("the pattern is valid")
    });
    let visible = text.trim_start_matches(is_blank);
    ANY_MARKER.is_match(text) || KNOWN.iter().any(|markers| visible.starts_with(markers.opening))
}

/// A marker in angle brackets is one in any case. The others could be ordinary text in another case.
pub fn pattern_of(marker: &str) -> String {
    let literal = regex::escape(marker);
    if marker.starts_with('<') { format!("(?i-u:{literal})") } else { literal }
}

/// White space, a byte order mark, or another character without width.
pub fn is_blank(character: char) -> bool {
    character.is_whitespace()
        || matches!(character, '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{180e}' | '\u{fe0f}' | '\u{feff}')
        || matches!(character, '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}')
}

/// Markers that a user has given for one model. They are written as a list of the two.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(from = "[String; 2]", into = "[String; 2]")]
pub struct OwnMarkers {
    opening: String,
    closing: String,
}

impl OwnMarkers {
    /// White space around a marker is left out, since servers trim it.
    pub fn new(opening: &str, closing: &str) -> Self {
        Self { opening: opening.trim().to_owned(), closing: closing.trim().to_owned() }
    }

    /// Whether the beginning of thinking can be told from its end.
    pub fn are_usable(&self) -> bool {
        !self.opening.is_empty() && !self.closing.is_empty() && !self.opening.starts_with(&self.closing)
    }

    pub(super) fn as_markers(&self) -> Markers<'_> {
        Markers { opening: &self.opening, closing: &self.closing, form: Form::Tags }
    }
}

impl From<[String; 2]> for OwnMarkers {
    fn from([opening, closing]: [String; 2]) -> Self {
        Self::new(&opening, &closing)
    }
}

impl From<OwnMarkers> for [String; 2] {
    fn from(markers: OwnMarkers) -> Self {
        [markers.opening, markers.closing]
    }
}
