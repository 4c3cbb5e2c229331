//! The answers that a study can still draw, from one run or from all that it has drawn from.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashSet;

use super::drawn_answers::{self, DrawnAnswer};
use super::linked_runs;
use super::run_answers::{Question, RunAnswers};
use super::sampling::{self, EarlierDraws, Pick, Sampler};
use super::study::Selection;
use super::study_folder::StudyFolder;
use crate::analysis::score::Scored;
use crate::domain::notice::Result;
use crate::store::folder::{RunFolder, StoredRun};

/// A run to draw from.
pub struct Source {
    pub folder: RunFolder,
    pub stored: StoredRun,
}

/// One run's answers, and what was drawn of them before.
pub struct Stock<'a> {
    pub folder: &'a RunFolder,
    pub run: &'a Scored<'a>,
    pub answers: RunAnswers<'a>,
    pub known: Vec<DrawnAnswer>,
    earlier: EarlierDraws,
}

pub struct Supply<'a> {
    pub stocks: Vec<Stock<'a>>,
    /// Each model gives the answers that it has in the first of the stocks with such a model.
    stock_by_model: IndexMap<&'a str, usize>,
}

impl Source {
    pub fn read(folder: RunFolder) -> Result<Self> {
        Ok(Self { stored: folder.read()?, folder })
    }

    /// The study's own run, and then those others that it has drawn from and that can be read, the latest first.
    pub fn all_of(folder: &StudyFolder) -> Result<Vec<Self>> {
        let study = folder.study()?;
        let paths: IndexSet<_> = study.draws.iter().rev().filter_map(|draw| draw.run.as_ref()).collect();
        let others = paths.into_iter().map(|path| RunFolder::new(folder.run.path.join(path)));
        let mut sources = vec![Self::read(folder.run.clone())?];
        sources.extend(others.filter_map(|run| Self::read(run).ok()));
        Ok(sources)
    }
}

impl<'a> Supply<'a> {
    /// `runs` are the sources as they are scored.
    pub fn new(study: &StudyFolder, sources: &'a [Source], runs: &'a [Scored<'a>]) -> Result<Self> {
        let mut supply = Self { stocks: Vec::new(), stock_by_model: IndexMap::new() };
        for (Source { folder, .. }, run) in sources.iter().zip(runs) {
            let answers = RunAnswers::of(sampling::rubric_to_rate_by(run)?, run.plan, &run.items);
            let known = known_answers(study, folder, &answers)?;
            let earlier = earlier_draws(&known, &answers);
            for model in &run.plan.manifest.candidates {
                supply.stock_by_model.entry(model.as_str()).or_insert(supply.stocks.len());
            }
            supply.stocks.push(Stock { folder, run, answers, known, earlier });
        }
        Ok(supply)
    }

    pub fn models(&self) -> impl Iterator<Item = &str> {
        self.stock_by_model.keys().copied()
    }

    pub fn has_model(&self, model: &str) -> bool {
        self.stock_by_model.contains_key(model)
    }

    /// The position of the pick's model among all.
    pub fn candidate_of(&self, pick: &Pick) -> usize {
        self.stock_by_model.get_index_of(pick.answer.model()).unwrap_or_default()
    }

    /// The position of the stock that the pick is from.
    pub fn stock_of(&self, pick: &Pick) -> usize {
        self.stock_by_model[self.candidate_of(pick)]
    }

    /// The most answers that one model has so far.
    pub fn level(&self) -> usize {
        self.stocks.iter().flat_map(|stock| stock.earlier.answers_by_model.values()).copied().max().unwrap_or_default()
    }

    pub fn sampler(&self, seed: u64) -> Sampler<'_> {
        Sampler::of_all(self.stocks.iter().map(|stock| Sampler::after(&stock.earlier, &stock.answers, seed)))
    }
}

/// The study's own answers, and those that were rated in any other study which counts in the run. An answer that was
/// not drawn at random is not among them, since a random draw that could never meet it would not be random.
fn known_answers(folder: &StudyFolder, source: &RunFolder, answers: &RunAnswers) -> Result<Vec<DrawnAnswer>> {
    let mut known = drawn_answers::of_study(folder)?;
    let mut seen = vec![folder.clone()];
    for other in StudyFolder::all(&folder.run).into_iter().chain(linked_runs::studies_for(source)) {
        if !seen.iter().any(|earlier| earlier.is_the_same_as(&other)) {
            known.extend(drawn_answers::of_study(&other)?.into_iter().filter(DrawnAnswer::is_rated));
            seen.push(other);
        }
    }
    known.retain(|answer| answer.selection == Selection::Random && answer.rubric_hash == answers.rubric_hash);
    Ok(known)
}

fn earlier_draws(known: &[DrawnAnswer], answers: &RunAnswers) -> EarlierDraws {
    let mut earlier = EarlierDraws::default();
    let mut keys = FxHashSet::default();
    for answer in known {
        let position = answer.position_in(answers);
        earlier.positions.extend(position);
        let key = position.map_or(&answer.key, |position| &answers.all[position].key);
        let asked = earlier.questions.entry(Question::of(key)).or_default();
        asked.pool = asked.pool.max(answer.pool);
        if keys.insert(key) {
            asked.answers += 1;
            *earlier.answers_by_model.entry(key.model.clone().unwrap_or_default()).or_default() += 1;
        }
    }
    earlier
}
