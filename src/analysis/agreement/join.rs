//! Checks ratings and joins the humans' to the judges', accounting for every one that is left out.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::study::{Answer, Sheet, Study};
use super::{AnswerKey, OffScale, Rating, Ratings, Scales};
use crate::domain::notice::{Result, bail, ensure};
use crate::domain::rubric::FINEST_STEP;
use crate::grading::metric::{rouge_l, tokens};
use crate::stats::Scale;
use crate::stats::bootstrap::Cases;
use crate::text::names::{first_few, loose, suggest};

pub struct Sources<'a> {
    pub humans: &'a Ratings,
    pub judges: &'a Ratings,
    pub scales: &'a Scales,
    pub off_scale: OffScale,
}

/// What became of the ratings. One rating is one rater's score on one dimension of one answer.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Intake {
    pub human: usize,
    pub matched: usize,
    pub blank_human: usize,
    pub blank_judge: usize,
    /// Said twice with the same score, and counted once.
    pub repeated: usize,
    pub unmatched: Vec<LeftOut>,
    pub off_scale: Vec<LeftOut>,
    pub off_scale_handling: OffScale,
    /// Dimensions whose scale nobody gave, with the range of their scores.
    pub assumed_scales: IndexMap<String, Scale>,
    pub unused_columns: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LeftOut {
    pub row: String,
    #[serde(flatten)]
    pub answer: AnswerKey,
    pub dimension: String,
    pub score: f64,
    pub why: String,
}

/// One side's ratings with its answers, raters and dimensions renumbered for the study.
struct Side<'a> {
    ratings: &'a Ratings,
    answers: Vec<usize>,
    raters: Vec<usize>,
    names: Vec<String>,
    dimensions: Vec<usize>,
}

pub fn join(sources: &Sources) -> Result<(Study, Intake)> {
    let Sources { humans, judges, scales, off_scale } = *sources;
    ensure!(
        !humans.scores.is_empty(),
        "the human ratings hold no score; they need `dimension` and `score`, or a column per dimension"
    );
    ensure!(!judges.scores.is_empty(), "the judges have no score to compare with");
    let keys = matching_keys(humans, judges)?;
    let mut sorted: Vec<&AnswerKey> = judges.answers.keys().chain(keys.iter().copied()).collect();
    sorted.sort_unstable();
    sorted.dedup();

    let mut names: IndexMap<String, String> = IndexMap::new();
    let judged = Side::new(judges, judges.answers.keys(), &sorted, scales, &mut names);
    let rated = Side::new(humans, keys.iter().copied(), &sorted, scales, &mut names);
    for name in scales.given.iter().filter_map(|(name, _)| name.as_deref()) {
        let is_known = names.contains_key(&*loose(&scales.name_of(name)));
        ensure!(
            is_known,
            "--scale names `{name}`, which nobody rated; {}",
            suggest(name, names.values().map(String::as_str))
        );
    }
    let mut intake = Intake {
        human: humans.scores.len(),
        blank_human: humans.blank_cells,
        blank_judge: judges.blank_cells,
        off_scale_handling: off_scale,
        unused_columns: [humans, judges].iter().flat_map(|ratings| ratings.unused_columns.clone()).collect(),
        ..Intake::default()
    };
    let mut sheets = Vec::new();
    for (dimension, name) in names.values().enumerate() {
        let declared = scales.scale_of(name);
        let (by_judges, by_humans) = (
            judged.checked(dimension, name, declared, &mut intake)?,
            rated.checked(dimension, name, declared, &mut intake)?,
        );
        let mut sheet = Sheet {
            name: name.clone(),
            scale: spanning(declared, by_judges.iter().chain(&by_humans).map(|rating| rating.score)),
            step: Some(scales.dimension(name).map_or(1.0, |dimension| dimension.step))
                .filter(|step| *step > FINEST_STEP),
            weight: scales.dimension(name).map_or(1.0, |dimension| dimension.weight),
            humans: vec![Vec::new(); sorted.len()],
            judges: vec![vec![None; sorted.len()]; judged.names.len()],
        };
        by_judges
            .iter()
            .for_each(|it| sheet.judges[judged.raters[it.rater]][judged.answers[it.answer]] = Some(it.score));
        let matched_before = intake.matched;
        for rating in by_humans {
            let at = rated.answers[rating.answer];
            sheet.humans[at].push((rated.raters[rating.rater], rating.score));
            let why = match () {
                () if sheet.judges.iter().any(|scores| scores[at].is_some()) => {
                    intake.matched += 1;
                    continue;
                }
                () if by_judges.is_empty() => "no judge scored this dimension",
                () if judges.answers.contains_key(sorted[at]) => "no judge has a score for it",
                () => "the judges have no such answer",
            };
            intake.unmatched.push(rated.left_out(&rating, name, why.to_owned()));
        }
        if intake.matched > matched_before {
            sheet.humans.iter_mut().for_each(|scores| scores.sort_unstable_by_key(|(rater, _)| *rater));
            intake.assumed_scales.extend(declared.is_none().then(|| (name.clone(), sheet.scale)));
            sheets.push(sheet);
        }
    }
    ensure!(intake.matched > 0, "no human rating matches a judge's score. {}", mismatch(&rated, &judged, &intake));

    let cases = Cases::new(sorted.iter().map(|key| &key.case));
    let answers = sorted.iter().zip(cases.of_row).map(|(key, case)| answer(key, case, sources)).collect();
    let mut study = Study { answers, raters: rated.names, judges: judged.names, sheets };
    study.add_overall();
    Ok((study, intake))
}

/// For each answer that humans rated, the judges' key for it, or its own if they have none.
fn matching_keys<'a>(humans: &'a Ratings, judges: &'a Ratings) -> Result<Vec<&'a AnswerKey>> {
    let mut by_case: FxHashMap<&str, Vec<&AnswerKey>> = FxHashMap::default();
    judges.answers.keys().for_each(|key| by_case.entry(&key.case).or_default().push(key));
    let differing = |a: &AnswerKey, b: &AnswerKey| if a.model == b.model { "turn" } else { "model" };
    let mut claimed: FxHashMap<&AnswerKey, &AnswerKey> = FxHashMap::default();
    let matching = |(position, key): (usize, &'a AnswerKey)| {
        let mut fitting = by_case.get(&*key.case).into_iter().flatten().filter(|other| may_be_one(key, other));
        let found = match (fitting.next(), fitting.next()) {
            (None, _) => return Ok(key),
            (Some(&only), None) => only,
            (Some(one), Some(another)) => {
                let row = humans
                    .scores
                    .iter()
                    .find(|rating| rating.answer == position)
                    .map_or("", |rating| &humans.rows[rating.row]);
                bail!("{row}: {key} fits several of the judged answers; add a `{}` column", differing(one, another))
            }
        };
        if let Some(other) = claimed.insert(found, key).filter(|other| !may_be_one(key, other)) {
            bail!(
                "the humans rated both {key} and {other}, which the judges' file does not tell apart; add a `{}` column to it",
                differing(key, other)
            );
        }
        Ok(found)
    };
    humans.answers.keys().enumerate().map(matching).collect()
}

fn may_be_one(a: &AnswerKey, b: &AnswerKey) -> bool {
    let models = a.model.as_ref().zip(b.model.as_ref());
    (a.repeat, a.point) == (b.repeat, b.point)
        && a.turn.zip(b.turn).is_none_or(|(a, b)| a == b)
        && models.is_none_or(|(a, b)| a == b)
}

/// The declared scale, widened to any scores that are kept although they are off it.
fn spanning(declared: Option<Scale>, scores: impl Iterator<Item = f64>) -> Scale {
    let ends = declared
        .into_iter()
        .flat_map(|scale| [scale.min, scale.max])
        .chain(scores.flat_map(|it| [it.floor(), it.ceil()]));
    let (min, max) = ends.fold((f64::MAX, f64::MIN), |(min, max), end| (min.min(end), max.max(end)));
    Scale { min, max: if max > min { max } else { min + 1.0 } }
}

fn answer(key: &AnswerKey, case: usize, sources: &Sources) -> Answer {
    let text = [sources.judges, sources.humans].into_iter().find_map(|ratings| ratings.answers.get(key)?.as_ref());
    Answer {
        key: key.clone(),
        case,
        length: text.map(|text| text.answer.chars().count() as f64),
        rouge_l: text.and_then(|text| {
            Some(rouge_l(&tokens::characters(text.reference.as_ref()?), &tokens::characters(&text.answer)))
        }),
    }
}

fn mismatch(rated: &Side, judged: &Side, intake: &Intake) -> String {
    if let (Some(first), true) = (intake.off_scale.first(), intake.unmatched.is_empty()) {
        return format!("The scores are off the scale, as in {}: {}; correct --scale", first.row, first.why);
    }
    let describe = |side: &Side| {
        let (first, dimensions) =
            (side.ratings.answers.keys().next(), side.ratings.dimensions.iter().collect::<Vec<_>>());
        format!("{} on {}", first.map(AnswerKey::to_string).unwrap_or_default(), first_few(&dimensions, 8))
    };
    format!(
        "The humans' begin with {}, and the judges' with {}; make the ids and names agree",
        describe(rated),
        describe(judged)
    )
}

impl<'a> Side<'a> {
    fn new(
        ratings: &'a Ratings,
        keys: impl Iterator<Item = &'a AnswerKey>,
        sorted: &[&AnswerKey],
        scales: &Scales,
        dimension_names: &mut IndexMap<String, String>,
    ) -> Self {
        let mut names: Vec<String> = ratings.raters.iter().cloned().collect();
        names.sort_unstable();
        let dimension = |spelled: &String| {
            let name = scales.name_of(spelled);
            let entry = dimension_names.entry(loose(&name).into_owned());
            let position = entry.index();
            entry.or_insert(name);
            position
        };
        Self {
            ratings,
            answers: keys.map(|key| sorted.partition_point(|other| *other < key)).collect(),
            raters: ratings.raters.iter().map(|name| names.partition_point(|other| other < name)).collect(),
            dimensions: ratings.dimensions.iter().map(dimension).collect(),
            names,
        }
    }

    /// The ratings on one dimension, each once, less those that are dropped for being off the scale.
    fn checked(&self, dimension: usize, name: &str, scale: Option<Scale>, intake: &mut Intake) -> Result<Vec<Rating>> {
        let mut seen: FxHashMap<(usize, usize), &Rating> = FxHashMap::default();
        let mut kept = Vec::new();
        for rating in self.ratings.scores.iter().filter(|rating| self.dimensions[rating.dimension] == dimension) {
            let (row, score) = (&self.ratings.rows[rating.row], rating.score);
            if let Some(first) = seen.insert((self.answers[rating.answer], rating.rater), rating) {
                ensure!(
                    first.score == score,
                    "{row}: {} gives {name} {score} for {}, but {} at {}; keep one",
                    self.ratings.raters[rating.rater],
                    self.key(rating),
                    first.score,
                    self.ratings.rows[first.row]
                );
                intake.repeated += 1;
                continue;
            }
            if let Some(Scale { min, max }) = scale.filter(|scale| !scale.contains(score)) {
                let why = format!("{name} is {score}, off the scale {min}-{max}");
                ensure!(
                    intake.off_scale_handling != OffScale::Refuse,
                    "{row}: {why}; correct it, or use --off-scale drop"
                );
                intake.off_scale.push(self.left_out(rating, name, why));
                if intake.off_scale_handling == OffScale::Drop {
                    continue;
                }
            }
            kept.push(*rating);
        }
        Ok(kept)
    }

    fn key(&self, rating: &Rating) -> &AnswerKey {
        self.ratings.answers.get_index(rating.answer).expect("a rating is made with its answer").0
    }

    fn left_out(&self, rating: &Rating, dimension: &str, why: String) -> LeftOut {
        let row = self.ratings.rows[rating.row].clone();
        LeftOut { row, answer: self.key(rating).clone(), dimension: dimension.to_owned(), score: rating.score, why }
    }
}

impl Intake {
    pub fn warnings(&self) -> Vec<String> {
        let list = |ratings: &[LeftOut]| {
            let lines: Vec<String> =
                ratings.iter().map(|it| format!("\n  {} ({}): {}", it.row, it.answer, it.why)).collect();
            first_few(&lines, 5).replace(", \n  ", "\n  ")
        };
        let fate = if self.off_scale_handling == OffScale::Keep { "kept" } else { "left out" };
        let assumed: Vec<String> =
            self.assumed_scales.iter().map(|(name, it)| format!("{name} {}-{}", it.min, it.max)).collect();
        let (blank, repeated) = (self.blank_human + self.blank_judge, self.repeated);
        let warnings = [
            (
                self.unmatched.len(),
                format!("{} human ratings match no judge's score:{}", self.unmatched.len(), list(&self.unmatched)),
            ),
            (
                self.off_scale.len(),
                format!("{} scores are off the scale and were {fate}:{}", self.off_scale.len(), list(&self.off_scale)),
            ),
            (
                blank,
                format!(
                    "Blank cells count as missing: {} of the humans', {} of the judges'.",
                    self.blank_human, self.blank_judge
                ),
            ),
            (repeated, format!("{repeated} ratings were given twice with the same score, and count once.")),
            (
                self.unused_columns.len(),
                format!("These columns hold no scores and were not used: {}.", first_few(&self.unused_columns, 8)),
            ),
            (
                assumed.len(),
                format!(
                    "No scale was given, so no score could be checked. Assumed from the scores: {}. Add --scale or --rubric.",
                    assumed.join(", ")
                ),
            ),
        ];
        warnings.into_iter().filter(|(count, _)| *count > 0).map(|(_, warning)| warning).collect()
    }
}
