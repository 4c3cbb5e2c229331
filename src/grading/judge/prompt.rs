//! The messages and the JSON schema that ask a judge for a verdict.

use serde_json::{Value, json};

use super::verdict::Fault;
use super::{Ask, shapes};
use crate::domain::chat::{Message, Reply, Role};
use crate::domain::criteria::Criterion;
use crate::domain::manifest::Judging;
use crate::domain::notice::{Context, Refusal, Result, ensure};
use crate::domain::rubric::{Rubric, RubricKind};
use crate::grading::conversation::JudgeInput;
use crate::grading::prompt::Prompt;
use crate::text::digest;
use crate::text::excerpt::excerpt;


/// How much of an unusable verdict is shown back to the judge; a runaway one could fill the context.
const LONGEST_ECHO: usize = 1500;

pub struct JudgePrompt {
    prompt: Prompt,
    ask_again: Prompt,
    split: Option<Prompt>,
    rubric: Rubric,
    /// Of the scores, which are asked for in the same words each time.
    scores_outline: String,
    wants_json: bool,
    wants_reason: bool,
}

#[derive(Debug, Clone)]
pub struct Question {
    pub messages: Vec<Message>,
    pub schema: Option<Value>,
}

impl JudgePrompt {
    pub fn new(judging: &Judging) -> Result<Self> {
        let rubric = rubric_values(&judging.rubric);
        let with_rubric = |source| Ok::<_, Refusal>(Prompt::parse(source)?.with_constant("rubric", &rubric));
        let mut brief = Self {
            prompt: with_rubric(&*judging.prompt)?,
            ask_again: Prompt::parse(&judging.ask_again_prompt).context("in judge/ask-again.txt")?,
            split: judging.split_prompt.as_deref().map(with_rubric).transpose().context("in judge/split.txt")?,
            scores_outline: shapes::outline(&judging.rubric, Ask::Scores, true),
            rubric: judging.rubric.clone(),
            wants_json: false,
            wants_reason: false,
        };
        // A trial shows mistakes in a user's template before anything is spent, and what the template asks for.
        const MARK: &str = "\u{1}trial\u{1}";
        const POINT: &str = "\u{1}point\u{1}";
        let bare = JudgeInput { answer: MARK.to_owned(), ..JudgeInput::default() };
        let full =
            JudgeInput { description: "-", history: "-".to_owned(), reference: Some("-".into()), ..bare.clone() };
        let points = [Criterion { criterion: POINT.to_owned(), points: 1.0, tags: Vec::new() }];
        let (ask, held_against) = match judging.rubric.kind {
            RubricKind::Dimensions => (Ask::Scores, None),
            RubricKind::Criteria => (Ask::Criterion(&points[0]), Some("criterion")),
            RubricKind::KeyPoints => (Ask::KeyPoints(&points), Some("key_points")),
        };
        brief
            .split
            .iter()
            .try_for_each(|split| split.render(&brief.values(Ask::Split, &full)).map(drop))
            .context("in judge/split.txt")?;
        for exhibit in [bare, full] {
            let text = brief.prompt.render(&brief.values(ask, &exhibit))?.to_lowercase();
            ensure!(text.contains(MARK), "the prompt never shows the answer; put {{ answer }} where it belongs");
            if let Some(name) = held_against {
                ensure!(text.contains(POINT), "this rubric's prompt must show {{ {name} }}; put it where it belongs");
            }
            brief.wants_json = text.contains("json");
            brief.wants_reason = text.contains(if held_against.is_some() { "explanation" } else { "reason" });
        }
        brief.ask_again.render(&json!({"fault": "", "shape": ""})).context("in judge/ask-again.txt")?;
        Ok(brief)
    }

    pub fn first(&self, ask: Ask, exhibit: &JudgeInput) -> Result<Question> {
        let split = self.split.as_ref().filter(|_| matches!(ask, Ask::Split));
        let messages =
            vec![Message::new(Role::User, split.unwrap_or(&self.prompt).render(&self.values(ask, exhibit))?)];
        // A schema would overrule a prompt that asks for another form, such as `Name: 4` lines.
        Ok(Question {
            messages,
            schema: (self.wants_json || split.is_some()).then(|| shapes::schema(&self.rubric, ask, self.wants_reason)),
        })
    }

    /// Asks again after an unusable verdict, naming its fault.
    pub fn again(&self, ask: Ask, first: &Question, unusable: &Reply, fault: &Fault) -> Result<Question> {
        // Scores alone fit where the reason did not.
        let with_reason = self.wants_reason && *fault != Fault::CutOff;
        let complaint = self
            .ask_again
            .render(&json!({"fault": fault.to_string(), "shape": shapes::outline(&self.rubric, ask, with_reason)}))?;
        let echo = Some(excerpt(unusable.answer(), LONGEST_ECHO)).filter(|echo| !echo.is_empty());
        let mut messages = first.messages.clone();
        messages.push(Message::new(Role::Assistant, echo.unwrap_or_else(|| "(no verdict)".to_owned())));
        messages.push(Message::new(Role::User, complaint));
        Ok(Question { messages, schema: Some(shapes::schema(&self.rubric, ask, with_reason)) })
    }

    pub fn stand_in(&self, ask: Ask) -> String {
        shapes::stand_in(&self.rubric, ask)
    }

    fn values(&self, ask: Ask, exhibit: &JudgeInput) -> Value {
        // A text cannot contain its own hash, so it cannot close its fence, and equal texts still share a cache entry.
        let fence = |text: &str| digest::short(digest::of_bytes(text.as_bytes()));
        let reference = exhibit.reference.as_deref().unwrap_or_default();
        let shape = match ask {
            Ask::Scores => &self.scores_outline,
            _ => &shapes::outline(&self.rubric, ask, true),
        };
        let mut values = json!({
            "description": exhibit.description,
            "question": exhibit.question,
            "reference": reference,
            "solution": reference,
            "shape": shape,
        });
        match ask {
            // No candidate's words may shape the points that all are held against.
            Ask::Split => return values,
            Ask::Scores => {}
            Ask::Criterion(it) => (values["criterion"], values["points"]) = (json!(it.criterion), json!(it.points)),
            Ask::KeyPoints(points) => {
                let lines: Vec<String> =
                    points.iter().zip(1..).map(|(it, number)| format!("{number}. {}", it.criterion)).collect();
                values["key_points"] = json!(lines.join("\n"));
            }
        }
        for (name, text) in [("history", &exhibit.history), ("answer", &exhibit.answer)] {
            (values[name], values[format!("{name}_fence")]) = (json!(text), json!(fence(text)));
        }
        values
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
