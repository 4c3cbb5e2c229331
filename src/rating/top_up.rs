//! Adds to a study: more answers, a new model's answers from its own run or another, or another rater.

use std::cmp::Reverse;

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::drawn_answers::{self, DrawnAnswer};
use super::run_answers::{Question, RunAnswers, rubric_hash};
use super::sampling::{self, DesignRefusal, EarlierDraws, MOST_ANSWERS, Pick, Sampler};
use super::study::{Selection, Study};
use super::study_folder::StudyFolder;
use super::{linked_runs, shares};
use crate::analysis::score::Scored;
use crate::domain::notice::{Listed, Notice, Result, Suggestion, ensure, kinds};
use crate::store::folder::RunFolder;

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
    pub blind_names: Vec<String>,
}

/// What an organiser is told of a change to a study.
pub struct Outcome {
    pub messages: Vec<Notice>,
    pub warnings: Vec<Notice>,
}

impl Outcome {
    pub fn saying(message: impl Into<Notice>) -> Self {
        Self { messages: vec![message.into()], warnings: Vec::new() }
    }
}

/// `source` is the folder of `run`, from which the answers are drawn. From now on the study's ratings count there.
pub fn add(folder: &StudyFolder, source: &RunFolder, run: &Scored, top_up: &TopUp) -> Result<Outcome> {
    let rubric = sampling::rubric_to_rate_by(run)?;
    sampling::check_size_and_overlap(top_up.size.unwrap_or(1), top_up.overlap)?;
    let candidates = &run.plan.manifest.candidates;
    for name in &top_up.models {
        let suggestion = Suggestion::new(name, candidates.iter().map(String::as_str));
        ensure!(candidates.contains(name), TopUpRefusal::NoSuchModel { name: name.clone(), suggestion });
    }
    let mut locked = folder.lock()?;
    let study = &mut locked.study;
    shares::check_is_open(study)?;
    ensure!(!study.is_a_review(), TopUpRefusal::StudyIsAReview);
    ensure!(rubric_hash(rubric) == rubric_hash(&study.rubric), TopUpRefusal::OtherRubric { run: source.name() });

    let answers = RunAnswers::of(rubric, run.plan, &run.items);
    let known = known_answers(folder, source, &answers)?;
    let earlier = earlier_draws(&known, &answers);
    let picks = pick(&answers, &earlier, study.seed, top_up);
    ensure!(study.answers.len() + picks.len() <= MOST_ANSWERS, DesignRefusal::SizeOutOfRange { most: MOST_ANSWERS });

    let shared_so_far = shared_answers(study, top_up.overlap);
    let raters_before = study.raters.len();
    let recipients = if top_up.raters.is_empty() {
        (0..raters_before).filter(|&rater| !study.raters[rater].is_revoked).collect()
    } else {
        shares::find_or_add_raters(study, &top_up.raters, &folder.run)?
    };
    ensure!(!recipients.is_empty(), TopUpRefusal::NobodyHasALink);
    let draw = sampling::random_draw(run, linked_runs::path_between(&folder.run, source)?);
    let blinded = sampling::add_draw(study, run, &picks, draw, &top_up.blind_names);
    let first_new = study.answers.len() - picks.len();
    let new_shares = sampling::deal(&sampling::candidates(&picks), recipients.len(), top_up.overlap);
    for (&rater, mut share) in recipients.iter().zip(new_shares) {
        share.iter_mut().for_each(|position| *position += first_new);
        if rater >= raters_before {
            share.extend(&shared_so_far);
        }
        study.raters[rater].give(&share, study.seed);
        ensure!(!study.raters[rater].order.is_empty(), DesignRefusal::RaterWithoutAnswers);
    }

    let newcomers: Vec<String> = study.raters[raters_before..].iter().map(|rater| rater.name.clone()).collect();
    let is_newly_linked = linked_runs::add(source, &folder.run)?;
    ensure!(
        !picks.is_empty() || !newcomers.is_empty() || is_newly_linked,
        if top_up.size.is_some() { TopUpRefusal::NothingIsLeft } else { TopUpRefusal::ModelsAreLevel }
    );
    locked.save_with(blinded)?;

    let mut outcome = Outcome { messages: Vec::new(), warnings: Vec::new() };
    if !picks.is_empty() {
        outcome.messages.push(TopUpLine::Added { count: picks.len(), by_model: counts_by_model(&picks) }.into());
        outcome.warnings.extend(sampling::warnings(run, top_up.size.unwrap_or_default(), picks.len()));
    }
    if !newcomers.is_empty() {
        let raters = Listed::first(NAMES_LISTED, newcomers);
        outcome.messages.push(TopUpLine::RatersJoined { raters, shared: shared_so_far.len() }.into());
    }
    if is_newly_linked {
        let count = known.iter().filter(|answer| answer.is_rated() && answer.position_in(&answers).is_some()).count();
        outcome.messages.push(TopUpLine::Linked { count }.into());
    }
    Ok(outcome)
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

fn pick<'a>(answers: &'a RunAnswers<'a>, earlier: &EarlierDraws, seed: u64, top_up: &TopUp) -> Vec<Pick<'a>> {
    let mut sampler = Sampler::after(earlier, answers, seed);
    if !top_up.models.is_empty() {
        sampler.keep_only(&top_up.models);
    }
    match top_up.size {
        Some(size) => sampler.take(size),
        None => sampler.level_up_to(earlier.answers_by_model.values().copied().max().unwrap_or_default()),
    }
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
        Linked { count: usize } => {
            en: "This study's ratings now count in that run too, where {count} answers are rated already.",
            en_if_one: (count, "This study's ratings now count in that run too, where {count} answer is rated \
                 already."),
            zh: "此任务的评分从现在起也计入该评测，其中已有 {count} 个回答评过。",
        }
    }
}

kinds! {
    enum TopUpRefusal {
        NoSuchModel { name: String, suggestion: Suggestion } => {
            settings: [Model],
            en: "the run has no model `{name}`, which is in {Model}; {suggestion}",
            zh: "此评测中没有 {Model} 指定的模型 `{name}`；{suggestion}",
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
