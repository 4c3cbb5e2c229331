//! Plans for a run: a new study or, where it has ratings already, an addition to the study that holds them.

use indexmap::IndexMap;

use super::drawn_answers::DrawnAnswer;
use super::linked_runs;
use super::planning::{self, ContinuedStudy, Effort, StudyPlan};
use super::run_answers::{RunAnswers, rubric_hash};
use super::sampling::{self, MOST_ANSWERS, Sampler};
use super::study_folder::StudyFolder;
use super::supply::{Source, Supply};
use crate::analysis::agreement::AnswerKey;
use crate::analysis::score::Scored;
use crate::domain::notice::{Notice, Result, ensure, kinds};
use crate::domain::rubric::Rubric;
use crate::store::folder::RunFolder;

pub struct Planned {
    pub plan: StudyPlan,
    /// This is `None` in the plan of a new study.
    pub addition: Option<PlannedAddition>,
    pub warnings: Vec<Notice>,
}

pub struct PlannedAddition {
    pub study: StudyFolder,
    /// The study of another run draws from the planned run alone. The run's own draws from all of its runs.
    pub is_of_another_run: bool,
}

pub fn plan(source: Source, effort: &Effort) -> Result<Planned> {
    let run = source.stored.score();
    let rubric = sampling::rubric_to_rate_by(&run)?;
    let warnings = Vec::from_iter(sampling::warning_if_unfinished(&run));
    let Some(study) = study_with_ratings(&source.folder, rubric) else {
        let answers = RunAnswers::of(rubric, run.plan, &run.items);
        let picks = Sampler::fresh(&answers, 0).take(MOST_ANSWERS);
        return Ok(Planned { plan: planning::plan(rubric, &picks, &[], effort)?, addition: None, warnings });
    };

    let is_of_another_run = linked_runs::path_between(&study.run, &source.folder)?.is_some();
    let all_sources = Source::all_of(&study)?;
    let sources = if is_of_another_run { std::slice::from_ref(&source) } else { &all_sources[..] };
    let runs: Vec<Scored> = sources.iter().map(|source| source.stored.score()).collect();
    let supply = Supply::new(&study, sources, &runs)?;
    let picks = supply.sampler(study.study()?.seed).take(MOST_ANSWERS);
    ensure!(!picks.is_empty(), AdditionRefusal::AllIsDrawn);

    let counting = answers_that_count(&supply, &run, &all_sources);
    let cases: Vec<&str> = counting.keys().map(|key| key.case.as_str()).collect();
    let mut plan = planning::plan(rubric, &picks, &cases, effort)?;
    let rated = counting.values().filter(|&&is_rated| is_rated).count();
    plan.adds_to = Some(ContinuedStudy { run: study.run.name(), study: study.number, answers: cases.len(), rated });
    Ok(Planned { plan, addition: Some(PlannedAddition { study, is_of_another_run }), warnings })
}

/// The latest random sample with a rating that counts in the run. An open study goes before an archived one.
fn study_with_ratings(run: &RunFolder, rubric: &Rubric) -> Option<StudyFolder> {
    let mut fitting = Vec::new();
    for folder in linked_runs::studies_for(run) {
        // A study that cannot be read is refused where its ratings are wanted.
        let Ok(study) = folder.study() else { continue };
        let has_ratings = folder.ratings(&study).is_ok_and(|latest| !latest.is_empty());
        if has_ratings && !study.is_a_review() && rubric_hash(&study.rubric) == rubric_hash(rubric) {
            fitting.push((folder, study.is_archived));
        }
    }
    fitting.into_iter().max_by_key(|&(_, is_archived)| !is_archived).map(|(folder, _)| folder)
}

/// The earlier answers on which the study's verdict on the run's judge rests, each with whether it is rated. They are
/// the run's own, and those of further models that were judged in the same way.
fn answers_that_count<'a>(supply: &'a Supply, run: &Scored, sources: &[Source]) -> IndexMap<&'a AnswerKey, bool> {
    let manifest = &run.plan.manifest;
    let alike = sources.iter().map(|source| &source.stored.plan.manifest);
    let alike = alike.filter(|other| other.protocol(0) == manifest.protocol(0));
    let further_models: Vec<&String> =
        alike.flat_map(|other| &other.candidates).filter(|model| !manifest.candidates.contains(model)).collect();
    let is_of_a_further_model =
        |answer: &DrawnAnswer| answer.key.model.as_ref().is_some_and(|model| further_models.contains(&model));

    let own = &supply.stocks[0];
    let mut counting: IndexMap<&AnswerKey, bool> = IndexMap::new();
    for answer in &own.known {
        let key = match answer.position_in(&own.answers) {
            Some(position) => &own.answers.all[position].key,
            None if is_of_a_further_model(answer) => &answer.key,
            None => continue,
        };
        *counting.entry(key).or_default() |= answer.is_rated();
    }
    counting
}

kinds! {
    enum AdditionRefusal {
        AllIsDrawn => {
            en: "every scored answer has been drawn or rated already, so there is nothing left to plan",
            zh: "评审已评分的回答都已抽过或评过，没有可以再安排的了",
        }
    }
}
