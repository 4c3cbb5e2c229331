//! The answers of a run that people rated, each as a case of one turn that can be judged by itself.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

use super::split::{Part, Rating, split};
use crate::analysis::agreement::{AnswerKey, DimensionScores, JoinedRatings, Rated, ranks_the_models};
use crate::analysis::score::Item;
use crate::domain::case::{Case, Transcript};
use crate::domain::chat::{Message, Role};
use crate::domain::manifest::{History, Judging};
use crate::domain::notice::{Context, Notice, Result, ensure, kinds};
use crate::domain::rubric::{OVERALL, Rubric, RubricKind};
use crate::grading::conversation::NO_ANSWER;
use crate::stats::{Scale, settle};
use crate::text::characters::without_spaces;
use crate::text::digest;

/// Each part needs some cases for a correlation and its interval.
const FEWEST_CASES: usize = 6;

pub struct RatedAnswers<'a> {
    rubric: &'a Rubric,
    /// Judges are compared by the weighted mean of these dimensions.
    pub dimensions: Vec<String>,
    pub scale: Scale,
    /// The answers of one case stand together.
    pub answers: Vec<RatedAnswer<'a>>,
    /// There is one for each answer.
    pub ratings: Vec<Rating>,
    pub warnings: Vec<Notice>,
}

pub struct RatedAnswer<'a> {
    pub item: &'a Item<'a>,
    pub text: &'a str,
    /// The turn, with the earlier ones as its context. A judge is sent the same words for it as in the run.
    pub case: Case,
    /// The fingerprint of the whole case.
    pub fingerprint: String,
    /// The raters' mean on each dimension that they rated.
    pub by_dimension: IndexMap<String, f64>,
    /// How far the highest of its raters is from the lowest.
    pub spread: f64,
    id: String,
    human: f64,
}

impl<'a> RatedAnswers<'a> {
    pub fn new(
        judging: &'a Judging,
        history: History,
        items: &'a [Item<'a>],
        joined: &JoinedRatings,
        seed: u64,
    ) -> Result<Self> {
        let rubric = &judging.rubric;
        let (compared, dimensions) = compared_scores(rubric, joined).context(RatedRefusal::NoWholeAnswers)?;
        let mut answers = Vec::new();
        let mut incomplete = 0;
        for (position, (item, key)) in items.iter().zip(AnswerKey::of_all(items)).enumerate() {
            let Some(text) = item.answer else { continue };
            let Ok(row) = joined.answers.binary_search_by(|answer| answer.key.cmp(&key)) else { continue };
            let by_dimension = means_by_dimension(rubric, joined, row);
            let Some(human) = compared.human_mean(row) else {
                incomplete += usize::from(!by_dimension.is_empty());
                continue;
            };
            let scores = compared.humans[row].iter().map(|given| given.score);
            answers.push(RatedAnswer {
                item,
                text,
                case: as_one_turn(item, &items[position.saturating_sub(item.index)..position], history),
                fingerprint: fingerprint_of(item.job.case),
                by_dimension,
                spread: settle(scores.clone().fold(f64::MIN, f64::max) - scores.fold(f64::MAX, f64::min)),
                id: key.case,
                human,
            });
        }

        let ratings = sort_and_split(&mut answers, judging, seed)?;
        let mut warnings = Vec::new();
        let count = answers.iter().filter(|answer| answer.helped_to_choose(judging)).count();
        if count > 0 {
            warnings.push(RatedWarning::KeptInTheFitPart { count }.into());
        }
        if incomplete > 0 {
            warnings.push(RatedWarning::PartlyRated { count: incomplete }.into());
        }
        Ok(Self { rubric, dimensions, scale: compared.scale, answers, ratings, warnings })
    }

    pub fn rubric(&self) -> &Rubric {
        self.rubric
    }

    /// The compared score of each item.
    pub fn scores_of<'b>(&self, items: impl IntoIterator<Item = &'b Item<'b>>) -> Vec<Option<f64>> {
        items.into_iter().map(|item| self.rubric.mean_over(&self.dimensions, item.scores.as_ref()?)).collect()
    }

    pub fn in_part(&self, part: Part) -> impl Iterator<Item = (&RatedAnswer<'a>, &Rating)> {
        self.answers.iter().zip(&self.ratings).filter(move |(_, rating)| rating.part == part)
    }

    pub fn fingerprints_in(&self, part: Part) -> IndexSet<String> {
        self.in_part(part).map(|(answer, _)| answer.fingerprint.clone()).collect()
    }

    pub fn ids_in(&self, part: Part) -> IndexSet<String> {
        self.in_part(part).map(|(answer, _)| answer.id.clone()).collect()
    }

    /// The cases and the transcripts of a plan whose items are these answers, in their order.
    pub fn as_supplied(&self) -> (Vec<Case>, Vec<Transcript>) {
        let mut transcripts = Vec::new();
        for (position, RatedAnswer { item, text, .. }) in self.answers.iter().enumerate() {
            let mut transcript = Transcript::new(position, item.job.candidate, vec![Some((*text).to_owned())]);
            transcript.repeat = item.job.repeat;
            if !item.passages.is_empty() {
                transcript.passages.push(item.passages.to_vec());
            }
            transcripts.push(transcript);
        }
        (self.answers.iter().map(|answer| answer.case.clone()).collect(), transcripts)
    }
}

impl RatedAnswer<'_> {
    /// Whether ratings of its case chose this judge's profile. Masking can change a fingerprint, so ids count too.
    fn helped_to_choose(&self, judging: &Judging) -> bool {
        let Some(tuning) = &judging.tuning else { return false };
        let mut examples = tuning.examples.iter().flat_map(|examples| &examples.answers);
        tuning.chosen_on.contains(&self.fingerprint) || examples.any(|example| example.case == self.case.id)
    }
}

/// The scores that `agree` leads with, and the rubric's dimensions that they are made of.
fn compared_scores<'a>(rubric: &Rubric, joined: &'a JoinedRatings) -> Option<(&'a DimensionScores, Vec<String>)> {
    let is_in_the_rubric = |scores: &&DimensionScores| rubric.position_of(&scores.name).is_some();
    let rated: Vec<&DimensionScores> = joined.dimensions.iter().filter(is_in_the_rubric).collect();
    let alone = |scores: &'a DimensionScores| (scores, vec![scores.name.clone()]);
    let is_the_main_one =
        |name: &str| name == OVERALL || (rubric.kind != RubricKind::Dimensions && ranks_the_models(name));
    if let Some(main) = rated.iter().find(|scores| is_the_main_one(&scores.name)) {
        return Some(alone(main));
    }
    if rated.len() > 1 && rubric.kind == RubricKind::Dimensions {
        let overall = joined.dimensions.iter().find(|scores| scores.name == OVERALL)?;
        return Some((overall, rated.iter().map(|scores| scores.name.clone()).collect()));
    }
    rated.first().copied().map(alone)
}

fn means_by_dimension(rubric: &Rubric, joined: &JoinedRatings, row: usize) -> IndexMap<String, f64> {
    let mut means = IndexMap::new();
    for dimension in &rubric.dimensions {
        let scores = joined.dimensions.iter().find(|scores| scores.name == dimension.name);
        if let Some(mean) = scores.and_then(|scores| scores.human_mean(row)) {
            means.insert(dimension.name.clone(), mean);
        }
    }
    means
}

/// A hash of what a case asks, without its id and without any model's words. It is stored, so its recipe is fixed.
fn fingerprint_of(case: &Case) -> String {
    let mut texts = vec![without_spaces(&case.description)];
    for message in case.context.iter().filter(|message| message.role == Role::User) {
        texts.push(without_spaces(&message.content));
    }
    texts.extend(case.turns.iter().map(|turn| without_spaces(&turn.question)));
    digest::short(digest::of_json(&texts))
}

/// `earlier` are the items of the same conversation before it.
fn as_one_turn(item: &Item, earlier: &[Item], history: History) -> Case {
    let whole = item.job.case;
    let mut case = Case { turns: vec![whole.turns[item.index].clone()], ..whole.clone() };
    for (turn, earlier_item) in whole.turns.iter().zip(earlier) {
        let standing_answer = match history {
            History::Own => earlier_item.answer,
            History::Reference => turn.reference.as_deref(),
        };
        case.context.push(Message::new(Role::User, &turn.question));
        case.context.push(Message::new(Role::Assistant, standing_answer.unwrap_or(NO_ANSWER)));
    }
    case.slice_values.clear();
    if let Some(key) = &mut case.key {
        key.shots.clear();
    }
    case
}

/// Answers are of one case if they have one id, or if their ids stand for the same text.
fn sort_and_split(answers: &mut [RatedAnswer], current: &Judging, seed: u64) -> Result<Vec<Rating>> {
    let mut least_by_id: FxHashMap<String, String> = FxHashMap::default();
    for answer in answers.iter() {
        let least = least_by_id.entry(answer.id.clone()).or_insert_with(|| answer.fingerprint.clone());
        if answer.fingerprint < *least {
            least.clone_from(&answer.fingerprint);
        }
    }
    answers.sort_by_key(|answer| (&least_by_id[&answer.id], answer.item.case));
    let mut fingerprints: IndexSet<&str> = IndexSet::new();
    let cases: Vec<usize> = answers.iter().map(|answer| fingerprints.insert_full(&least_by_id[&answer.id]).0).collect();
    ensure!(
        fingerprints.len() >= FEWEST_CASES,
        RatedRefusal::TooFewCases { cases: fingerprints.len(), needed: FEWEST_CASES }
    );

    let mut used = FxHashSet::default();
    for (answer, &case) in answers.iter().zip(&cases) {
        if answer.helped_to_choose(current) {
            used.insert(case);
        }
    }
    let (unused, needed) = (fingerprints.len() - used.len(), FEWEST_CASES / 2);
    ensure!(unused >= needed, RatedRefusal::TooFewUnusedCases { unused, needed });

    let parts = split(&Vec::from_iter(fingerprints), &used, seed);
    let rating_of = |(answer, case): (&RatedAnswer, usize)| Rating { case, part: parts[case], human: answer.human };
    let ratings: Vec<Rating> = answers.iter().zip(cases).map(rating_of).collect();
    for part in [Part::Fit, Part::HeldOut] {
        let mut scores = ratings.iter().filter(|rating| rating.part == part).map(|rating| settle(rating.human));
        let first = scores.next();
        ensure!(scores.any(|score| Some(score) != first), RatedRefusal::RatingsDoNotVary);
    }
    Ok(ratings)
}

/// A warning if any of the rated answers is from a case whose ratings chose the run's judge.
pub fn rated_on_cases_that_chose(judging: &Judging, items: &[Item], rated: &[Rated]) -> Option<Notice> {
    let chosen_on: FxHashSet<&String> = judging.tuning.as_ref()?.chosen_on.iter().collect();
    let rated: FxHashSet<&AnswerKey> = rated.iter().map(|rated| &rated.answer).collect();
    let mut count = 0;
    for (item, key) in items.iter().zip(AnswerKey::of_all(items)) {
        if rated.contains(&key) && chosen_on.contains(&fingerprint_of(item.job.case)) {
            count += 1;
        }
    }
    if count == 0 {
        return None;
    }
    Some(RatedWarning::ChoseTheJudge { judge: judging.judges.join("+"), count, rated: rated.len() }.into())
}

kinds! {
    enum RatedRefusal {
        NoWholeAnswers => {
            en: "no answer has a whole rating; tuning needs answers that one rater has scored in every rated dimension",
            zh: "没有任何回答有完整的评分；调优需要由同一位评分者评完全部已评维度的回答",
        }
        TooFewCases { cases: usize, needed: usize } => {
            en: "the ratings cover only {cases} of the {needed} cases that tuning needs at the least, and about 30 \
                 are needed to show a gain; collect more with `clinjudge study`",
            zh: "人工评分只涉及 {cases} 个病例，调优至少需要 {needed} 个，要证实改进则约需 30 个；请用 `clinjudge study` 再收集一些",
        }
        TooFewUnusedCases { unused: usize, needed: usize } => {
            en: "the cases that were used to choose the run's profile cannot also test it. That leaves {unused} rated \
                 cases, and at least {needed} are needed; have new cases rated with `clinjudge study`",
            zh: "曾用于选出该评测评审方案的病例不能再用来检验它，其余已评病例只有 {unused} 个，至少需要 {needed} 个；\
                 请用 `clinjudge study` 请人评新的病例",
        }
        RatingsDoNotVary => {
            en: "in one half of the cases the raters gave every answer the same score, so no judge can be told from \
                 another; have answers of mixed quality rated",
            zh: "在其中一半病例里，评分者给所有回答的分数都相同，无法区分各个评审；请让人评一些质量有高有低的回答",
        }
    }
}

kinds! {
    enum RatedWarning {
        PartlyRated { count: usize } => {
            en: "Rated answers that are left out, because no rater scored all of their dimensions: {count}.",
            zh: "有 {count} 个已评的回答未采用，因为没有哪位评分者评完了它的全部维度。",
        }
        KeptInTheFitPart { count: usize } => {
            en: "Rated answers whose cases were used to choose the run's profile: {count}. They all go to the fit \
                 part, and none is held out. So the current judge's figure on the fit part is likely too high.",
            zh: "有 {count} 个已评的回答，其病例曾用于选出该评测的评审方案。它们全部归入挑选部分，不会留出，\
                 因此现有评审在挑选部分的数字很可能偏高。",
        }
        ChoseTheJudge { judge: String, count: usize, rated: usize } => {
            en: "{count} of these {rated} rated answers belong to cases that were used to choose the profile of \
                 {judge}, so its agreement here is likely too high. Go by the held-out figure of the `tune` that made \
                 it, or by ratings of new cases.",
            zh: "这 {rated} 个已评的回答中，有 {count} 个所属病例的评分曾用于选出 {judge} 的评审方案，因此这里的一致性很可能偏高。\
                 请以当时 `tune` 在留出部分上的结果为准，或改用新病例的评分。",
        }
    }
}
