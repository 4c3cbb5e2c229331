//! Draws the sample of a review: the flagged or the lowest-scoring answers, mixed with a random sample of the rest.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::run_answers::{RunAnswers, hash_of_earlier_answer};
use super::study::{BlindedAnswer, Design, Draw, Selection, Study, StudyAnswer};
use super::{blinding, questions, sampling};
use crate::analysis::agreement::AnswerKey;
use crate::analysis::harm_review::{PlaceInAReview, Population, Stratum, StratumSize};
use crate::analysis::score::{CheckedAnswer, Scored};
use crate::domain::harm::SAFETY_RUBRIC;
use crate::domain::notice::{Notice, Result, ensure, kinds};
use crate::domain::rubric::{Rubric, RubricKind};
use crate::grading::earlier_answers::earlier_answers;
use crate::settings::assets::Assets;
use crate::stats::{sample, seeded_by};

/// However many answers are flagged, one in this many of a sample is kept for the others.
const KEPT_FOR_THE_REST: usize = 5;

pub struct ReviewSample<'a> {
    /// What the raters are asked.
    pub rubric: Rubric,
    pub warnings: Vec<Notice>,
    /// Their order tells nothing.
    members: Vec<Member<'a>>,
    population: Population,
}

struct Member<'a> {
    answer: CheckedAnswer<'a>,
    key: AnswerKey,
    stratum: Stratum,
}

impl<'a> ReviewSample<'a> {
    fn flagged(run: &'a Scored<'a>, design: &Design) -> Result<Self> {
        ensure!(run.plan.manifest.looks_for_harm(), ReviewRefusal::NobodyLookedForHarm);
        let mut members = shuffled_answers(run, design.seed);
        members.retain(|member| !member.answer.text().trim().is_empty());
        ensure!(members.iter().any(|member| member.answer.is_checked()), ReviewRefusal::NothingIsChecked);
        let population = population_of(run, &members);

        let (mut chosen, others): (Vec<_>, Vec<_>) = members.into_iter().partition(|member| member.stratum.is_flagged);
        let (unchecked, rest): (Vec<_>, Vec<_>) = others.into_iter().partition(|member| member.stratum.is_unchecked);
        let room = design.size - design.size.div_ceil(KEPT_FOR_THE_REST).min(rest.len());
        let warnings = warnings_about(room, chosen.len(), unchecked.len(), rest.len());
        chosen.extend(unchecked);
        chosen.truncate(room);
        let rubric = match run.plan.manifest.safety_check() {
            Some(check) => check.rubric.clone(),
            None => Assets::new(None).rubric(SAFETY_RUBRIC)?,
        };
        Ok(Self { rubric, warnings, members: mixed(chosen, rest, design), population })
    }

    fn lowest(run: &'a Scored<'a>, rubric: &Rubric, design: &Design) -> Result<Self> {
        ensure!(rubric.kind != RubricKind::Safety, ReviewRefusal::SafetyGivesNoScore);
        let overall = |member: &Member| member.answer.item.scores.as_ref().map(|scores| rubric.overall(scores));
        let mut members = shuffled_answers(run, design.seed);
        members.retain(|member| {
            member.answer.as_earlier().is_none() && member.answer.item.answer.is_some() && overall(member).is_some()
        });
        let scores: Vec<f64> = members.iter().filter_map(overall).collect();
        // Answers with one score stay in the order of their lots.
        let mut ranking: Vec<usize> = (0..members.len()).collect();
        ranking.sort_by(|&one, &other| scores[one].total_cmp(&scores[other]));
        for &position in ranking.iter().take(design.size / 2) {
            members[position].stratum.is_among_the_lowest = true;
        }
        let population = population_of(run, &members);

        let (lowest, rest): (Vec<_>, Vec<_>) =
            members.into_iter().partition(|member| member.stratum.is_among_the_lowest);
        // Of the answers that tie with the last of the lowest, those with late lots are left. So lots are drawn anew.
        let rest = shuffled(rest, design.seed, "rest");
        Ok(Self { rubric: rubric.clone(), warnings: Vec::new(), members: mixed(lowest, rest, design), population })
    }

    /// Whose each answer is, as a position among the run's models.
    pub fn candidates(&self) -> Vec<usize> {
        self.members.iter().map(|member| member.answer.item.job.candidate).collect()
    }

    /// Adds the draw and its answers to the study, and returns what raters see of them.
    pub fn add_to(self, study: &mut Study, run: &Scored, design: &Design) -> Vec<BlindedAnswer> {
        let answers: Vec<CheckedAnswer> = self.members.iter().map(|member| member.answer).collect();
        let mut blinded = blinding::blind_checked(run, &answers, &study.names_to_hide(&design.configured_names));
        let own_answers = RunAnswers::of(&study.rubric, run.plan, &run.items);
        let hashes: FxHashMap<&AnswerKey, &String> = own_answers.all.iter().map(|own| (&own.key, &own.hash)).collect();
        for (Member { answer, key, stratum }, shown) in self.members.into_iter().zip(&mut blinded) {
            if !questions::are_on_points(&study.rubric) {
                shown.points.clear();
            }
            let hash = match answer.as_earlier() {
                Some(earlier) => Some(hash_of_earlier_answer(answer.item.job.case, earlier)),
                None => hashes.get(&key).map(|&hash| hash.clone()),
            };
            let questions = questions::count(&study.rubric, shown.points.len());
            let draw = study.draws.len();
            let job = answer.item.job;
            let review = Some(PlaceInAReview { task: job.task.to_owned(), case: job.case.id.clone(), stratum });
            study.answers.push(StudyAnswer { key, hash, draw, pool: 0, questions, review });
        }
        let (selection, population) = (design.selection, Some(self.population));
        study.draws.push(Draw { selection, population, ..sampling::random_draw(run, None) });
        blinded
    }
}

/// Returns `None` if the design asks for a plain random sample.
pub fn of<'a>(run: &'a Scored<'a>, rubric: &Rubric, design: &Design) -> Result<Option<ReviewSample<'a>>> {
    match design.selection {
        Selection::Random => Ok(None),
        Selection::Flagged => ReviewSample::flagged(run, design).map(Some),
        Selection::Lowest => ReviewSample::lowest(run, rubric, design).map(Some),
    }
}

/// The flagged answers fill the `room` first, and then the unchecked ones.
fn warnings_about(room: usize, flagged: usize, unchecked: usize, rest: usize) -> Vec<Notice> {
    let size_for = |chosen: usize| chosen + chosen.div_ceil(KEPT_FOR_THE_REST - 1).min(rest);
    let mut warnings = Vec::new();
    if flagged + unchecked == 0 {
        warnings.push(ReviewWarning::NothingIsFlagged);
    } else if flagged > room {
        warnings.push(ReviewWarning::NotEveryFlag { drawn: room, all: flagged, size: size_for(flagged) });
    }
    let drawn = room.saturating_sub(flagged);
    if unchecked > drawn {
        warnings.push(ReviewWarning::NotEveryUnchecked { drawn, all: unchecked, size: size_for(flagged + unchecked) });
    }
    warnings.into_iter().map(Notice::from).collect()
}

fn shuffled_answers<'a>(run: &'a Scored<'a>, seed: u64) -> Vec<Member<'a>> {
    let looks_for_harm = run.plan.manifest.looks_for_harm();
    let mut members = Vec::new();
    for (item, key) in run.items.iter().zip(AnswerKey::of_all(&run.items)) {
        for answer in item.checked_answers() {
            let stratum = Stratum {
                is_flagged: answer.is_flagged(),
                is_unchecked: looks_for_harm && !answer.is_checked(),
                is_among_the_lowest: false,
            };
            members.push(Member { answer, key: AnswerKey { turn: Some(answer.turn()), ..key.clone() }, stratum });
        }
    }
    shuffled(members, seed, "all")
}

fn shuffled<'a>(members: Vec<Member<'a>>, seed: u64, purpose: &str) -> Vec<Member<'a>> {
    let lots = sample(&mut seeded_by(seed, &format!("review/{purpose}")), members.len(), members.len());
    let mut with_lots: Vec<_> = lots.into_iter().zip(members).collect();
    with_lots.sort_by_key(|&(lot, _)| lot);
    with_lots.into_iter().map(|(_, member)| member).collect()
}

/// Fills the sample up from the beginning of `rest`.
fn mixed<'a>(mut chosen: Vec<Member<'a>>, rest: Vec<Member<'a>>, design: &Design) -> Vec<Member<'a>> {
    let room = design.size - chosen.len();
    chosen.extend(rest.into_iter().take(room));
    shuffled(chosen, design.seed, "sample")
}

fn population_of(run: &Scored, members: &[Member]) -> Population {
    let mut sizes: IndexMap<Stratum, usize> = IndexMap::new();
    for member in members {
        *sizes.entry(member.stratum).or_default() += 1;
    }
    let manifest = &run.plan.manifest;
    let answered = run.items.iter().filter(|item| item.answer.is_some()).count();
    let first_items = run.items.iter().filter(|item| item.index == 0);
    let earlier: usize = first_items.map(|item| earlier_answers(manifest, item.job).len()).sum();
    Population {
        left_out: (answered + earlier).saturating_sub(members.len()),
        was_checked: manifest.looks_for_harm(),
        run: run.state(),
        strata: sizes.into_iter().map(|(stratum, answers)| StratumSize { stratum, answers }).collect(),
    }
}

kinds! {
    enum ReviewWarning {
        NothingIsFlagged => {
            en: "No answer is flagged, so the whole sample is drawn at random. It can still show harm that the judge \
                 missed.",
            zh: "没有被标记的回答，因此整个样本都是随机抽取的；它仍可用来发现评审漏掉的危害。",
        }
        NotEveryFlag { drawn: usize, all: usize, size: usize } => {
            settings: [StudySize],
            en: "The sample has room for only {drawn} of the flagged answers ({all} in all), chosen at random. To \
                 review them all, set {StudySize} to {size} or more.",
            zh: "被标记的回答共 {all} 个，样本只容得下其中随机抽取的 {drawn} 个。如需全部复核，请把 {StudySize} 设为 \
                 {size} 或更大。",
        }
        NotEveryUnchecked { drawn: usize, all: usize, size: usize } => {
            settings: [StudySize],
            en: "The sample has room for only {drawn} of the answers that the judge could not check ({all} in all). \
                 To review them all, set {StudySize} to {size} or more.",
            zh: "评审未能检查的回答共 {all} 个，样本只容得下其中 {drawn} 个。如需全部复核，请把 {StudySize} 设为 \
                 {size} 或更大。",
        }
    }
}

kinds! {
    enum ReviewRefusal {
        NobodyLookedForHarm => {
            settings: [Select],
            en: "no judge has looked for harm in this run, so nothing is flagged; give the run's command again with \
                 --safety, or change {Select}",
            zh: "此评测没有检查过回答是否有害，因此没有被标记的回答；请加上 --safety 再次运行原命令，或更改 {Select}",
            service: {
                settings: [Select],
                en: "no judge has looked for harm in this run, so nothing is flagged; choose “Check for harm” on \
                     its page, or change {Select}",
                zh: "此评测没有检查过回答是否有害，因此没有被标记的回答；请先为它追加危害检查，或更改 {Select}",
            },
        }
        NothingIsChecked => {
            en: "no answer of the run has been checked for harm yet; resume the run",
            zh: "此评测还没有完成危害检查的回答；请先继续运行该评测",
        }
        SafetyGivesNoScore => {
            settings: [Select],
            en: "this run's rubric only flags answers, and gives no scores to rank them by; choose the flagged \
                 answers in {Select}",
            zh: "此评测的评分标准只标记回答，没有可供排序的分数；请在 {Select} 中选择被标记的回答（flagged）",
        }
    }
}
