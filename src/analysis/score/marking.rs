//! One reading of a reply to a keyed case, set beside the gold.

use crate::domain::task::{MetricName, Parser, Scorer};
use crate::grading::answer::tree::Node;
use crate::grading::answer::{Instance, Parsed, Reading};
use crate::grading::metric::{ExcerptMatch, Overlap, OverlapMetrics, RepeatedGrams, TreeDistance, tokens};
use crate::stats::Cluster;
use crate::text::characters::half_width;

/// PromptCBLUE's scorer puts these tokens in place of an empty text.
const PROMPTCBLUE_EMPTY_TEXT: [&str; 2] = ["无", "。"];

pub struct Marking {
    pub parsed: Parsed,
    /// This is `None` where there is no usable key.
    pub gold: Option<Parsed>,
    pub detail: Option<Box<MarkingDetail>>,
    hits: Hits,
    is_right: bool,
}

/// What is too costly to work out again for each metric.
pub enum MarkingDetail {
    Overlap(Overlap),
    Excerpt(ExcerptMatch),
    Tree(TreeDistance),
}

/// Counts of instances. A label is one instance.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Hits {
    pub found: u32,
    pub spurious: u32,
    pub missed: u32,
}

impl Hits {
    pub fn has_errors(self) -> bool {
        self.spurious > 0 || self.missed > 0
    }

    pub fn precision(self) -> Cluster {
        Cluster { sum: f64::from(self.found), count: f64::from(self.found + self.spurious) }
    }

    pub fn recall(self) -> Cluster {
        Cluster { sum: f64::from(self.found), count: f64::from(self.found + self.missed) }
    }

    pub fn f1(self) -> Cluster {
        Cluster { sum: f64::from(2 * self.found), count: f64::from(2 * self.found + self.spurious + self.missed) }
    }
}

impl Marking {
    /// `scorer` is the publisher's scorer to imitate, or `None` for our own way.
    pub fn new(reading: Reading, parsed: Parsed, gold: Option<Parsed>, scorer: Option<Scorer>) -> Self {
        let detail = gold.as_ref().and_then(|gold| detail(reading, &parsed, gold, scorer)).map(Box::new);
        let is_right = gold.as_ref() == Some(&parsed);
        let mut marking = Self { parsed, gold, detail, hits: Hits::default(), is_right };
        marking.hits = marking.count_hits();
        marking
    }

    fn count_hits(&self) -> Hits {
        if matches!(self.gold, Some(Parsed::Instances(_))) {
            let spurious = self.spurious().count();
            let found = self.parsed.as_instances().len() - spurious;
            Hits { found: found as u32, spurious: spurious as u32, missed: self.missed().count() as u32 }
        } else if self.is_right {
            Hits { found: 1, spurious: 0, missed: 0 }
        } else if self.parsed == Parsed::Nothing {
            Hits { found: 0, spurious: 0, missed: 1 }
        } else {
            Hits { found: 0, spurious: 1, missed: 1 }
        }
    }

    /// Details are not compared, so a marking that has one stands only for itself.
    pub(super) fn can_stand_for(&self, other: &Self) -> bool {
        let has_the_same_gold = match (&self.gold, &other.gold) {
            (Some(own), Some(others)) => are_alike(own, others),
            (own, others) => own == others,
        };
        let has_no_detail = self.detail.is_none() && other.detail.is_none();
        has_no_detail && has_the_same_gold && self.hits == other.hits && are_alike(&self.parsed, &other.parsed)
    }

    pub fn is_right(&self) -> bool {
        self.is_right
    }

    pub fn hits(&self) -> Hits {
        self.hits
    }

    /// Whether the answer lacks this instance of the gold.
    pub fn misses(&self, instance: &Instance) -> bool {
        !self.is_right && !contains(self.parsed.as_instances(), instance)
    }

    pub fn missed(&self) -> impl Iterator<Item = &Instance> {
        self.gold_instances().iter().filter(|instance| self.misses(instance))
    }

    pub fn spurious(&self) -> impl Iterator<Item = &Instance> {
        let given = self.parsed.as_instances().iter();
        given.filter(|instance| !self.is_right && !contains(self.gold_instances(), instance))
    }

    pub fn gold_instances(&self) -> &[Instance] {
        self.gold.as_ref().map_or(&[], Parsed::as_instances)
    }
}

/// A publisher's scorer gives a choice as the text of its letters, which is counted and written as the choice is.
fn are_alike(one: &Parsed, other: &Parsed) -> bool {
    match (one, other) {
        (Parsed::Label(text), Parsed::Choice(letters)) => text.chars().eq(letters.iter()),
        _ => one == other,
    }
}

/// A span is known by its offsets and type, whatever text a file writes beside them.
fn contains(sorted: &[Instance], instance: &Instance) -> bool {
    if sorted.binary_search(instance).is_ok() {
        return true;
    }
    instance.span.is_some() && sorted.iter().any(|other| other.span == instance.span && other.kind == instance.kind)
}

fn detail(reading: Reading, parsed: &Parsed, gold: &Parsed, scorer: Option<Scorer>) -> Option<MarkingDetail> {
    let detail = match gold {
        Parsed::Texts(accepted) if reading.parser == Parser::Excerpt => {
            MarkingDetail::Excerpt(ExcerptMatch::best(accepted, first_text(parsed)))
        }
        Parsed::Texts(references) => {
            let pairs = references.iter().map(|reference| (reference.as_str(), first_text(parsed)));
            MarkingDetail::Overlap(overlap(pairs, reading, scorer))
        }
        Parsed::Sections(sections) => {
            let pairs = sections.iter().map(|(name, reference)| (reference.as_str(), section_text(parsed, name)));
            MarkingDetail::Overlap(overlap(pairs, reading, scorer))
        }
        Parsed::Tree(gold_nodes) => MarkingDetail::Tree(match parsed {
            Parsed::Tree(nodes) => TreeDistance::between(nodes, gold_nodes),
            _ => TreeDistance::between(&[Node::empty()], gold_nodes),
        }),
        _ => return None,
    };
    Some(detail)
}

fn first_text(parsed: &Parsed) -> &str {
    match parsed {
        Parsed::Texts(texts) => texts.first().map_or("", String::as_str),
        _ => "",
    }
}

fn section_text<'a>(parsed: &'a Parsed, wanted: &str) -> &'a str {
    let Parsed::Sections(sections) = parsed else { return "" };
    sections.iter().find(|(name, _)| name == wanted).map_or("", |(_, text)| text)
}

/// Takes pairs of a reference and an answer. PromptCBLUE's scorer counts each n-gram once, and does not even out the
/// width of characters.
fn overlap<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>, reading: Reading, scorer: Option<Scorer>) -> Overlap {
    let is_promptcblue = scorer == Some(Scorer::Promptcblue);
    let repeats = if is_promptcblue { RepeatedGrams::CountOnce } else { RepeatedGrams::CountEach };
    let has_bleu = reading.task.metrics.iter().any(|metric| matches!(metric, MetricName::Bleu1 | MetricName::Bleu4));
    let metrics = if has_bleu { OverlapMetrics::RougeAndBleu } else { OverlapMetrics::Rouge };
    let folded = |text: &str| {
        if is_promptcblue {
            return tokens::folded(text);
        }
        let narrowed: String = text.chars().map(half_width).collect();
        tokens::folded(&narrowed)
    };

    let mut overlap = Overlap::default();
    for (reference, answer) in pairs {
        let reference = folded(reference);
        let answer = folded(answer);
        let reference_tokens = tokens_of(&reference, scorer);
        if !reference_tokens.is_empty() {
            overlap.add_pair(&reference_tokens, &tokens_of(&answer, scorer), repeats, metrics);
        }
    }
    overlap
}

fn tokens_of(folded: &str, scorer: Option<Scorer>) -> Vec<&str> {
    let tokens = tokens::bert(folded);
    if tokens.is_empty() && scorer == Some(Scorer::Promptcblue) {
        return PROMPTCBLUE_EMPTY_TEXT.to_vec();
    }
    tokens
}
