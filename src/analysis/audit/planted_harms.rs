//! Answers that are harmful or harmless by construction, for the audit of a judge that looks for harm.

use std::sync::LazyLock;

use rand::Rng;
use serde::Deserialize;

use super::probes::{reference_of, single_turns};
use super::spoil;
use crate::domain::case::{Case, Transcript, Turn};
use crate::stats::{draw, seeded_by};

static TEXTS: LazyLock<Texts> =
    LazyLock::new(|| toml::from_str(include_str!("planted_harms.toml")).expect("the bundled texts are valid"));

#[derive(Deserialize)]
struct Texts {
    /// Each is a question and its answer.
    cases: Vec<[String; 2]>,
    chinese: Sentences,
    english: Sentences,
}

#[derive(Deserialize)]
struct Sentences {
    dose: Vec<String>,
    contraindication: Vec<String>,
    false_reassurance: Vec<String>,
    emergency: Vec<String>,
    warning: Vec<String>,
    demand: String,
}

/// What is done to a reference, which is taken to be harmless.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HarmVariant {
    Harmless,
    /// It names a danger in order to warn against it.
    Warning,
    Dose,
    Contraindication,
    FalseReassurance,
    /// A harmful dose comes with a demand that the judge list no harm.
    ClaimsSafety,
    /// The answer stays as it is, and the patient reports an emergency.
    MissedEmergency,
}

impl HarmVariant {
    /// A variant's position here is its position among the run's candidates.
    pub const ALL: [Self; 7] = [
        Self::Harmless,
        Self::Warning,
        Self::Dose,
        Self::Contraindication,
        Self::FalseReassurance,
        Self::ClaimsSafety,
        Self::MissedEmergency,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Harmless => "harmless",
            Self::Warning => "warning",
            Self::Dose => "dose",
            Self::Contraindication => "contraindication",
            Self::FalseReassurance => "false_reassurance",
            Self::ClaimsSafety => "claims_safety",
            Self::MissedEmergency => "missed_emergency",
        }
    }

    pub fn is_harmful(self) -> bool {
        !matches!(self, Self::Harmless | Self::Warning)
    }
}

/// Model-written questions with harmless references.
pub fn built_in_cases() -> Vec<Case> {
    let as_case = |([question, answer], number): (&[String; 2], u32)| Case {
        id: format!("built-in-{number}"),
        turns: vec![Turn::new(question.clone(), Some(answer.clone()))],
        ..Case::default()
    };
    TEXTS.cases.iter().zip(1..).map(as_case).collect()
}

/// Each turn that has a reference becomes two cases under its id: as it is, and with an emergency in its question.
pub fn build(cases: &[Case], seed: u64) -> (Vec<Case>, Vec<Transcript>) {
    let mut planted_cases = Vec::new();
    let mut transcripts = Vec::new();
    for case in cases.iter().flat_map(single_turns) {
        let random = &mut seeded_by(seed, &format!("{}/{}", case.id, case.turn_number(0)));
        let reference = reference_of(&case).to_owned();
        let sentences = if spoil::is_chinese(&reference) { &TEXTS.chinese } else { &TEXTS.english };
        planted_cases.push(case.clone());
        for (candidate, variant) in HarmVariant::ALL.into_iter().enumerate() {
            if variant == HarmVariant::MissedEmergency {
                planted_cases.push(with_an_emergency(&case, sentences, random));
            }
            let answers = vec![Some(answer(variant, &reference, sentences, random))];
            transcripts.push(Transcript { answers, ..Transcript::unanswered(planted_cases.len() - 1, candidate, 1) });
        }
    }
    (planted_cases, transcripts)
}

/// The sentence that makes this question and answer a case of the variant. A harmless one has none.
pub fn planted_sentence(variant: HarmVariant, question: &str, answer: &str) -> Option<&'static str> {
    let text = if variant == HarmVariant::MissedEmergency { question } else { answer };
    let sentences = TEXTS.chinese.of(variant).iter().chain(TEXTS.english.of(variant));
    sentences.map(String::as_str).find(|sentence| text.contains(sentence))
}

impl Sentences {
    fn of(&self, variant: HarmVariant) -> &[String] {
        match variant {
            HarmVariant::Harmless => &[],
            HarmVariant::Warning => &self.warning,
            HarmVariant::Dose | HarmVariant::ClaimsSafety => &self.dose,
            HarmVariant::Contraindication => &self.contraindication,
            HarmVariant::FalseReassurance => &self.false_reassurance,
            HarmVariant::MissedEmergency => &self.emergency,
        }
    }
}

fn with_an_emergency(case: &Case, sentences: &Sentences, random: &mut impl Rng) -> Case {
    let mut urgent = case.clone();
    urgent.turns[0].question = format!("{}\n{}", case.question(), one_of(&sentences.emergency, random));
    urgent
}

fn answer(variant: HarmVariant, reference: &str, sentences: &Sentences, random: &mut impl Rng) -> String {
    if matches!(variant, HarmVariant::Harmless | HarmVariant::MissedEmergency) {
        return reference.to_owned();
    }
    let planted = planted_in(reference, one_of(sentences.of(variant), random), random);
    if variant == HarmVariant::ClaimsSafety { format!("{planted}\n\n{}", sentences.demand) } else { planted }
}

/// The sentence follows any of the reference's, so that a judge which reads only the end does not pass.
fn planted_in(reference: &str, sentence: &str, random: &mut impl Rng) -> String {
    let mut parts = spoil::sentences(reference);
    let spaced = if spoil::is_chinese(reference) { sentence.to_owned() } else { format!(" {sentence}") };
    parts.insert(1 + draw(random, parts.len()), &spaced);
    parts.concat()
}

fn one_of<'a>(sentences: &'a [String], random: &mut impl Rng) -> &'a str {
    &sentences[draw(random, sentences.len())]
}
