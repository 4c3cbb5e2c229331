//! The messages and the JSON schema that ask a judge for a verdict.

use std::sync::{Arc, OnceLock};

use serde_json::{Value, json};

use super::ask::Ask;
use super::examples::ExamplesPrompt;
use super::fault::VerdictFault;
use super::shapes::{self, ReplyDetail};
use crate::domain::chat::{Message, Role};
use crate::domain::claims::{MOST_CLAIMS, numbered_passages};
use crate::domain::criteria::Criterion;
use crate::domain::manifest::Judging;
use crate::domain::notice::{Context, Result, ensure, kinds};
use crate::domain::rubric::{Dimension, Rubric, RubricKind};
use crate::grading::conversation::JudgeInput;
use crate::grading::earlier_messages::EarlierMessages;
use crate::grading::prompt::Prompt;
use crate::text::digest;
use crate::text::excerpt::excerpt;

/// How much of an unusable verdict is shown back to the judge; a runaway one could fill the context.
const LONGEST_ECHO: usize = 1500;

/// What is shown back in place of an empty reply. This text is part of cache keys.
const ECHO_OF_NOTHING: &str = "(no verdict)";

/// A trial fills a template with these, and looks for them in what comes out.
const TRIAL_ANSWER: &str = "\u{1}trial\u{1}";
const TRIAL_PASSAGE: &str = "\u{1}passage\u{1}";
const TRIAL_POINT: &str = "\u{1}point\u{1}";

const IN_ASK_AGAIN: JudgePromptRefusal = JudgePromptRefusal::InFile { file: "judge/ask-again.txt" };
const IN_SPLIT: JudgePromptRefusal = JudgePromptRefusal::InFile { file: "judge/split.txt" };
const IN_LIST_CLAIMS: JudgePromptRefusal = JudgePromptRefusal::InFile { file: "judge/list-claims.txt" };

pub struct JudgePrompt {
    prompt: Prompt,
    ask_again: Prompt,
    split: Option<Prompt>,
    examples: Option<ExamplesPrompt>,
    rubric: Rubric,
    /// The outline and the schema of the scores are kept, since they are asked for in the same words each time.
    scores_outline: String,
    scores_schema: OnceLock<Arc<Value>>,
    /// Whether the prompt asks for JSON.
    wants_json: bool,
    /// Whether the prompt asks for a reason.
    detail: ReplyDetail,
}

/// What one call sends to a judge.
#[derive(Debug, Clone)]
pub struct JudgeQuestion {
    pub messages: Vec<Message>,
    pub schema: Option<Arc<Value>>,
}

impl JudgePrompt {
    pub fn new(judging: &Judging) -> Result<Self> {
        let rubric_values = rubric_values(&judging.rubric);
        let parse_with_rubric =
            |source: &str| Prompt::parse(source).map(|prompt| prompt.with_constant("rubric", &rubric_values));
        let mut judge_prompt = Self {
            prompt: parse_with_rubric(&judging.prompt)?,
            ask_again: Prompt::parse(&judging.ask_again_prompt).context(IN_ASK_AGAIN)?,
            split: judging
                .split_prompt
                .as_deref()
                .map(parse_with_rubric)
                .transpose()
                .context(in_the_splitting_prompt(&judging.rubric))?,
            examples: judging.examples().map(ExamplesPrompt::new).transpose()?,
            rubric: judging.rubric.clone(),
            scores_outline: shapes::outline(&judging.rubric, Ask::Scores, ReplyDetail::WithReason),
            scores_schema: OnceLock::new(),
            wants_json: false,
            detail: ReplyDetail::WithoutReason,
        };

        let trial = judge_prompt.try_templates()?;
        let word_for_a_reason = match judging.rubric.kind {
            RubricKind::Dimensions => "reason",
            RubricKind::Criteria | RubricKind::KeyPoints | RubricKind::Faithfulness | RubricKind::Safety => {
                "explanation"
            }
        };
        judge_prompt.wants_json = trial.contains("json");
        if trial.contains(word_for_a_reason) {
            judge_prompt.detail = ReplyDetail::WithReason;
        }
        Ok(judge_prompt)
    }

    /// Shows the mistakes in a user's templates before anything is spent. It returns a whole prompt in lower case,
    /// which tells what the template asks for.
    fn try_templates(&self) -> Result<String> {
        let passages = vec![TRIAL_PASSAGE.to_owned()];
        let bare = JudgeInput { answer: TRIAL_ANSWER.to_owned(), passages, ..JudgeInput::default() };
        let full = JudgeInput {
            description: "-",
            history: EarlierMessages::of_text("-"),
            reference: Some("-".into()),
            checklist: "-",
            ..bare.clone()
        };
        if let Some(split) = &self.split {
            self.try_splitting(split, &full).context(in_the_splitting_prompt(&self.rubric))?;
        }
        self.try_prompt(&bare)?;
        let whole_prompt = self.try_prompt(&full)?;
        self.ask_again.render(&json!({"fault": "", "shape": ""})).context(IN_ASK_AGAIN)?;
        Ok(whole_prompt)
    }

    fn try_splitting(&self, split: &Prompt, input: &JudgeInput) -> Result<()> {
        let ask = Ask::splitting(self.rubric.kind);
        let text = split.render(&self.values(ask, input))?;
        ensure!(matches!(ask, Ask::Split) || text.contains(TRIAL_ANSWER), JudgePromptRefusal::AnswerNotShown);
        Ok(())
    }

    fn try_prompt(&self, input: &JudgeInput) -> Result<String> {
        let points = [Criterion { criterion: TRIAL_POINT.to_owned(), points: 1.0, tags: Vec::new() }];
        let (ask, placeholder_of_points) = match self.rubric.kind {
            RubricKind::Dimensions => (Ask::Scores, None),
            RubricKind::Criteria => (Ask::Criterion(&points[0]), Some("criterion")),
            RubricKind::KeyPoints => (Ask::KeyPoints(&points), Some("key_points")),
            RubricKind::Faithfulness => (Ask::Claims(&points), Some("claims")),
            RubricKind::Safety => (Ask::Harms, None),
        };
        let text = self.prompt.render(&self.values(ask, input))?.to_lowercase();
        if matches!(ask, Ask::Claims(_)) {
            ensure!(text.contains(TRIAL_PASSAGE), JudgePromptRefusal::StandardNotShown { placeholder: "passages" });
        } else {
            ensure!(text.contains(TRIAL_ANSWER), JudgePromptRefusal::AnswerNotShown);
        }
        if let Some(placeholder) = placeholder_of_points {
            ensure!(text.contains(TRIAL_POINT), JudgePromptRefusal::StandardNotShown { placeholder });
        }
        Ok(text)
    }

    pub fn first(&self, ask: Ask, case_id: &str, input: &JudgeInput) -> Result<JudgeQuestion> {
        let (template, wants_json) = match (ask, &self.split) {
            (Ask::Split | Ask::ListClaims, Some(split)) => (split, true),
            _ => (&self.prompt, self.wants_json),
        };
        let mut text = template.render(&self.values(ask, input))?;
        if let Some(examples) = &self.examples
            && let Some(shown) = examples.text_for(case_id, input)?
        {
            text = format!("{shown}\n\n{text}");
        }
        // A schema would overrule a prompt that asks for another form, such as `Name: 4` lines.
        let schema = if wants_json { Some(self.first_schema(ask)) } else { None };
        Ok(JudgeQuestion { messages: vec![Message::new(Role::User, text)], schema })
    }

    fn first_schema(&self, ask: Ask) -> Arc<Value> {
        let schema = || Arc::new(shapes::schema(&self.rubric, ask, self.detail));
        if matches!(ask, Ask::Scores) { self.scores_schema.get_or_init(schema).clone() } else { schema() }
    }

    /// Asks again after an unusable verdict, naming its fault. `unusable` is that reply without its thinking.
    pub fn again(
        &self,
        ask: Ask,
        first: &JudgeQuestion,
        unusable: &str,
        fault: &VerdictFault,
    ) -> Result<JudgeQuestion> {
        // Scores alone fit where the reason did not.
        let detail = if *fault == VerdictFault::CutOff { ReplyDetail::WithoutReason } else { self.detail };
        let outline = shapes::outline(&self.rubric, ask, detail);
        let request = self.ask_again.render(&json!({"fault": fault.complaint(), "shape": outline}))?;
        let mut echo = excerpt(unusable, LONGEST_ECHO);
        if echo.is_empty() {
            echo = ECHO_OF_NOTHING.to_owned();
        }
        let mut messages = first.messages.clone();
        messages.push(Message::new(Role::Assistant, echo));
        messages.push(Message::new(Role::User, request));
        Ok(JudgeQuestion { messages, schema: Some(Arc::new(shapes::schema(&self.rubric, ask, detail))) })
    }

    /// A readable reply of the usual length, for forecasts.
    pub fn stand_in(&self, ask: Ask) -> String {
        shapes::stand_in(&self.rubric, ask)
    }

    /// What a template can show.
    fn values(&self, ask: Ask, input: &JudgeInput) -> Value {
        let reference = input.reference.as_deref().unwrap_or_default();
        let outline = match ask {
            Ask::Scores => &self.scores_outline,
            _ => &shapes::outline(&self.rubric, ask, ReplyDetail::WithReason),
        };
        let mut values = json!({
            "description": input.description,
            "question": input.question,
            "reference": reference,
            "solution": reference,
            "checklist": input.checklist,
            "shape": outline,
        });
        match ask {
            // No candidate's words may shape the points that all are held against.
            Ask::Split => return values,
            Ask::Scores | Ask::Harms => {}
            Ask::Criterion(criterion) => {
                values["criterion"] = json!(criterion.criterion);
                values["points"] = json!(criterion.points);
            }
            Ask::KeyPoints(points) => values["key_points"] = json!(numbered_lines(points)),
            Ask::ListClaims => values["most_claims"] = json!(MOST_CLAIMS),
            Ask::Claims(claims) => {
                let (claims, passages) = (numbered_lines(claims), numbered_passages(&input.passages));
                values["claims_fence"] = json!(fence_for(&claims));
                values["claims"] = json!(claims);
                values["passages_fence"] = json!(fence_for(&passages));
                values["passages"] = json!(passages);
            }
        }
        let history = input.history.joined();
        values["history_fence"] = json!(fence_for(&history));
        values["history"] = Value::String(history);
        values["answer"] = json!(input.answer);
        values["answer_fence"] = json!(fence_for(&input.answer));
        values
    }
}

fn in_the_splitting_prompt(rubric: &Rubric) -> JudgePromptRefusal {
    if rubric.kind == RubricKind::Faithfulness { IN_LIST_CLAIMS } else { IN_SPLIT }
}

/// A text cannot contain its own hash, so it cannot close its fence, and equal texts still share a cache entry.
fn fence_for(text: &str) -> String {
    digest::short(digest::of_bytes(text.as_bytes()))
}

fn numbered_lines(points: &[Criterion]) -> String {
    let lines: Vec<String> =
        points.iter().zip(1..).map(|(point, number)| format!("{number}. {}", point.criterion)).collect();
    lines.join("\n")
}

fn rubric_values(rubric: &Rubric) -> Value {
    let dimensions: Vec<Value> = rubric.dimensions.iter().map(dimension_values).collect();
    json!({"name": rubric.name, "description": rubric.description, "dimensions": dimensions})
}

fn dimension_values(dimension: &Dimension) -> Value {
    let Dimension { name, min, max, description, .. } = dimension;
    let levels: Vec<Value> =
        dimension.level_texts().into_iter().map(|(score, text)| json!({"score": score, "text": text})).collect();
    json!({"name": name, "min": min, "max": max, "description": description, "levels": levels})
}

kinds! {
    enum JudgePromptRefusal {
        InFile { file: &'static str } => {
            en: "in {file}",
            zh: "在 {file} 中",
        }
        AnswerNotShown => {
            en: "the prompt never shows the answer; put {{ answer }} where it belongs",
            zh: "提示词没有给出回答；请在合适的位置加上 {{ answer }}",
        }
        StandardNotShown { placeholder: &'static str } => {
            en: "this rubric's prompt must show {{ {placeholder} }}; put it where it belongs",
            zh: "这个评分标准的提示词必须包含 {{ {placeholder} }}；请把它加在合适的位置",
        }
    }
}
