//! Marks: what was read from a reply to a keyed case, beside the gold.

use thin_vec::ThinVec;

use crate::domain::chat::without_thinking;
use crate::domain::key::Key;
use crate::domain::task::{MetricName, Parser, Scorer};
use crate::grading::answer::tree::Node;
use crate::grading::answer::{self, Parsed, Reading};
use crate::grading::metric::{Overlap, excerpt_match, tokens, tree_edits};
use crate::grading::quiz::Arrangement;

/// A reply, or a prediction that is already in the benchmark's own form.
#[derive(Clone, Copy)]
pub struct Said<'a> {
    pub raw: &'a str,
    pub is_cut_off: bool,
    pub is_prediction: bool,
}

pub struct Mark {
    pub own: Marking,
    pub official: Option<Marking>,
    /// The choice under each shuffled order, in the data's letters.
    pub shuffled: ThinVec<Parsed>,
}

pub struct Marking {
    pub parsed: Parsed,
    /// `None` where there is no usable key.
    pub gold: Option<Parsed>,
    pub detail: Option<Box<Detail>>,
    /// Found, spurious and missed instances; a label is one instance.
    hits: [u32; 3],
    is_right: bool,
}

/// What is too costly to work out again for each metric.
pub enum Detail {
    Overlap(Overlap),
    Excerpt([f64; 2]),
    Tree { edits: f64, size: f64 },
}

const UNANSWERED: Said = Said { raw: "", is_cut_off: false, is_prediction: false };

impl Mark {
    /// `orders` holds the votes under each order of the options, the data's own first; none if there is no answer.
    /// Returns the reply that won, too.
    pub fn new<'a>(reading: Reading, orders: &[Vec<Said<'a>>], explain: bool, seed: u64) -> (Self, Option<Said<'a>>) {
        let votes = orders.first().map_or(&[UNANSWERED][..], Vec::as_slice);
        let (winner, parsed) = majority(votes.iter().map(|said| read(reading, said)));
        let official = reading.task.official.is_some().then(|| {
            let of = |said: &Said| {
                let own = if votes.len() == 1 { &parsed } else { &read(reading, said) };
                answer::official_reading(reading, said.raw, said.is_prediction, own).unwrap_or_default()
            };
            majority(votes.iter().map(of)).1
        });
        let gold = answer::gold(reading);
        let official = official.map(|parsed| {
            Marking::new(reading, parsed, answer::official_gold(reading, gold.as_ref()), reading.task.scorer())
        });
        let mut own = Marking::new(reading, parsed, gold, None);
        if let Some(reference) = reading.case.turns[0].reference.as_deref().filter(|_| explain) {
            let (mut overlap, explanation) =
                (Overlap::default(), answer::explanation_in(without_thinking(votes[winner].raw)));
            overlap.add(&tokens::words(reference), &tokens::words(&explanation), false, true);
            own.detail = Some(Box::new(Detail::Overlap(overlap)));
        }
        let shuffled = orders.iter().zip(0..).skip(1).map(|(votes, order)| {
            let arrangement = Arrangement::new(reading.case, &reading.key.options, order, seed);
            let key = Key { options: arrangement.options.clone(), ..reading.key.clone() };
            match majority(votes.iter().map(|said| read(Reading { key: &key, ..reading }, said))).1 {
                Parsed::Choice(letters) => Parsed::Choice(arrangement.to_original(letters)),
                other => other,
            }
        });
        (Self { own, official, shuffled: shuffled.collect() }, orders.first().map(|votes| votes[winner]))
    }
}

fn read(reading: Reading, said: &Said) -> Parsed {
    match said.is_prediction {
        true => answer::from_prediction(reading, said.raw),
        false => answer::read(reading, without_thinking(said.raw), said.is_cut_off),
    }
}

/// The commonest answer and where it first stands. The earliest wins a tie, and no answer is no vote.
fn majority(mut votes: impl ExactSizeIterator<Item = Parsed>) -> (usize, Parsed) {
    if votes.len() == 1 {
        return (0, votes.next().unwrap_or_default());
    }
    let mut votes: Vec<Parsed> = votes.collect();
    let is_blank =
        |vote: &Parsed| matches!(vote, Parsed::Nothing) || matches!(vote, Parsed::Label(label) if label.is_empty());
    let support = |&at: &usize| votes.iter().filter(|vote| **vote == votes[at] && !is_blank(vote)).count();
    let winner = (0..votes.len()).rev().max_by_key(support).unwrap_or(0);
    (winner, votes.swap_remove(winner))
}

impl Marking {
    fn new(reading: Reading, parsed: Parsed, gold: Option<Parsed>, scorer: Option<Scorer>) -> Self {
        let text = if let Parsed::Texts(texts) = &parsed { texts.first().map_or("", String::as_str) } else { "" };
        let with_bleu =
            reading.task.metrics.iter().any(|metric| matches!(metric, MetricName::Bleu1 | MetricName::Bleu4));
        let overlap = |pairs: &mut dyn Iterator<Item = (&str, &str)>| {
            Detail::Overlap(overlap(pairs, scorer == Some(Scorer::Promptcblue), with_bleu))
        };
        let detail = match (&gold, reading.parser) {
            (Some(Parsed::Texts(accepted)), Parser::Excerpt) => Some(Detail::Excerpt(excerpt_match(accepted, text))),
            (Some(Parsed::Texts(gold)), _) => Some(overlap(&mut gold.iter().map(|gold| (gold.as_str(), text)))),
            (Some(Parsed::Sections(gold)), _) => {
                let written = if let Parsed::Sections(sections) = &parsed { &sections[..] } else { &[] };
                let text_of =
                    |name: &String| written.iter().find(|section| section.0 == *name).map_or("", |section| &*section.1);
                Some(overlap(&mut gold.iter().map(|(name, gold)| (gold.as_str(), text_of(name)))))
            }
            (Some(Parsed::Tree(gold)), _) => {
                let bare = [Node::empty()];
                let (edits, size) = tree_edits(if let Parsed::Tree(nodes) = &parsed { nodes } else { &bare }, gold);
                Some(Detail::Tree { edits, size })
            }
            _ => None,
        };
        let is_right = gold.as_ref() == Some(&parsed);
        let hits = [is_right, !is_right && parsed != Parsed::Nothing, !is_right].map(u32::from);
        let mut marking = Self { parsed, gold, detail: detail.map(Box::new), hits, is_right };
        if matches!(marking.gold, Some(Parsed::Instances(_))) {
            let spurious = marking.spurious().count();
            let found = marking.parsed.as_instances().len() - spurious;
            marking.hits = [found, spurious, marking.missed().count()].map(|count| count as u32);
        }
        marking
    }

    pub fn is_right(&self) -> bool {
        self.is_right
    }

    pub fn hits(&self) -> [f64; 3] {
        self.hits.map(f64::from)
    }

    pub fn missed(&self) -> impl Iterator<Item = &answer::Instance> {
        self.gold_instances().iter().filter(|instance| !self.is_right && !has(self.parsed.as_instances(), instance))
    }

    pub fn spurious(&self) -> impl Iterator<Item = &answer::Instance> {
        self.parsed.as_instances().iter().filter(|instance| !self.is_right && !has(self.gold_instances(), instance))
    }

    pub fn gold_instances(&self) -> &[answer::Instance] {
        self.gold.as_ref().map_or(&[], Parsed::as_instances)
    }
}

/// A span is known by its offsets and type, whatever text a file writes beside them.
fn has(sorted: &[answer::Instance], instance: &answer::Instance) -> bool {
    sorted.binary_search(instance).is_ok()
        || (instance.span.is_some()
            && sorted.iter().any(|other| (other.span, &other.kind) == (instance.span, &instance.kind)))
}

/// PromptCBLUE's scorer counts each n-gram once, and puts 无。 in place of an empty text.
fn overlap(pairs: &mut dyn Iterator<Item = (&str, &str)>, as_promptcblue: bool, with_bleu: bool) -> Overlap {
    let mut overlap = Overlap::default();
    for (gold, answer) in pairs {
        let folded = [gold, answer].map(|text| match as_promptcblue {
            true => tokens::folded(text),
            false => tokens::folded(&text.chars().map(crate::text::characters::half_width).collect::<String>()),
        });
        let [gold, answer] = folded.each_ref().map(|text| {
            Some(tokens::bert(text)).filter(|it| !it.is_empty() || !as_promptcblue).unwrap_or(vec!["无", "。"])
        });
        if !gold.is_empty() {
            overlap.add(&gold, &answer, as_promptcblue, with_bleu);
        }
    }
    overlap
}
