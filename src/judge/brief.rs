//! The messages and the JSON schema that ask a judge for a verdict.

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value, json};

use super::verdict::Fault;
use crate::chat::{Message, Reply, Role};
use crate::conversation::Exhibit;
use crate::digest;
use crate::manifest::Judging;
use crate::names::excerpt;
use crate::prompt::Prompt;
use crate::rubric::{Dimension, Rubric};

/// The first ask and two more.
pub const ASKS_PER_ROUND: u32 = 3;

/// Keeps a weak judge from rambling until its tokens run out before it has given a score.
const LONGEST_REASON: usize = 600;

/// How much of an unusable verdict is shown back to the judge; a runaway one could fill the context.
const LONGEST_ECHO: usize = 1500;

pub struct Brief {
    prompt: Prompt,
    ask_again: Prompt,
    rubric: Rubric,
    rubric_values: Value,
    wants_json: bool,
    wants_reason: bool,
}

#[derive(Debug, Clone)]
pub struct Question {
    pub messages: Vec<Message>,
    pub schema: Option<Value>,
}

impl Brief {
    pub fn new(judging: &Judging) -> Result<Self> {
        let mut brief = Self {
            prompt: Prompt::parse(&judging.prompt)?,
            ask_again: Prompt::parse(&judging.ask_again_prompt).context("in judge/ask-again.txt")?,
            rubric_values: rubric_values(&judging.rubric),
            rubric: judging.rubric.clone(),
            wants_json: false,
            wants_reason: false,
        };
        // A trial shows mistakes in a user's template before anything is spent, and what the template asks for.
        const MARK: &str = "\u{1}trial\u{1}";
        let bare = Exhibit { answer: MARK.to_owned(), ..Exhibit::default() };
        let full = Exhibit { description: "-", history: "-".to_owned(), reference: Some("-".into()), ..bare.clone() };
        for exhibit in [bare, full] {
            let text = brief.prompt.render(&brief.values(&exhibit))?.to_lowercase();
            ensure!(text.contains(MARK), "the prompt never shows the answer; put {{ answer }} where it belongs");
            brief.wants_json = text.contains("json");
            brief.wants_reason = text.contains("reason");
        }
        brief.ask_again.render(&json!({"fault": "", "shape": ""})).context("in judge/ask-again.txt")?;
        Ok(brief)
    }

    pub fn first(&self, exhibit: &Exhibit) -> Result<Question> {
        let messages = vec![Message::new(Role::User, self.prompt.render(&self.values(exhibit))?)];
        // A schema would overrule a prompt that asks for another form, such as `Name: 4` lines.
        Ok(Question { messages, schema: self.wants_json.then(|| self.schema(self.wants_reason)) })
    }

    /// Asks again after an unusable verdict, naming its fault.
    pub fn again(&self, first: &Question, unusable: &Reply, fault: &Fault) -> Result<Question> {
        // Scores alone fit where the reason did not.
        let with_reason = self.wants_reason && *fault != Fault::CutOff;
        let complaint =
            self.ask_again.render(&json!({"fault": fault.to_string(), "shape": self.shape(with_reason)}))?;
        let echo = Some(excerpt(unusable.answer(), LONGEST_ECHO)).filter(|echo| !echo.is_empty());
        let mut messages = first.messages.clone();
        messages.push(Message::new(Role::Assistant, echo.unwrap_or_else(|| "(no verdict)".to_owned())));
        messages.push(Message::new(Role::User, complaint));
        Ok(Question { messages, schema: Some(self.schema(with_reason)) })
    }

    /// A readable verdict of the usual length, for forecasts.
    pub fn stand_in(&self) -> String {
        let scores = self.rubric.dimensions.iter().map(|dimension| (dimension.name.clone(), json!(dimension.min)));
        Value::Object(scores.chain([("reason".to_owned(), json!("评".repeat(120)))]).collect()).to_string()
    }

    fn values(&self, exhibit: &Exhibit) -> Value {
        // A text cannot contain its own hash, so it cannot close its fence, and equal texts still share a cache entry.
        let fence = |text: &str| digest::short(digest::of_bytes(text.as_bytes()));
        let reference = exhibit.reference.as_deref().unwrap_or_default();
        json!({
            "rubric": self.rubric_values,
            "description": exhibit.description,
            "history": exhibit.history,
            "question": exhibit.question,
            "reference": reference,
            "solution": reference,
            "answer": exhibit.answer,
            "history_fence": fence(&exhibit.history),
            "answer_fence": fence(&exhibit.answer),
            "shape": self.shape(true),
        })
    }

    /// The verdict's outline. It holds no example score, which would anchor the judge.
    fn shape(&self, with_reason: bool) -> String {
        let reason = with_reason.then(|| r#""reason": "<text>""#.to_owned());
        let scores = self.rubric.dimensions.iter().map(|dimension| {
            let kind = match dimension.step {
                1.0 => "whole number".to_owned(),
                step => format!("number in steps of {step}"),
            };
            format!("{}: <{kind}, {} to {}>", json!(dimension.name), dimension.min, dimension.max)
        });
        format!("{{{}}}", reason.into_iter().chain(scores).collect::<Vec<_>>().join(", "))
    }

    fn schema(&self, with_reason: bool) -> Value {
        let reason = with_reason.then(|| ("reason".to_owned(), json!({"type": "string", "maxLength": LONGEST_REASON})));
        let scores = self.rubric.dimensions.iter().map(|dimension| (dimension.name.clone(), score_schema(dimension)));
        let properties: Map<String, Value> = reason.into_iter().chain(scores).collect();
        let required: Vec<&String> = properties.keys().collect();
        json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
    }
}

fn score_schema(dimension: &Dimension) -> Value {
    let Dimension { min, max, step, .. } = *dimension;
    if step == 1.0 && max - min <= 20 {
        // More servers enforce a list than a range.
        json!({"type": "integer", "enum": (min..=max).collect::<Vec<_>>()})
    } else {
        json!({"type": if step.fract() == 0.0 { "integer" } else { "number" }, "minimum": min, "maximum": max})
    }
}

fn rubric_values(rubric: &Rubric) -> Value {
    let dimensions = rubric.dimensions.iter().map(|it| {
        let levels: Vec<Value> =
            it.level_texts().into_iter().map(|(score, text)| json!({"score": score, "text": text})).collect();
        json!({"name": it.name, "min": it.min, "max": it.max, "description": it.description, "levels": levels})
    });
    json!({"name": rubric.name, "description": rubric.description, "dimensions": dimensions.collect::<Vec<_>>()})
}
