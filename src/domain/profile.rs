//! A judge profile: the file that `tune` writes, and that a run takes in place of its flags for judging.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::calibration::Calibration;
use super::manifest::{JudgeOptions, Judging, Jury};
use super::notice::{Context, Result, Suggestion, ensure, kinds};
use super::rubric::{Rubric, RubricKind};
use super::serde_defaults::is_zero;
use super::tuning::{MOST_SHOTS, RatedExample, RatedExamples, Tuning};
use crate::stats::settle;
use crate::text::digest;

pub const FORMAT: u32 = 1;

/// One that was just read has to go through [`JudgeProfile::checked`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct JudgeProfile {
    pub format: u32,
    /// These are names in the config, so the profile holds no address and no key.
    pub judges: Vec<String>,
    pub jury: Jury,
    pub judge_samples: u32,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub by_probability: bool,
    pub prompt: String,
    /// See [`Tuning::chosen_on`].
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub chosen_on: Vec<String>,
    /// A hash of how the judges were asked when they were tried, which tells when the file has been edited.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tried_with: Option<String>,
    /// A hash of each judge's model and sampling as they were tried, which tells when the config has changed.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub tried_as: IndexMap<String, String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub calibration: Option<Calibration>,
    pub rubric: Rubric,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub examples: Option<RatedExamples>,
}

impl JudgeProfile {
    pub fn new(judging: Judging, tried_as: IndexMap<String, String>) -> Self {
        let Judging { judges, rubric, prompt, options, tuning, .. } = judging;
        let Tuning { examples, calibration, chosen_on } = tuning.unwrap_or_default();
        let mut profile = Self {
            format: FORMAT,
            judges,
            jury: options.jury,
            judge_samples: options.samples,
            by_probability: options.by_probability,
            prompt,
            chosen_on,
            tried_with: None,
            tried_as,
            calibration,
            rubric,
            examples,
        };
        profile.tried_with = Some(profile.hash_of_the_asking());
        profile
    }

    /// Whether its prompt, rubric, examples or options are not the ones that were tried.
    pub fn is_edited(&self) -> bool {
        self.tried_with.as_ref().is_some_and(|tried| *tried != self.hash_of_the_asking())
    }

    /// An editor may change the ends of lines, which is no edit.
    fn hash_of_the_asking(&self) -> String {
        let examples = self.examples.as_ref().map(RatedExamples::substance);
        let asking = serde_json::json!([self.prompt, self.options(), self.rubric.substance(), examples]);
        digest::short(digest::of_bytes(asking.to_string().replace("\\r", "").as_bytes()))
    }

    pub fn options(&self) -> JudgeOptions {
        JudgeOptions { jury: self.jury, samples: self.judge_samples, by_probability: self.by_probability }
    }

    pub fn tuning(&self) -> Tuning {
        Tuning {
            examples: self.examples.clone(),
            calibration: self.calibration.clone(),
            chosen_on: self.chosen_on.clone(),
        }
    }

    pub fn checked(mut self) -> Result<Self> {
        ensure!(!self.judges.is_empty(), ProfileRefusal::NoJudges);
        self.rubric = self.rubric.checked().context(ProfileRefusal::InPart { part: "rubric" })?;
        if let Some(examples) = &self.examples {
            check_examples(examples, &self.rubric).context(ProfileRefusal::InPart { part: "examples" })?;
        }
        if let Some(calibration) = &self.calibration {
            check_calibration(calibration, &self.rubric).context(ProfileRefusal::InPart { part: "calibration" })?;
        }
        Ok(self)
    }
}

fn check_examples(examples: &RatedExamples, rubric: &Rubric) -> Result<()> {
    ensure!(rubric.kind == RubricKind::Dimensions, ProfileRefusal::NeedsDimensions);
    let most = examples.answers.len().min(MOST_SHOTS as usize);
    ensure!((1..=most).contains(&(examples.shots as usize)), ProfileRefusal::BadShots { most: MOST_SHOTS });
    for (example, number) in examples.answers.iter().zip(1..) {
        check_scores(example, rubric).context(ProfileRefusal::InExample { number })?;
    }
    Ok(())
}

fn check_scores(example: &RatedExample, rubric: &Rubric) -> Result<()> {
    ensure!(!example.scores.is_empty(), ProfileRefusal::NoScores);
    for (name, &score) in &example.scores {
        let dimension = &rubric.dimensions[position_of(name, rubric)?];
        let (min, max) = (dimension.min, dimension.max);
        ensure!(
            dimension.scale().contains(score),
            ProfileRefusal::OffTheScale { dimension: name.clone(), score, min, max }
        );
    }
    Ok(())
}

fn check_calibration(calibration: &Calibration, rubric: &Rubric) -> Result<()> {
    ensure!(rubric.kind == RubricKind::Dimensions, ProfileRefusal::NeedsDimensions);
    for name in &calibration.dimensions {
        position_of(name, rubric)?;
    }
    let any_scores = vec![0.0; rubric.dimensions.len()];
    ensure!(rubric.mean_over(&calibration.dimensions, &any_scores).is_some(), ProfileRefusal::NoDimensions);
    ensure!(calibration.is_monotone(), ProfileRefusal::NotMonotone);
    let scale = rubric.scale_of_the_mean_over(&calibration.dimensions);
    for &score in calibration.points.as_flattened() {
        ensure!(
            scale.contains(settle(score)),
            ProfileRefusal::PointOffTheScale { score, min: scale.min, max: scale.max }
        );
    }
    Ok(())
}

fn position_of(name: &str, rubric: &Rubric) -> Result<usize> {
    let known = rubric.dimensions.iter().map(|dimension| dimension.name.as_str());
    rubric.position_of(name).with_context(|| ProfileRefusal::UnknownDimension {
        dimension: name.to_owned(),
        suggestion: Suggestion::new(name, known),
    })
}

kinds! {
    enum ProfileRefusal {
        NoJudges => {
            en: "`judges` is empty; name a model of the config",
            zh: "`judges` 为空；请填写配置中的一个模型",
        }
        InPart { part: &'static str } => {
            en: "in [{part}]",
            zh: "在 [{part}] 中",
        }
        InExample { number: usize } => {
            en: "example {number}",
            zh: "第 {number} 个示例",
        }
        NeedsDimensions => {
            en: "this works only with a rubric of dimensions; take it out",
            zh: "这一部分只适用于按维度打分的评分标准；请删去",
        }
        BadShots { most: u32 } => {
            en: "`shots` must be from 1 to {most}, and no more than there are answers",
            zh: "`shots` 必须在 1 到 {most} 之间，且不能多于示例的个数",
        }
        NoScores => {
            en: "it has no `scores`; add them, or take the example out",
            zh: "没有 `scores`；请补上，或删去这个示例",
        }
        OffTheScale { dimension: String, score: f64, min: i32, max: i32 } => {
            en: "{dimension} is {score}, off the scale {min}-{max}; correct it",
            zh: "{dimension} 为 {score}，超出量程 {min}-{max}；请改正",
        }
        UnknownDimension { dimension: String, suggestion: Suggestion } => {
            en: "the profile's rubric has no dimension `{dimension}`; {suggestion}",
            zh: "评审方案的评分标准中没有维度 `{dimension}`；{suggestion}",
        }
        NoDimensions => {
            en: "`dimensions` must name a dimension that has weight",
            zh: "`dimensions` 中须至少有一个权重大于 0 的维度",
        }
        PointOffTheScale { score: f64, min: f64, max: f64 } => {
            en: "`points` has {score}, off the scale {min}-{max}; correct it",
            zh: "`points` 中的 {score} 超出量程 {min}-{max}；请改正",
        }
        NotMonotone => {
            en: "`points` must be pairs of scores, whose first rises from pair to pair and whose second never falls",
            zh: "`points` 须为一组分数对：第一个数逐对递增，第二个数不得下降",
        }
    }
}
