//! Checks a rubric as it was read from a file.

use indexmap::IndexMap;

use super::claims::SUPPORTED;
use super::criteria::{CONTRADICTION_RATE, COVERAGE, HARM_RATE, MOST_CRITERIA};
use super::notice::{Common, Context, Result, ensure, kinds};
use super::rubric::{Dimension, FINEST_STEP, Levels, OVERALL, Rubric, RubricKind, USABILITY_RATE};
use crate::stats::Scale;
use crate::text::names::loose;

/// The newest format of a rubric file that can be read.
const FORMAT: u32 = 1;

/// No scale reaches further from zero than this.
const SCALE_LIMIT: i32 = 1000;

impl Rubric {
    /// Checks the rubric, writes its dimensions' names in lower case, and adds the dimensions that are computed.
    pub fn checked(mut self) -> Result<Self> {
        ensure!(self.format <= FORMAT, Common::NewerFormat { format: self.format.into() });
        // A rubric that lists criteria need not state its kind.
        if self.kind == RubricKind::Dimensions && !self.criteria.is_empty() {
            self.kind = RubricKind::Criteria;
        }
        match self.kind {
            RubricKind::Dimensions => {
                for dimension in &mut self.dimensions {
                    dimension.name = dimension.name.trim().to_lowercase();
                }
                check_dimensions(&self)?;
            }
            RubricKind::Criteria => {
                self.set_computed_dimensions(&[OVERALL])?;
                check_criteria(&self)?;
            }
            RubricKind::Faithfulness => {
                self.set_computed_dimensions(&[SUPPORTED, CONTRADICTION_RATE])?;
                ensure!(self.criteria.is_empty(), RubricRefusal::CriteriaBesideClaims);
            }
            RubricKind::KeyPoints => {
                self.set_computed_dimensions(&[COVERAGE, CONTRADICTION_RATE, HARM_RATE])?;
                ensure!(self.criteria.is_empty(), RubricRefusal::CriteriaBesideKeyPoints);
            }
            RubricKind::Safety => {
                self.set_computed_dimensions(&[HARM_RATE])?;
                ensure!(self.criteria.is_empty(), RubricRefusal::CriteriaBesideSafety);
            }
        }
        check_usable_from(&self)?;
        Ok(self)
    }

    /// A rubric that was checked before, as in a manifest, has these dimensions already.
    fn set_computed_dimensions(&mut self, names: &[&str]) -> Result<()> {
        let computed: Vec<Dimension> = names.iter().map(|name| computed_dimension(name)).collect();
        ensure!(self.dimensions.is_empty() || self.dimensions == computed, RubricRefusal::MixedKinds);
        self.dimensions = computed;
        Ok(())
    }
}

/// A share from 0 to 1 that the code works out from the judge's findings.
fn computed_dimension(name: &str) -> Dimension {
    Dimension {
        name: name.to_owned(),
        min: 0,
        max: 1,
        description: String::new(),
        aliases: Vec::new(),
        weight: 0.0,
        step: if name == HARM_RATE { 1.0 } else { FINEST_STEP },
        levels: None,
        labels: IndexMap::new(),
        zh: None,
    }
}

fn check_usable_from(rubric: &Rubric) -> Result<()> {
    let Some(lowest) = rubric.usable_from else { return Ok(()) };
    ensure!(rubric.kind == RubricKind::Dimensions, RubricRefusal::UsableWithoutDimensions);
    let Scale { min, max } = rubric.overall_scale();
    ensure!(lowest > min && lowest <= max, RubricRefusal::UsableOffTheScale { min, max });
    ensure!(
        rubric.position_of(USABILITY_RATE).is_none(),
        RubricRefusal::SharedName { name: USABILITY_RATE.to_owned() }
    );
    Ok(())
}

fn check_criteria(rubric: &Rubric) -> Result<()> {
    ensure!(rubric.criteria.len() <= MOST_CRITERIA, RubricRefusal::TooManyCriteria { most: MOST_CRITERIA });
    for (position, criterion) in rubric.criteria.iter().enumerate() {
        criterion.check().context(RubricRefusal::InCriterion { number: position + 1 })?;
    }
    Ok(())
}

fn check_dimensions(rubric: &Rubric) -> Result<()> {
    let dimensions = &rubric.dimensions;
    ensure!(!dimensions.is_empty(), RubricRefusal::NoDimension);
    for dimension in dimensions {
        check_dimension(dimension).with_context(|| RubricRefusal::InDimension { name: dimension.name.clone() })?;
    }
    for (position, dimension) in dimensions.iter().enumerate() {
        for name in dimension.names() {
            ensure!(rubric.position_of(name) == Some(position), RubricRefusal::SharedName { name: name.to_owned() });
        }
    }
    let has_overall = dimensions.iter().any(|dimension| dimension.name == OVERALL);
    ensure!(!has_overall || dimensions.len() == 1, RubricRefusal::OverallAmongOthers);
    ensure!(dimensions.iter().any(|dimension| dimension.weight > 0.0), RubricRefusal::NoWeight);
    Ok(())
}

fn check_dimension(dimension: &Dimension) -> Result<()> {
    let Dimension { min, max, step, weight, .. } = *dimension;
    ensure!(dimension.names().all(|name| !loose(name).is_empty()), DimensionRefusal::BlankName);
    ensure!(dimension.name != "reason", DimensionRefusal::NamedReason);
    ensure!(min < max, DimensionRefusal::MinNotBelowMax { min, max });
    ensure!(min >= -SCALE_LIMIT && max <= SCALE_LIMIT, DimensionRefusal::ScaleTooWide { limit: SCALE_LIMIT });
    ensure!(weight.is_finite() && weight >= 0.0, DimensionRefusal::NegativeWeight);

    let step_fits = step >= FINEST_STEP && step <= f64::from(max - min) && dimension.is_on_a_step(max.into());
    ensure!(step_fits, DimensionRefusal::UnevenStep);

    let labels_fit = dimension.labels.values().all(|score| (min..=max).contains(score));
    ensure!(labels_fit, DimensionRefusal::LabelOffTheScale);

    match &dimension.levels {
        Some(levels) => check_levels(levels, min, max),
        None => Ok(()),
    }
}

fn check_levels(levels: &Levels, min: i32, max: i32) -> Result<()> {
    match levels {
        Levels::InOrder(texts) => {
            let levels = (min..=max).count();
            ensure!(texts.len() == levels, DimensionRefusal::WrongNumberOfLevels { texts: texts.len(), levels });
        }
        Levels::ByScore(texts) => {
            for level in texts.keys() {
                let is_on_the_scale = level.parse().is_ok_and(|score: i32| (min..=max).contains(&score));
                ensure!(is_on_the_scale, DimensionRefusal::LevelOffTheScale { level: level.clone(), min, max });
            }
        }
    }
    Ok(())
}

kinds! {
    /// These follow the name of the rubric's file.
    enum RubricRefusal {
        NoDimension => {
            en: "it has no dimension; add a [[dimensions]] table",
            zh: "它没有任何维度；请添加一个 [[dimensions]] 表",
        }
        InDimension { name: String } => {
            en: "dimension `{name}`",
            zh: "维度 `{name}`",
        }
        SharedName { name: String } => {
            en: "two dimensions go by the name `{name}`; rename one",
            zh: "有两个维度都叫 `{name}`；请给其中一个改名",
        }
        OverallAmongOthers => {
            en: "`overall` is the weighted mean of the dimensions; name that dimension `impression` and give it \
                 aliases = [\"overall\"]",
            zh: "`overall` 是各维度的加权平均；请把这个维度改名为 `impression`，\
                 并给它加上 aliases = [\"overall\"]",
        }
        UsableWithoutDimensions => {
            en: "`usable_from` needs a rubric of dimensions; remove it",
            zh: "`usable_from` 只适用于按维度评分的评分标准；请删除",
        }
        UsableOffTheScale { min: f64, max: f64 } => {
            en: "`usable_from` must be an overall score above {min} and at most {max}",
            zh: "`usable_from` 必须是大于 {min} 且不超过 {max} 的总分",
        }
        NoWeight => {
            en: "every weight is 0; raise one",
            zh: "所有维度的 weight 都是 0；请至少调高一个",
        }
        MixedKinds => {
            en: "it has dimensions beside criteria or key points; keep one kind",
            zh: "它既有维度，又有评分条目或要点；请只保留一种",
        }
        CriteriaBesideKeyPoints => {
            en: "key points come from the references; remove its criteria",
            zh: "要点取自参考答案；请删去其中的 criteria",
        }
        CriteriaBesideSafety => {
            en: "a rubric of the kind `safety` has no criteria; put your own rules in its `description`",
            zh: "`safety` 类的评分标准不使用 criteria；请把您自己的规则写在 `description` 中",
        }
        CriteriaBesideClaims => {
            en: "claims come from the answers; remove its criteria",
            zh: "陈述取自回答；请删去其中的 criteria",
        }
        TooManyCriteria { most: usize } => {
            en: "it has more than {most} criteria",
            zh: "它的评分条目超过了 {most} 条",
        }
        InCriterion { number: usize } => {
            en: "criterion {number}",
            zh: "第 {number} 条评分条目",
        }
    }
}

kinds! {
    /// These follow the name of the dimension.
    enum DimensionRefusal {
        BlankName => {
            en: "a name or alias has no letter or digit in it",
            zh: "有一个名称或别名不含任何文字或数字",
        }
        NamedReason => {
            en: "`reason` holds the judge's explanation; choose another name",
            zh: "`reason` 用于存放评审的理由；请换一个名称",
        }
        MinNotBelowMax { min: i32, max: i32 } => {
            en: "min ({min}) must be below max ({max})",
            zh: "min（{min}）必须小于 max（{max}）",
        }
        ScaleTooWide { limit: i32 } => {
            en: "the scale must lie between -{limit} and {limit}",
            zh: "分值范围必须在 -{limit} 到 {limit} 之间",
        }
        NegativeWeight => {
            en: "weight must be 0 or more",
            zh: "weight 必须大于或等于 0",
        }
        UnevenStep => {
            en: "step must divide the distance from min to max, such as 1 or 0.5",
            zh: "step 必须能整除 max 与 min 之差，例如 1 或 0.5",
        }
        LabelOffTheScale => {
            en: "a label stands for a score off the scale",
            zh: "有一个标签对应的分数超出了分值范围",
        }
        WrongNumberOfLevels { texts: usize, levels: usize } => {
            en: "levels has {texts} texts but the scale has {levels} levels",
            zh: "levels 有 {texts} 条说明，但分值范围内有 {levels} 个等级",
        }
        LevelOffTheScale { level: String, min: i32, max: i32 } => {
            en: "level `{level}` is not a whole number from {min} to {max}",
            zh: "等级 `{level}` 不是 {min} 到 {max} 之间的整数",
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::domain::notice::Words;
    use crate::domain::rubric::tests::parse;

    #[test]
    fn broken_rubrics_are_refused_with_the_cause() {
        for (dimensions, cause) in [
            ("[]", "no dimension"),
            ("[{name='a',min=5,max=1}]", "must be below"),
            ("[{name='a',min=1,max=5},{name='A',min=1,max=5}]", "two dimensions"),
            ("[{name='a',min=1,max=3,levels=['x']}]", "1 texts"),
            ("[{name='a',min=1,max=3,levels={7='x'}}]", "level `7`"),
            ("[{name='a',min=1,max=3,weight=0}]", "every weight"),
            ("[{name='a',min=1,max=3,step=0}]", "step"),
        ] {
            let refusal = parse(&format!("name='x'\ndimensions={dimensions}")).unwrap_err().english();
            assert!(refusal.contains(cause), "{refusal}");
        }
    }
}
