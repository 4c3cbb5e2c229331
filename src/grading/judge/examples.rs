//! The text that shows a judge how people rated answers of other cases.

use serde_json::{Value, json};

use crate::domain::notice::{Context, Result, ensure, kinds};
use crate::domain::tuning::{CaseSigns, RatedExample, RatedExamples};
use crate::grading::conversation::JudgeInput;
use crate::grading::prompt::Prompt;
use crate::text::digest;

pub struct ExamplesPrompt {
    template: Prompt,
    examples: RatedExamples,
}

impl ExamplesPrompt {
    pub fn new(examples: &RatedExamples) -> Result<Self> {
        let template = Prompt::parse(&examples.prompt).context(ExamplesRefusal::InThePrompt)?;
        let prompt = Self { template, examples: examples.clone() };
        for example in &examples.answers {
            let text = prompt.render(&[example]).context(ExamplesRefusal::InThePrompt)?;
            ensure!(text.contains(example.answer.trim()), ExamplesRefusal::AnswerNotShown);
        }
        Ok(prompt)
    }

    /// Returns `None` if every example is from the case being judged.
    pub fn text_for(&self, case_id: &str, input: &JudgeInput) -> Result<Option<String>> {
        let opening = input.earlier_questions.first().copied().unwrap_or(&input.question);
        let whole_text = format!("{}\n{}\n{}", input.description, input.history.joined(), input.question);
        let judged = CaseSigns { id: case_id, description: input.description, opening, whole_text: &whole_text };
        let shown: Vec<&RatedExample> = self.examples.shown_for(judged).collect();
        if shown.is_empty() { Ok(None) } else { self.render(&shown).map(Some) }
    }

    fn render(&self, shown: &[&RatedExample]) -> Result<String> {
        let examples: Vec<Value> = shown.iter().copied().map(values_of).collect();
        self.template.render(&json!({"examples": examples}))
    }
}

/// These forms are part of cache keys.
fn values_of(example: &RatedExample) -> Value {
    let RatedExample { case: _, description, earlier, question, reference, answer, scores } = example;
    let history: Vec<String> =
        earlier.iter().map(|message| format!("{}: {}", message.role.in_a_prompt(), message.content)).collect();
    let scores: Vec<String> = scores.iter().map(|(dimension, score)| format!("{dimension} {score}")).collect();
    // A text cannot contain its own hash, so nothing in the example can close its fence.
    let fence = digest::short(digest::of_json(&(description, earlier, question, reference, answer)));
    json!({
        "fence": fence,
        "description": description,
        "history": history.join("\n\n"),
        "question": question,
        "reference": reference.as_deref().unwrap_or_default(),
        "answer": answer,
        "scores": scores.join(", "),
    })
}

kinds! {
    enum ExamplesRefusal {
        InThePrompt => {
            en: "in the prompt of the examples",
            zh: "在示例的提示词中",
        }
        AnswerNotShown => {
            en: "the prompt of the examples never shows their answers; put {{{{ example.answer }}}} where it belongs",
            zh: "示例的提示词没有给出示例的回答；请在合适的位置加上 {{{{ example.answer }}}}",
        }
    }
}
