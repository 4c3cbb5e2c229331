//! What became of the ratings when they were joined, and the warnings about those that were left out.

use std::fmt;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::answer_key::AnswerKey;
use crate::domain::notice::{Listed, Notice, Quoting, Wording, Words, kinds};
use crate::stats::Scale;

const RATINGS_LISTED: usize = 5;
const COLUMNS_LISTED: usize = 8;

/// What to do with a score that is off its scale.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OffScale {
    #[default]
    Drop,
    Refuse,
    Keep,
}

/// Its counts are of ratings. One rating is one rater's score on one dimension of one answer.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Intake {
    pub human: usize,
    pub matched: usize,
    pub blank_human: usize,
    pub blank_judge: usize,
    /// The blank cells of each human rater who left any.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub blank_by_rater: IndexMap<String, usize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub raters_without_scores: Vec<String>,
    /// The ratings that were given twice with the same score, and count once.
    pub repeated: usize,
    pub unmatched: Vec<LeftOut>,
    pub off_scale: Vec<LeftOut>,
    pub off_scale_handling: OffScale,
    /// The dimensions whose scale nobody gave, with the range of their scores.
    pub assumed_scales: IndexMap<String, Scale>,
    pub unused_columns: Vec<String>,
    /// The dimension that scores without one were joined to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unnamed_as: Option<String>,
    /// The dimensions on which no human rating matches a judge's score.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unrated_dimensions: Vec<String>,
    /// The judges that scored nothing which a human rated.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unchecked_judges: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LeftOut {
    pub row: Notice,
    #[serde(flatten)]
    pub answer: AnswerKey,
    pub dimension: String,
    pub score: f64,
    pub why: Notice,
}

impl Intake {
    pub fn warnings(&self) -> Vec<Notice> {
        let mut warnings = Vec::new();
        if !self.unmatched.is_empty() {
            let lines = LeftOutLines::new(&self.unmatched);
            warnings.push(IntakeWarning::UnmatchedRatings { count: self.unmatched.len(), lines });
        }
        if !self.off_scale.is_empty() {
            let count = self.off_scale.len();
            let lines = LeftOutLines::new(&self.off_scale);
            warnings.push(match self.off_scale_handling {
                OffScale::Keep => IntakeWarning::OffScaleKept { count, lines },
                OffScale::Drop | OffScale::Refuse => IntakeWarning::OffScaleLeftOut { count, lines },
            });
        }
        if self.blank_human + self.blank_judge > 0 {
            warnings.push(IntakeWarning::BlankCells { human: self.blank_human, judge: self.blank_judge });
        }
        if !self.blank_by_rater.is_empty() {
            let counts = self.blank_by_rater.iter().map(|(rater, count)| format!("{rater} {count}"));
            warnings.push(IntakeWarning::BlanksByRater { counts: Listed::first(COLUMNS_LISTED, counts) });
        }
        if !self.raters_without_scores.is_empty() {
            let raters = Listed::first(COLUMNS_LISTED, &self.raters_without_scores);
            warnings.push(IntakeWarning::RatersWithoutScores { raters });
        }
        if self.repeated > 0 {
            warnings.push(IntakeWarning::RepeatedRatings { count: self.repeated });
        }
        if !self.unused_columns.is_empty() {
            let columns = Listed::first(COLUMNS_LISTED, &self.unused_columns);
            warnings.push(IntakeWarning::UnusedColumns { columns });
        }
        if !self.assumed_scales.is_empty() {
            let scales = self.assumed_scales.iter().map(|(name, scale)| format!("{name} {}-{}", scale.min, scale.max));
            warnings.push(IntakeWarning::AssumedScales { scales: Listed::all(scales) });
        }
        if let Some(dimension) = self.unnamed_as.clone() {
            warnings.push(IntakeWarning::UnnamedScores { dimension });
        }
        if !self.unrated_dimensions.is_empty() {
            let dimensions = Listed::first(COLUMNS_LISTED, &self.unrated_dimensions);
            warnings.push(IntakeWarning::UnratedDimensions { dimensions });
        }
        if !self.unchecked_judges.is_empty() {
            warnings
                .push(IntakeWarning::UncheckedJudges { judges: Listed::first(COLUMNS_LISTED, &self.unchecked_judges) });
        }
        warnings.into_iter().map(Notice::from).collect()
    }
}

/// The first few ratings that were left out, each on a line of its own, and the number of the rest.
#[derive(Debug, Clone)]
struct LeftOutLines {
    shown: Vec<LeftOut>,
    rest: usize,
}

impl LeftOutLines {
    fn new(ratings: &[LeftOut]) -> Self {
        let shown: Vec<LeftOut> = ratings.iter().take(RATINGS_LISTED).cloned().collect();
        Self { rest: ratings.len() - shown.len(), shown }
    }
}

impl Words for LeftOutLines {
    fn write(&self, wording: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        // The lines name cases, and a hospital's case may go by a patient's number.
        if wording.quoting == Quoting::WithoutCaseText {
            return out.write_str(" …");
        }
        for LeftOut { row, answer, why, .. } in self.shown.iter().cloned() {
            LeftOutLine::One { row, answer, why }.write(wording, out)?;
        }
        if self.rest > 0 {
            LeftOutLine::Rest { count: self.rest }.write(wording, out)?;
        }
        Ok(())
    }
}

kinds! {
    enum LeftOutLine {
        One { row: Notice, answer: AnswerKey, why: Notice } => {
            en: "\n  {row} ({answer}): {why}",
            zh: "\n  {row}（{answer}）：{why}",
        }
        Rest { count: usize } => {
            en: " and {count} more",
            zh: "；另有 {count} 条",
        }
    }
}

kinds! {
    enum IntakeWarning {
        UnmatchedRatings { count: usize, lines: LeftOutLines } => {
            en: "{count} human ratings match no judge's score:{lines}",
            en_if_one: (count, "{count} human rating matches no judge's score:{lines}"),
            zh: "{count} 条人工评分没有对应的评审分数：{lines}",
        }
        OffScaleKept { count: usize, lines: LeftOutLines } => {
            en: "{count} scores are off the scale and were kept:{lines}",
            en_if_one: (count, "{count} score is off the scale and was kept:{lines}"),
            zh: "{count} 个分数超出量程，仍予保留：{lines}",
        }
        OffScaleLeftOut { count: usize, lines: LeftOutLines } => {
            en: "{count} scores are off the scale and were left out:{lines}",
            en_if_one: (count, "{count} score is off the scale and was left out:{lines}"),
            zh: "{count} 个分数超出量程，未计入：{lines}",
        }
        BlankCells { human: usize, judge: usize } => {
            en: "Blank cells count as missing: {human} of the humans', {judge} of the judges'.",
            zh: "空白单元格按缺失处理：人工评分中有 {human} 处，评审的分数中有 {judge} 处。",
        }
        BlanksByRater { counts: Listed } => {
            en: "Blank cells by rater: {counts}.",
            zh: "各评分者的空白单元格数：{counts}。",
        }
        RatersWithoutScores { raters: Listed } => {
            en: "These gave no score at all, and do not count as raters: {raters}.",
            zh: "以下人员没有给出任何分数，不计为评分者：{raters}。",
        }
        RepeatedRatings { count: usize } => {
            en: "{count} ratings were given twice with the same score, and count once.",
            en_if_one: (count, "{count} rating was given twice with the same score, and counts once."),
            zh: "{count} 条评分以相同的分数重复出现，只计一次。",
        }
        UnusedColumns { columns: Listed } => {
            en: "These columns were not read as scores: {columns}.",
            zh: "以下列未按分数读取：{columns}。",
        }
        UnnamedScores { dimension: String } => {
            en: "One side's scores name no dimension, and were joined to {dimension}, the other side's only one.",
            zh: "一方的分数没有写明维度，已对应到另一方唯一的维度 {dimension}。",
        }
        UnratedDimensions { dimensions: Listed } => {
            en: "No human rating matches the judges' scores on {dimensions}, so no figure here covers them.",
            zh: "评审在 {dimensions} 上的分数没有对应的人工评分，因此这里的各项数字都不包含它们。",
        }
        UncheckedJudges { judges: Listed } => {
            en: "These judges scored nothing that a human rated, and have no result: {judges}.",
            zh: "以下评审评过的内容都没有人工评分，因此没有结果：{judges}。",
        }
        AssumedScales { scales: Listed } => {
            en: "No scale was given, so no score could be checked. Assumed from the scores: {scales}. Add --scale or \
                 --rubric.",
            zh: "未给出量程，因此无法检查分数。根据分数推定的量程：{scales}。请添加 --scale 或 --rubric。",
        }
    }
}
