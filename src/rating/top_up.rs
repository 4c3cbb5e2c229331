//! Adds to a study: more answers, a new model's answers from its own run or another, or another rater.

use std::cmp::Reverse;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::outcome::Outcome;
use super::run_answers::rubric_hash;
use super::sampling::{self, DesignRefusal, MOST_ANSWERS, Pick};
use super::study::{BlindedAnswer, Study};
use super::study_folder::{LockedStudy, StudyFolder};
use super::supply::{Source, Supply};
use super::{further_names, linked_runs, shares};
use crate::analysis::score::Scored;
use crate::domain::notice::{Listed, Notice, Result, Suggestion, ensure, kinds};
use crate::settings::blind_names;

const NAMES_LISTED: usize = 8;

pub struct TopUp {
    /// Those who get the new answers, whether they are in the study or not. Without names, all with a link do.
    pub raters: Vec<String>,
    /// Without names, every model's answers are drawn.
    pub models: Vec<String>,
    /// Without a size, each model is brought up to the one with the most answers.
    pub size: Option<usize>,
    pub overlap: f64,
    /// The config's further names to hide.
    pub configured_names: Vec<String>,
    /// The organiser's, which are hidden in the study's earlier answers too.
    pub blind_names: Vec<String>,
}

/// The answers are drawn from `source`, in which the study's ratings count from now on. Without one, they are drawn
/// from all the runs that the study has drawn from.
pub fn add(folder: &StudyFolder, source: Option<Source>, top_up: &TopUp) -> Result<Outcome> {
    sampling::check_size_and_overlap(top_up.size.unwrap_or(1), top_up.overlap)?;
    let mut locked = folder.lock()?;
    shares::check_is_open(&locked.study)?;
    blind_names::add(&mut locked.study.blind_names, &top_up.blind_names)?;
    let asks_for_answers =
        source.is_some() || top_up.size.is_some() || !top_up.raters.is_empty() || !top_up.models.is_empty();
    if !asks_for_answers && !top_up.blind_names.is_empty() {
        return further_names::hide(&mut locked, &top_up.blind_names);
    }

    ensure!(!locked.study.is_a_review(), TopUpRefusal::StudyIsAReview);
    let sources = match source {
        Some(source) => vec![source],
        None => Source::all_of(folder)?,
    };
    let runs: Vec<Scored> = sources.iter().map(|source| source.stored.score()).collect();
    let supply = Supply::new(folder, &sources, &runs)?;
    check_supply(&supply, &locked.study, top_up)?;
    let mut outcome = add_from(&supply, folder, &mut locked, top_up)?;
    outcome.warnings.extend(sources.iter().flat_map(|source| source.stored.damage.iter().cloned()));
    if !top_up.blind_names.is_empty() {
        let hidden = further_names::hide(&mut locked, &top_up.blind_names)?;
        outcome.messages.extend(hidden.messages);
        outcome.warnings.extend(hidden.warnings);
    }
    Ok(outcome)
}

fn check_supply(supply: &Supply, study: &Study, top_up: &TopUp) -> Result<()> {
    for stock in &supply.stocks {
        let has_the_rubric = stock.answers.rubric_hash == rubric_hash(&study.rubric);
        ensure!(has_the_rubric, TopUpRefusal::OtherRubric { run: stock.folder.title() });
    }
    for name in &top_up.models {
        let suggestion = Suggestion::new(name, supply.models());
        ensure!(supply.has_model(name), TopUpRefusal::NoSuchModel { name: name.clone(), suggestion });
    }
    Ok(())
}

fn add_from(supply: &Supply, folder: &StudyFolder, locked: &mut LockedStudy, top_up: &TopUp) -> Result<Outcome> {
    let study = &mut locked.study;
    let picks = pick(supply, study.seed, top_up);
    ensure!(study.answers.len() + picks.len() <= MOST_ANSWERS, DesignRefusal::SizeOutOfRange { most: MOST_ANSWERS });

    let shared_so_far = shared_answers(study, top_up.overlap);
    let raters_before = study.raters.len();
    let recipients = if top_up.raters.is_empty() {
        (0..raters_before).filter(|&rater| !study.raters[rater].is_revoked).collect()
    } else {
        shares::find_or_add_raters(study, &top_up.raters, &folder.run)?
    };
    ensure!(!recipients.is_empty(), TopUpRefusal::NobodyHasALink);
    let Drawn { blinded, positions } = add_draws(study, folder, supply, &picks, top_up)?;
    let candidates: Vec<usize> = picks.iter().map(|pick| supply.candidate_of(pick)).collect();
    for (&rater, dealt) in recipients.iter().zip(sampling::deal(&candidates, recipients.len(), top_up.overlap)) {
        let mut share: Vec<usize> = dealt.into_iter().map(|pick| positions[pick]).collect();
        if rater >= raters_before {
            share.extend(&shared_so_far);
        }
        study.raters[rater].give(&share, study.seed);
        ensure!(!study.raters[rater].order.is_empty(), DesignRefusal::RaterWithoutAnswers);
    }

    let newcomers: Vec<String> = study.raters[raters_before..].iter().map(|rater| rater.name.clone()).collect();
    let first = &supply.stocks[0];
    let is_newly_linked = linked_runs::add(first.folder, &folder.run)?;
    ensure!(
        !picks.is_empty() || !newcomers.is_empty() || is_newly_linked,
        if top_up.size.is_some() { TopUpRefusal::NothingIsLeft } else { TopUpRefusal::ModelsAreLevel }
    );
    locked.save_with(blinded)?;

    let mut outcome = Outcome::default();
    if !picks.is_empty() {
        outcome.messages.push(TopUpLine::Added { count: picks.len(), by_model: counts_by_model(&picks) }.into());
        outcome.warnings.extend(sampling::warnings(first.run, top_up.size.unwrap_or_default(), picks.len()));
        let further_runs = supply.stocks[1..].iter().map(|stock| stock.run);
        outcome.warnings.extend(further_runs.filter_map(sampling::warning_if_unfinished));
        outcome.warnings.extend(warning_of_models_left_out(&locked.study, supply, top_up));
    }
    if !newcomers.is_empty() {
        let raters = Listed::first(NAMES_LISTED, newcomers);
        outcome.messages.push(TopUpLine::RatersJoined { raters, shared: shared_so_far.len() }.into());
    }
    if is_newly_linked {
        let rated = first.known.iter().filter(|answer| answer.is_rated());
        let run = first.folder.title();
        outcome.messages.push(match rated.filter(|answer| answer.position_in(&first.answers).is_some()).count() {
            0 => TopUpLine::Linked { run }.into(),
            count => TopUpLine::LinkedWithRatings { run, count }.into(),
        });
    }
    Ok(outcome)
}

fn pick<'a>(supply: &'a Supply, seed: u64, top_up: &TopUp) -> Vec<Pick<'a>> {
    let mut sampler = supply.sampler(seed);
    if !top_up.models.is_empty() {
        sampler.keep_only(&top_up.models);
    }
    match top_up.size {
        Some(size) => sampler.take(size),
        None => sampler.level_up_to(supply.level()),
    }
}

struct Drawn {
    blinded: Vec<BlindedAnswer>,
    /// The position of each pick among the study's answers.
    positions: Vec<usize>,
}

/// Each run's picks are a draw of their own.
fn add_draws(
    study: &mut Study,
    folder: &StudyFolder,
    supply: &Supply,
    picks: &[Pick],
    top_up: &TopUp,
) -> Result<Drawn> {
    let mut drawn = Drawn { blinded: Vec::new(), positions: vec![0; picks.len()] };
    for (stock_position, stock) in supply.stocks.iter().enumerate() {
        let mut own_picks = Vec::new();
        for (position, pick) in picks.iter().enumerate().filter(|(_, pick)| supply.stock_of(pick) == stock_position) {
            drawn.positions[position] = study.answers.len() + own_picks.len();
            own_picks.push(*pick);
        }
        // A draw without answers still records a run that was named.
        if stock_position == 0 || !own_picks.is_empty() {
            let draw = sampling::random_draw(stock.run, linked_runs::path_between(&folder.run, stock.folder)?);
            drawn.blinded.extend(sampling::add_draw(study, stock.run, &own_picks, draw, &top_up.configured_names));
        }
    }
    Ok(drawn)
}

/// More answers of every model were asked for, and some model falls behind because its run was not drawn from.
fn warning_of_models_left_out(study: &Study, supply: &Supply, top_up: &TopUp) -> Option<Notice> {
    if top_up.size.is_none() || !top_up.models.is_empty() {
        return None;
    }
    let counts = study.answers_by_model();
    let most = counts.values().copied().max()?;
    let left_out: Vec<&str> =
        counts.keys().copied().filter(|model| !supply.has_model(model) && counts[*model] < most).collect();
    if left_out.is_empty() {
        return None;
    }
    Some(TopUpLine::ModelsLeftOut { models: Listed::first(NAMES_LISTED, left_out) }.into())
}

/// The answers that several raters have. A lone rater has shared none yet, so the beginning of the sample is taken.
fn shared_answers(study: &Study, overlap: f64) -> Vec<usize> {
    if study.raters.len() == 1 {
        return (0..sampling::shared_count(study.answers.len(), overlap)).collect();
    }
    let mut holders: FxHashMap<usize, usize> = FxHashMap::default();
    for &answer in study.raters.iter().flat_map(|rater| &rater.order) {
        *holders.entry(answer).or_default() += 1;
    }
    (0..study.answers.len()).filter(|answer| holders.get(answer).is_some_and(|&count| count > 1)).collect()
}

fn counts_by_model(picks: &[Pick]) -> Listed {
    let models: IndexSet<&str> = picks.iter().map(|pick| pick.answer.model()).collect();
    let count_of = |model: &str| picks.iter().filter(|pick| pick.answer.model() == model).count();
    let mut counts: Vec<(&str, usize)> = models.into_iter().map(|model| (model, count_of(model))).collect();
    counts.sort_by_key(|&(_, count)| Reverse(count));
    Listed::first(NAMES_LISTED, counts.into_iter().map(|(model, count)| format!("{model} × {count}")))
}

kinds! {
    enum TopUpLine {
        Added { count: usize, by_model: Listed } => {
            en: "Added {count} answers ({by_model}). Raters find them under their link, or in a new workbook.",
            en_if_one: (count, "Added {count} answer ({by_model}). Raters find it under their link, or in a new \
                 workbook."),
            zh: "已追加 {count} 个回答（{by_model}）。评分者用各自的链接或重新导出的表格即可看到。",
        }
        RatersJoined { raters: Listed, shared: usize } => {
            en: "Joined the study, with the {shared} earlier answers that raters share: {raters}.",
            en_if_one: (shared, "Joined the study, with the {shared} earlier answer that raters share: {raters}."),
            zh: "{raters} 已加入，并分到此前各位评分者都评的 {shared} 个回答。",
        }
        Linked { run: String } => {
            en: "This study's ratings now count in the run {run} too.",
            zh: "此任务的评分从现在起也计入评测 {run}。",
        }
        LinkedWithRatings { run: String, count: usize } => {
            en: "This study's ratings now count in the run {run} too, where {count} answers are rated already.",
            en_if_one: (count, "This study's ratings now count in the run {run} too, where {count} answer is rated \
                 already."),
            zh: "此任务的评分从现在起也计入评测 {run}；该评测有 {count} 个回答与评过的相同，无需再评。",
        }
        ModelsLeftOut { models: Listed } => {
            settings: [SourceRun],
            en: "Nothing was added for {models}, whose answers are in another run. To add answers for them too, add \
                 again, and either name that run in {SourceRun} or name none.",
            zh: "{models} 的回答在另一个评测中，这次没有追加。如需补齐，请再追加一次，并在 {SourceRun} 中选择该评测，\
                 或不指定某个评测。",
        }
    }
}

kinds! {
    enum TopUpRefusal {
        NoSuchModel { name: String, suggestion: Suggestion } => {
            settings: [Model, SourceRun],
            en: "the run has no model `{name}`, which is in {Model}; {suggestion} (for a model of another run, \
                 name that run in {SourceRun})",
            zh: "此评测中没有 {Model} 指定的模型 `{name}`；{suggestion}（如果它在另一个评测中，\
                 请用 {SourceRun} 指定该评测）",
        }
        OtherRubric { run: String } => {
            settings: [SourceRun],
            en: "the run {run} has another rubric than this study; change {SourceRun}, or start a new study there",
            zh: "评测 {run} 的评分标准与此评分任务的不同；请更改 {SourceRun}，或在该评测中新建评分任务",
        }
        StudyIsAReview => {
            en: "this study reviews flagged or low-scoring answers, and its figures rest on its one sample; start a \
                 new study instead",
            zh: "此评分任务复核的是被标记或得分低的回答，其数字以这一次抽样为依据，不能追加；请另建一个评分任务",
        }
        NobodyHasALink => {
            settings: [Raters],
            en: "every link of this study is revoked; name someone in {Raters}, or reissue a link",
            zh: "此评分任务的链接都已撤销；请在 {Raters} 中填写评分者，或重发链接",
        }
        NothingIsLeft => {
            settings: [SourceRun],
            en: "every scored answer has been drawn or rated already; for more, name another run in {SourceRun}",
            zh: "评审已评分的回答都已抽过或评过；如需更多，请在 {SourceRun} 中另选一个评测",
        }
        ModelsAreLevel => {
            settings: [StudySize, Raters, SourceRun],
            en: "no model lacks answers, so nothing was added; give {StudySize} for more answers, a new name in \
                 {Raters}, or a run with a new model in {SourceRun}",
            zh: "各模型的回答数已经持平，没有可追加的内容；请填写 {StudySize}，在 {Raters} 中写上新的评分者，\
                 或在 {SourceRun} 中选择含新模型的评测",
        }
    }
}
