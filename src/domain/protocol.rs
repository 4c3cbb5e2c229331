//! A task's protocol: all that has to be the same in two runs for their scores to be compared.
//!
//! Its hash is stored and published. So nothing that is hashed here may change: the names, the order, and the
//! serialised form of each value.

use std::fmt;

use serde_json::{Value, json};

use super::asking::Asking;
use super::manifest::{Consulting, Extraction, Judging, Manifest};
use super::model::Sampling;
use super::notice::{Wording, Words};
use super::rubric::{Dimension, Rubric};
use crate::text::digest;

/// What is hashed for the built-in judge. The number goes up whenever its scores change.
const HASHED_LEXICAL_JUDGE: &str = "lexical/1";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ProtocolPart {
    Judges,
    Rubric,
    JudgePrompt,
    History,
    Combining,
    Splitting,
    Asking,
    Extractor,
    Masking,
    Patient,
    Examiner,
    Consulting,
    RatedExamples,
    Calibration,
}

impl ProtocolPart {
    /// This text is part of the protocol's hash. What people read is the part's [`Words`], which are free to change.
    fn hashed_name(self) -> &'static str {
        match self {
            Self::Judges => "judge",
            Self::Rubric => "rubric",
            Self::JudgePrompt => "judge's prompt",
            Self::History => "history",
            Self::Combining => "way of combining verdicts",
            Self::Splitting => "way of splitting references",
            Self::Asking => "way of asking",
            Self::Extractor => "extractor",
            Self::Masking => "masking",
            Self::Patient => "patient",
            Self::Examiner => "examiner",
            Self::Consulting => "way of consulting",
            Self::RatedExamples => "rated examples",
            Self::Calibration => "calibration",
        }
    }
}

impl Words for ProtocolPart {
    fn write(&self, wording: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Judges => wording.choose("judge", "评审"),
            Self::Rubric => wording.choose("rubric", "评分标准"),
            Self::JudgePrompt => wording.choose("judge's prompt", "评审的提示词"),
            Self::History => wording.choose("history", "对话历史"),
            Self::Combining => wording.choose("way of combining verdicts", "合并评审结果的方式"),
            Self::Splitting => wording.choose("way of splitting references", "拆分参考答案的方式"),
            Self::Asking => wording.choose("way of asking", "提问方式"),
            Self::Masking => wording.choose("masking of identifiers", "身份信息的遮蔽"),
            Self::Extractor => wording.choose("extractor", "答案提取模型"),
            Self::RatedExamples => wording.choose("set of examples for the judge", "给评审的示例"),
            Self::Calibration => wording.choose("calibration", "分数校准"),
            Self::Patient => wording.choose("simulated patient", "模拟患者"),
            Self::Examiner => wording.choose("examiner", "检查员"),
            Self::Consulting => wording.choose("turns or prompts of a consultation", "问诊的轮数或提示词"),
        })
    }
}

impl Manifest {
    /// Scores can be compared only where this is equal.
    pub fn protocol(&self, task: usize) -> String {
        let named: Vec<(&str, Value)> =
            self.protocol_values(task).into_iter().map(|(part, value)| (part.hashed_name(), value)).collect();
        digest::short(digest::of_json(&named))
    }

    /// What is hashed, part by part, so that two protocols can be told where they differ.
    pub fn protocol_values(&self, task: usize) -> Vec<(ProtocolPart, Value)> {
        let mut values = match &self.judging {
            Some(judging) => self.judging_values(judging),
            None => Vec::new(),
        };
        if let Some(parser) = self.tasks[task].task.parser() {
            let Asking { cot, explain, shots, votes, .. } = self.asking;
            values.push((ProtocolPart::Asking, json!([parser, cot, explain, shots, votes])));
        }
        if let Some(Extraction { extractor, prompt }) = &self.extraction {
            values.push((ProtocolPart::Extractor, json!([self.judge_identity(extractor), prompt])));
        }
        if let Some(consulting) = &self.consulting {
            values.extend(self.consulting_values(consulting));
        }
        if let Some(masking) = &self.privacy.masking {
            values.push((ProtocolPart::Masking, json!(masking.version)));
        }
        values
    }

    fn consulting_values(&self, consulting: &Consulting) -> [(ProtocolPart, Value); 3] {
        let mut first_judges = Vec::new();
        for judging in [&consulting.history, &consulting.patient_check] {
            first_judges.push(self.judge_identity(&judging.judges[0]));
        }
        [
            (ProtocolPart::Patient, json!([self.judge_identity(&consulting.patient), consulting.patient_prompt])),
            (ProtocolPart::Examiner, json!([self.judge_identity(&consulting.examiner), consulting.examiner_prompt])),
            (ProtocolPart::Consulting, json!([consulting.max_turns, consulting.judged_by(), first_judges])),
        ]
    }

    fn judging_values(&self, judging: &Judging) -> Vec<(ProtocolPart, Value)> {
        let mut judges: Vec<String> = judging.judges.iter().map(|name| self.judge_identity(name)).collect();
        // The first judge is the one that splits references.
        let splitting = match (&judging.split_prompt, judges.first()) {
            (Some(prompt), Some(judge)) => json!([prompt, judge]),
            _ => Value::Null,
        };
        judges.sort();
        let mut values = vec![
            (ProtocolPart::Judges, json!(judges)),
            (ProtocolPart::Rubric, judging.rubric.substance()),
            (ProtocolPart::JudgePrompt, json!(judging.prompt)),
            (ProtocolPart::History, json!(self.history)),
            (ProtocolPart::Combining, json!(judging.options)),
            (ProtocolPart::Splitting, splitting),
        ];
        if let Some(examples) = judging.examples() {
            values.push((ProtocolPart::RatedExamples, examples.substance()));
        }
        if let Some(calibration) = judging.calibration() {
            values.push((ProtocolPart::Calibration, json!(calibration)));
        }
        values
    }

    /// A judge counts by what it is, not by its name or address.
    pub fn judge_identity(&self, name: &str) -> String {
        match self.models.get(name) {
            Some(model) => digest::of_json(&Sampling { system: None, ..model.sampling.clone() }),
            None => HASHED_LEXICAL_JUDGE.to_owned(),
        }
    }
}

impl Rubric {
    /// All of it that can change a score, which is part of the protocol's hash. Aliases and translations cannot.
    pub fn substance(&self) -> Value {
        let dimensions: Vec<Value> = self.dimensions.iter().map(dimension_substance).collect();
        let mut substance = vec![json!(self.description), json!(self.kind), json!(dimensions), json!(self.criteria)];
        substance.extend(self.usable_from.map(Value::from));
        Value::Array(substance)
    }
}

fn dimension_substance(dimension: &Dimension) -> Value {
    let Dimension { name, min, max, step, weight, description, labels, .. } = dimension;
    json!([name, min, max, step, weight, description, dimension.level_texts(), labels])
}
