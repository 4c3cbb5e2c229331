//! Rating studies: a blind sample of a run's answers, dealt out to raters.

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::mask::Mask;
use crate::analysis::agreement::AnswerKey;
use crate::analysis::score::{Item, Scored};
use crate::domain::case::language_of;
use crate::domain::chat::{Message, Role};
use crate::domain::criteria::Criterion;
use crate::domain::manifest::History;
use crate::domain::notice::{Context, Language, Result, ensure};
use crate::domain::rubric::Rubric;
use crate::stats::{sample, seeded_by};
use crate::text::digest;

/// The version of a study's folder.
pub const FORMAT: u32 = 1;
const MOST_RATERS: usize = 200;
const MOST_ANSWERS: usize = 20_000;

#[derive(Debug, Clone)]
pub struct Design {
    pub raters: Vec<String>,
    pub size: usize,
    /// The share of the sample that every rater gets.
    pub overlap: f64,
    pub seed: u64,
    pub language: Option<Language>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Study {
    pub format: u32,
    pub seed: u64,
    pub language: Language,
    pub rubric: Rubric,
    pub answers: Vec<AnswerKey>,
    pub raters: Vec<Rater>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Rater {
    pub name: String,
    /// The secret in their link.
    pub token: String,
    pub is_revoked: bool,
    /// Positions in the study's answers, in this rater's own order.
    pub order: Vec<usize>,
}

/// All that a rater is shown of one answer. It has no model, no case id and no score.
#[derive(Debug, Serialize, Deserialize)]
pub struct Blinded {
    pub description: String,
    pub history: Vec<Message>,
    pub question: String,
    pub reference: Option<String>,
    pub answer: String,
    /// The criteria or key points to mark, under such a rubric.
    pub points: Vec<Criterion>,
}

impl Rater {
    /// Tells a spreadsheet's rows apart, and says nothing else. The letter keeps Excel from taking it for a number.
    pub fn row_id(&self, answer: usize) -> String {
        format!("r{}", digest::short(digest::of_json(&(&self.token, answer))))
    }
}

/// `token` makes a rater's secret, which no seed may be able to repeat.
pub fn draw(run: &Scored, design: &Design, mut token: impl FnMut() -> String) -> Result<(Study, Vec<Blinded>)> {
    let Design { size, overlap, seed, .. } = *design;
    let judging =
        run.plan.manifest.judging.as_ref().context("the run has no judge, so there is nothing to check by rating")?;
    ensure!(!run.plan.manifest.is_an_audit(), "an audit's answers are made by rule; rate a run of real models");
    let names: IndexSet<&str> = design.raters.iter().map(|name| name.trim()).filter(|name| !name.is_empty()).collect();
    ensure!(
        (1..=MOST_RATERS).contains(&names.len()) && names.len() == design.raters.len(),
        "`raters` must be from 1 to {MOST_RATERS} different names"
    );
    ensure!(names.iter().all(|name| name.chars().count() <= 100), "a name in `raters` is longer than 100 characters");
    ensure!((1..=MOST_ANSWERS).contains(&size), "`size` must be from 1 to {MOST_ANSWERS}");
    ensure!((0.0..=1.0).contains(&overlap), "`overlap` must be a share from 0 to 1");
    let items = stratified(run, size, seed);
    ensure!(!items.is_empty(), "the run has no scored answer yet");

    let shared = (overlap * items.len() as f64).round() as usize;
    // Dealt model by model, so that no rater's taste is confounded with one model.
    let mut rest: Vec<usize> = (shared..items.len()).collect();
    rest.sort_by_key(|&at| items[at].job.candidate);
    let rater = |(number, name): (usize, &&str)| {
        let own: Vec<usize> = (0..shared).chain(rest.iter().copied().skip(number).step_by(names.len())).collect();
        let order = sample(&mut seeded_by(seed, &format!("rater/{name}")), own.len(), own.len())
            .into_iter()
            .map(|at| own[at])
            .collect();
        Rater { name: (*name).to_owned(), token: token(), is_revoked: false, order }
    };
    let raters: Vec<Rater> = names.iter().enumerate().map(rater).collect();
    ensure!(raters.iter().all(|it| !it.order.is_empty()), "some raters would get no answer; raise `size` or `overlap`");
    let key = |item: &&Item| AnswerKey {
        case: item.job.case.id.clone(),
        turn: Some(item.turn()),
        model: Some(item.job.model.to_owned()),
        repeat: item.job.repeat,
        point: 0,
    };
    let language = design.language.unwrap_or_else(|| language_of(run.plan.cases.iter()));
    let study = Study {
        format: FORMAT,
        seed,
        language,
        rubric: judging.rubric.clone(),
        answers: items.iter().map(key).collect(),
        raters,
    };
    let mask = Mask::new(run);
    Ok((study, items.iter().map(|item| blinded(run, item, &mask)).collect()))
}

/// Equally many from each model, in turn, so that every beginning of the sample is balanced too.
fn stratified<'a>(run: &'a Scored, size: usize, seed: u64) -> Vec<&'a Item<'a>> {
    let mut drawn: Vec<(usize, &Item)> = Vec::new();
    for (candidate, model) in run.plan.manifest.candidates.iter().enumerate() {
        let own: Vec<&Item> =
            run.items.iter().filter(|item| item.job.candidate == candidate && item.scores.is_some()).collect();
        drawn.extend(
            sample(&mut seeded_by(seed, &format!("model/{model}")), own.len(), size)
                .into_iter()
                .map(|at| own[at])
                .enumerate(),
        );
    }
    drawn.sort_by_key(|(place, _)| *place);
    drawn.into_iter().take(size).map(|(_, item)| item).collect()
}

fn blinded(run: &Scored, item: &Item, mask: &Mask) -> Blinded {
    let (case, turn) = (item.job.case, &item.job.case.turns[item.index]);
    // A system prompt is the model's own, and would give it away whatever it says.
    let mut history: Vec<Message> =
        case.context.iter().filter(|message| message.role != Role::System).cloned().collect();
    let position = run.items.element_offset(item).unwrap_or(item.index);
    for earlier in &run.items[position - item.index..position] {
        let turn = &case.turns[earlier.index];
        let answer = if run.plan.manifest.history == History::Own { earlier.answer } else { turn.reference.as_deref() };
        history.extend([
            Message::new(Role::User, &turn.question),
            Message::new(Role::Assistant, answer.unwrap_or_default()),
        ]);
    }
    history
        .iter_mut()
        .for_each(|message| message.content = mask.apply(&message.content, message.role == Role::Assistant));
    let question = if case.key.is_some() {
        format!("{}\n{}", turn.question, case.key.as_ref().map(|key| key.options.to_string()).unwrap_or_default())
    } else {
        turn.question.clone()
    };
    Blinded {
        description: mask.apply(&case.description, false),
        history,
        question: mask.apply(&question, false),
        reference: turn.reference.as_deref().map(|text| mask.apply(text, false)),
        answer: mask.apply(item.answer.unwrap_or_default(), true),
        points: item
            .verdicts
            .iter()
            .flatten()
            .take(1)
            .flat_map(|verdict| &verdict.checks)
            .map(|check| check.criterion.clone())
            .collect(),
    }
}
