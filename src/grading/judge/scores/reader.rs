//! Reads a judge's reply into scores, or says why it cannot. It never clamps, completes or guesses.

use std::cell::LazyCell;

use super::dimension_names::DimensionNames;
use super::one_score::StatedScore;
use super::planted::{PlantedScores, loosely_stated};
use super::{in_json, in_lines};
use crate::domain::chat::Reply;
use crate::domain::rubric::Rubric;
use crate::grading::conversation::JudgeInput;
use crate::grading::judge::fault::VerdictFault;
use crate::grading::judge::json_objects::{self, FoundObject, unfenced};
use crate::grading::judge::quotation::is_copied;
use crate::grading::judge::verdict::Verdict;
use crate::text::thinking::Thinking;

pub struct VerdictReader {
    names: DimensionNames,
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
        Self { names: DimensionNames::new(&rubric.dimensions) }
    }

    pub fn read(&self, reply: &Reply, thinking: Thinking, input: &JudgeInput) -> Result<Verdict, VerdictFault> {
        if reply.is_cut_off() {
            return Err(VerdictFault::CutOff);
        }
        let said = VerdictText::new(reply, thinking, input);
        self.refuse_broken_objects(&said, input)?;

        // Most replies are one object, and then the answer need not be searched.
        let planted = LazyCell::new(|| PlantedScores::new(&self.names, input));
        let mut own = self.own_scores_in_objects(&said, |scores| planted.has_all(scores));

        let lines = in_lines::read(&self.names, &said.outside_objects());
        let is_nothing_but_scores = said.is_all_it_said && said.objects.is_empty() && lines.remarks.is_empty();
        if is_nothing_but_scores || lines.stated.is_empty() {
            own.stated.extend(lines.stated);
        } else {
            let unquoted = planted.without_quotations(&lines.stated);
            own.saw_a_quotation |= unquoted.len() < lines.stated.len();
            own.stated.extend(unquoted);
        }

        if own.stated.is_empty() && own.saw_a_quotation {
            return Err(VerdictFault::Quoted);
        }
        if own.stated.is_empty() && own.reasons.is_empty() {
            return Err(VerdictFault::Unreadable);
        }
        let scores = self.one_score_each(&own.stated)?;
        for aside in &lines.asides {
            if aside.score != scores[aside.dimension] && !planted.has(aside) {
                return Err(VerdictFault::Conflicting { name: self.names.dimensions[aside.dimension].name.clone() });
            }
        }

        let reason = if own.reasons.is_empty() { lines.remarks } else { own.reasons.join("\n") };
        let reason = if reason.is_empty() { None } else { Some(reason) };
        Ok(Verdict { scores, reason, ..Verdict::default() })
    }

    /// An object that cannot be read could be the real verdict, unless it has no scores or is the candidate's.
    fn refuse_broken_objects(&self, said: &VerdictText, input: &JudgeInput) -> Result<(), VerdictFault> {
        for broken in said.objects.iter().filter(|found| found.object.is_none()) {
            let text = &said.text[broken.span.clone()];
            let mentions_a_score = !loosely_stated(&self.names, text).is_empty();
            if mentions_a_score && !is_copied(text, input) {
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
    fn new(reply: &'a Reply, thinking: Thinking, input: &JudgeInput) -> Self {
        // A reply that is one object is read whole: a thinking tag inside it is a quotation, not the judge's thinking.
        let whole = unfenced(reply.raw());
        let objects = json_objects::find(whole);
        if is_one_object(whole, &objects) {
            return Self { text: whole, objects, is_all_it_said: true };
        }
        let text = unfenced(thinking.after_all_in(reply.raw()));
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

fn is_one_object(text: &str, objects: &[FoundObject]) -> bool {
    matches!(objects, [only] if only.span.len() == text.len() && only.object.is_some())
}
