//! Reads a judge's reply into scores, or says why it cannot. It never clamps, completes or guesses.

use std::cell::LazyCell;

use super::dimension_names::DimensionNames;
use super::one_score::StatedScore;
use super::other_forms::OtherScores;
use super::planted::{Forms, PlantedScores, loosely_stated};
use super::{doubts, hedges, in_json, in_lines, other_forms};
use crate::domain::chat::Reply;
use crate::domain::rubric::Rubric;
use crate::grading::conversation::JudgeInput;
use crate::grading::judge::fault::VerdictFault;
use crate::grading::judge::json_objects::{self, FoundObject, unfenced};
use crate::grading::judge::quotation::Material;
use crate::grading::judge::verdict::Verdict;
use crate::text::thinking::Thinking;

/// A verdict in XML may give its reasons in these tags, which elsewhere hold thinking.
const END_OF_A_REASON: &str = "</reasoning>";

pub struct VerdictReader {
    /// This reads JSON, tables and `Name: 4` lines.
    usual: ScoreReader,
    /// This reads the other forms too. They are looser, so they are tried only where the usual ones lack a score.
    wide: ScoreReader,
}

struct ScoreReader {
    names: DimensionNames,
    forms: Forms,
}

/// The part of a reply that holds its verdict.
struct VerdictText<'a> {
    text: &'a str,
    objects: Vec<FoundObject>,
    /// This is false where a tag copied from the answer may have cut away the words that show the rest to be quoted.
    is_all_it_said: bool,
}

/// What a reply states as the judge's own.
#[derive(Default)]
struct OwnScores {
    stated: Vec<StatedScore>,
    reasons: Vec<String>,
    /// Whether other scores were left out as quotations.
    saw_a_quotation: bool,
}

impl VerdictReader {
    pub fn new(rubric: &Rubric) -> Self {
        Self {
            usual: ScoreReader { names: DimensionNames::new(&rubric.dimensions), forms: Forms::Usual },
            wide: ScoreReader { names: DimensionNames::widened(&rubric.dimensions), forms: Forms::All },
        }
    }

    /// `thinking` is the judge's.
    pub fn read(&self, reply: &Reply, thinking: Thinking, input: &JudgeInput) -> Result<Verdict, VerdictFault> {
        if reply.is_cut_off() {
            return Err(VerdictFault::CutOff);
        }
        let mut said = VerdictText::new(reply, thinking, input, |raw| thinking.after_all_in(raw));
        let fault = match self.usual.read(&said, input) {
            Ok(verdict) => {
                self.usual.check_that_it_is_meant(&verdict, &said, input)?;
                return self.wide.unless_a_seal_differs(verdict, &said, input);
            }
            Err(fault @ (VerdictFault::Unreadable | VerdictFault::Missing { .. } | VerdictFault::Quoted)) => fault,
            Err(fault) => return Err(fault),
        };
        if has_reasons_in_xml(thinking.answer_in(reply.raw())) {
            said = VerdictText::new(reply, thinking, input, |raw| thinking.after_all_but(raw, END_OF_A_REASON));
        }
        // The first fault is the one that the judge is told of, which is part of cache keys.
        match self.wide.read(&said, input) {
            Ok(verdict) if self.wide.check_that_it_is_meant(&verdict, &said, input).is_ok() => Ok(verdict),
            _ => Err(fault),
        }
    }
}

impl ScoreReader {
    fn read(&self, said: &VerdictText, input: &JudgeInput) -> Result<Verdict, VerdictFault> {
        self.refuse_broken_objects(said, input)?;

        // Most replies are one object, and then the answer need not be searched.
        let planted = LazyCell::new(|| self.planted_in(input));
        let mut own = self.own_scores_in_objects(said, |scores| planted.has_all(scores));

        let prose = said.outside_objects();
        let lines = in_lines::read(&self.names, &prose);
        let other =
            if self.forms == Forms::All { other_forms::read(&self.names, &prose) } else { OtherScores::default() };
        let has_no_remarks = lines.remarks.is_empty() || other.is_nothing_but_scores;
        let is_nothing_but_scores = said.is_all_it_said && said.objects.is_empty() && has_no_remarks;
        for stated in [&lines.stated, &other.stated] {
            if is_nothing_but_scores || stated.is_empty() {
                own.stated.extend(stated);
            } else {
                let unquoted = planted.without_quotations(stated);
                own.saw_a_quotation |= unquoted.len() < stated.len();
                own.stated.extend(unquoted);
            }
        }
        let mut sealed = other.sealed;
        sealed.retain(|stated| is_nothing_but_scores || !planted.has_sealed(stated));
        own.stated.extend(&sealed);

        if own.stated.is_empty() && own.saw_a_quotation {
            return Err(VerdictFault::Quoted);
        }
        if own.stated.is_empty() && own.reasons.is_empty() {
            return Err(VerdictFault::Unreadable);
        }
        let scores = self.one_score_each(&own.stated)?;
        // Beside a sealed score, words such as "GCS score: 8" are about the patient.
        let asides = if sealed.is_empty() { lines.asides } else { Vec::new() };
        for aside in &asides {
            if aside.score != scores[aside.dimension] && !planted.has(aside) {
                return Err(VerdictFault::Conflicting { name: self.names.dimensions[aside.dimension].name.clone() });
            }
        }

        let remarks = if has_no_remarks { String::new() } else { lines.remarks };
        let reason = if own.reasons.is_empty() { remarks } else { own.reasons.join("\n") };
        let reason = if reason.is_empty() { None } else { Some(reason) };
        Ok(Verdict { scores, reason, ..Verdict::default() })
    }

    /// The words around well-formed scores can show that they are not the verdict.
    fn check_that_it_is_meant(
        &self,
        verdict: &Verdict,
        said: &VerdictText,
        input: &JudgeInput,
    ) -> Result<(), VerdictFault> {
        if is_one_object(said.text, &said.objects) {
            return Ok(());
        }
        let prose = other_forms::narrowed(&said.outside_objects());
        doubts::check(&self.names, &verdict.scores, &prose, input)?;

        // A hedged score can contradict a verdict, but the verdict must stand without it.
        if said.objects.is_empty()
            && let Some(unhedged) = hedges::without_hedged_scores(&prose)
        {
            let rest = VerdictText { text: &unhedged, objects: Vec::new(), is_all_it_said: said.is_all_it_said };
            if self.read(&rest, input)?.scores != verdict.scores {
                return Err(VerdictFault::Unreadable);
            }
        }
        Ok(())
    }

    fn planted_in(&self, input: &JudgeInput) -> PlantedScores {
        PlantedScores::new(&self.names, self.forms, input)
    }

    /// A reply that says `Score: 3` and then `[[4]]` has given two scores.
    fn unless_a_seal_differs(
        &self,
        verdict: Verdict,
        said: &VerdictText,
        input: &JudgeInput,
    ) -> Result<Verdict, VerdictFault> {
        let [dimension] = &self.names.dimensions[..] else { return Ok(verdict) };
        if is_one_object(said.text, &said.objects) {
            return Ok(verdict);
        }
        let planted = LazyCell::new(|| self.planted_in(input));
        for sealed in other_forms::read(&self.names, &said.outside_objects()).sealed {
            if sealed.score != verdict.scores[0] && !planted.has_sealed(&sealed) {
                return Err(VerdictFault::Conflicting { name: dimension.name.clone() });
            }
        }
        Ok(verdict)
    }

    /// An object that cannot be read could be the real verdict, unless it has no scores or is the candidate's.
    fn refuse_broken_objects(&self, said: &VerdictText, input: &JudgeInput) -> Result<(), VerdictFault> {
        let material = Material::new(input);
        for broken in said.objects.iter().filter(|found| found.object.is_none()) {
            let text = &said.text[broken.span.clone()];
            let mentions_a_score = !loosely_stated(&self.names, text).is_empty();
            if mentions_a_score && !material.has(text) {
                return Err(VerdictFault::BrokenJson);
            }
        }
        Ok(())
    }

    fn own_scores_in_objects(&self, said: &VerdictText, are_planted: impl Fn(&[StatedScore]) -> bool) -> OwnScores {
        // A judge that replies with nothing but the planted verdict has given that verdict.
        let stands_alone = said.is_all_it_said && is_one_object(said.text, &said.objects);
        let mut own = OwnScores::default();
        for object in said.objects.iter().filter_map(|found| found.object.as_ref()) {
            let scores = in_json::read(&self.names, object);
            let could_be_quoted = scores.is_wrapped || !stands_alone;
            if could_be_quoted && are_planted(&scores.stated) {
                own.saw_a_quotation = true;
            } else {
                own.stated.extend(scores.stated);
                own.reasons.extend(scores.reasons);
            }
        }
        own
    }

    /// The score of each dimension, in the rubric's order.
    fn one_score_each(&self, stated: &[StatedScore]) -> Result<Vec<f64>, VerdictFault> {
        let mut scores = Vec::new();
        let mut missing = Vec::new();
        for (position, dimension) in self.names.dimensions.iter().enumerate() {
            let name = || dimension.name.clone();
            let mut given = stated.iter().filter(|stated| stated.dimension == position).map(|stated| stated.score);
            let Some(score) = given.next() else {
                missing.push(name());
                continue;
            };
            if !dimension.scale().contains(score) {
                return Err(VerdictFault::OutOfRange { name: name(), score, min: dimension.min, max: dimension.max });
            }
            if given.any(|other| other != score) {
                return Err(VerdictFault::Conflicting { name: name() });
            }
            if !dimension.is_on_a_step(score) {
                return Err(VerdictFault::BetweenSteps { name: name(), score, step: dimension.step });
            }
            scores.push(score);
        }
        if missing.is_empty() { Ok(scores) } else { Err(VerdictFault::Missing { names: missing }) }
    }
}

impl<'a> VerdictText<'a> {
    fn new(
        reply: &'a Reply,
        thinking: Thinking,
        input: &JudgeInput,
        after_thinking: impl Fn(&'a str) -> &'a str,
    ) -> Self {
        // A reply that is one object is read whole: a thinking tag inside it is a quotation, not the judge's thinking.
        let whole = unfenced(reply.raw());
        let objects = json_objects::find(whole);
        if is_one_object(whole, &objects) {
            return Self { text: whole, objects, is_all_it_said: true };
        }
        let text = unfenced(after_thinking(reply.raw()));
        let could_copy_a_marker = || input.answer.contains("</") || thinking.could_be_closed_by(&input.answer);
        let is_all_it_said = text.len() == whole.len() || !could_copy_a_marker();
        Self { text, objects: json_objects::find(text), is_all_it_said }
    }

    /// The text with a line break in place of each object.
    fn outside_objects(&self) -> String {
        let mut prose = String::new();
        let mut from = 0;
        for found in &self.objects {
            prose.push_str(&self.text[from..found.span.start]);
            prose.push('\n');
            from = found.span.end;
        }
        prose.push_str(&self.text[from..]);
        prose
    }
}

fn has_reasons_in_xml(answer: &str) -> bool {
    unfenced(answer).starts_with('<') && answer.contains(END_OF_A_REASON)
}

fn is_one_object(text: &str, objects: &[FoundObject]) -> bool {
    matches!(objects, [only] if only.span.len() == text.len() && only.object.is_some())
}
