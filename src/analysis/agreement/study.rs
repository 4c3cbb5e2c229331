//! Human and judge scores side by side: the input of every analysis.

use super::AnswerKey;
use crate::domain::rubric::OVERALL;
use crate::stats::Scale;
use crate::stats::bootstrap::Cases;

/// Everything is sorted by name, so that the order of rows in the files changes no figure.
pub struct Study {
    pub answers: Vec<Answer>,
    pub raters: Vec<String>,
    pub judges: Vec<String>,
    pub sheets: Vec<Sheet>,
}

pub struct Answer {
    pub key: AnswerKey,
    /// Equal for the answers to one case.
    pub case: usize,
    pub length: Option<f64>,
    pub rouge_l: Option<f64>,
}

/// The scores on one dimension.
pub struct Sheet {
    pub name: String,
    pub scale: Scale,
    /// The distance between levels; `None` for a mean of dimensions, which has none.
    pub step: Option<f64>,
    pub weight: f64,
    /// By answer: each rater who scored it, in order, and the score.
    pub humans: Vec<Vec<(usize, f64)>>,
    /// By judge, then by answer.
    pub judges: Vec<Vec<Option<f64>>>,
}

/// An answer that both a judge and at least one human scored.
pub struct Match<'a> {
    pub answer: &'a Answer,
    pub judge: f64,
    /// The raters' mean.
    pub human: f64,
    pub humans: &'a [(usize, f64)],
}

/// More levels than this make no table worth reading.
const MOST_LEVELS: usize = 101;

impl Answer {
    pub fn model(&self) -> &str {
        self.key.model.as_deref().unwrap_or_default()
    }
}

/// The raters' mean on each dimension of one answer.
#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub struct Rated {
    #[serde(flatten)]
    pub answer: AnswerKey,
    pub human: indexmap::IndexMap<String, f64>,
}

impl Study {
    pub fn rated(&self) -> Vec<Rated> {
        let rated = |(at, answer): (usize, &Answer)| {
            let human = self.sheets.iter().filter_map(|sheet| Some((sheet.name.clone(), sheet.human_mean(at)?)));
            Some(Rated { answer: answer.key.clone(), human: human.collect() })
                .filter(|rated| !rated.human.is_empty() && rated.answer.point == 0)
        };
        self.answers.iter().enumerate().filter_map(rated).collect()
    }

    pub fn matches<'a>(&'a self, sheet: &'a Sheet, judge: usize) -> Vec<Match<'a>> {
        let matched = |(at, answer)| {
            Some(Match {
                answer,
                judge: sheet.judge(judge, at)?,
                human: sheet.human_mean(at)?,
                humans: &sheet.humans[at],
            })
        };
        self.answers.iter().enumerate().filter_map(matched).collect()
    }

    /// Adds the weighted mean of the dimensions, for each answer and rater that has them all.
    pub fn add_overall(&mut self) {
        let sheets = &self.sheets;
        let total: f64 = sheets.iter().map(|sheet| sheet.weight).sum();
        if sheets.len() < 2 || total == 0.0 || sheets.iter().any(|sheet| sheet.name == OVERALL) {
            return;
        }
        let common = Some(sheets[0].scale).filter(|scale| sheets.iter().all(|sheet| sheet.scale == *scale));
        let overall = |score: &dyn Fn(&Sheet) -> Option<f64>| -> Option<f64> {
            let part = |sheet: &Sheet| {
                Some(sheet.weight * if common.is_some() { score(sheet)? } else { sheet.scale.to_share(score(sheet)?) })
            };
            Some(sheets.iter().map(part).sum::<Option<f64>>()? / total)
        };
        let answers = 0..self.answers.len();
        let humans = answers.clone().map(|at| {
            let by = |rater: usize| overall(&|sheet| sheet.humans[at].iter().find(|it| it.0 == rater).map(|it| it.1));
            sheets[0].humans[at].iter().filter_map(|&(rater, _)| Some((rater, by(rater)?))).collect::<Vec<_>>()
        });
        let humans: Vec<_> = humans.collect();
        let judges = (0..self.judges.len())
            .map(|judge| answers.clone().map(|at| overall(&|sheet| sheet.judge(judge, at))).collect());
        if humans.iter().any(|scores| !scores.is_empty()) {
            let (name, scale) = (OVERALL.to_owned(), common.unwrap_or(Scale::SHARE));
            self.sheets.push(Sheet { name, scale, step: None, weight: 0.0, judges: judges.collect(), humans });
        }
    }
}

impl Sheet {
    pub fn judge(&self, judge: usize, answer: usize) -> Option<f64> {
        self.judges[judge][answer]
    }

    pub fn human_mean(&self, answer: usize) -> Option<f64> {
        let scores = &self.humans[answer];
        (!scores.is_empty()).then(|| scores.iter().map(|(_, score)| score).sum::<f64>() / scores.len() as f64)
    }

    /// Every level of the scale, used or not.
    pub fn levels(&self) -> Option<Vec<f64>> {
        let step = self.step?;
        let steps = ((self.scale.max - self.scale.min) / step).round() as usize;
        (steps < MOST_LEVELS).then(|| (0..=steps).map(|level| self.scale.min + level as f64 * step).collect())
    }
}

pub fn cases_of(matches: &[Match]) -> Cases {
    Cases::new(matches.iter().map(|it| it.answer.case))
}
