//! Changes who can rate what: a link is revoked or reissued, a share is handed on, or the whole study is archived.

use super::linked_runs;
use super::rater_names::{self, MOST_RATERS};
use super::ratings::AnswerState;
use super::study::{Assignment, Rater, Study};
use super::study_folder::StudyFolder;
use crate::domain::notice::{Context, Listed, Notice, Result, Suggestion, ensure, kinds};
use crate::store::folder::RunFolder;

const NAMES_LISTED: usize = 8;

/// The position of a rater, who goes by their name or, failing that, by their number.
pub fn rater_called(study: &Study, name: &str) -> Result<usize> {
    let by_name = study.raters.iter().position(|rater| rater.name == name.trim());
    let by_number = name.parse::<usize>().ok().filter(|number| (1..=study.raters.len()).contains(number));
    by_name.or(by_number.map(|number| number - 1)).with_context(|| ShareRefusal::NoSuchRater {
        name: name.to_owned(),
        suggestion: Suggestion::new(name, study.raters.iter().map(|rater| rater.name.as_str())),
    })
}

/// Here and below, `rater` is the position of one of the study's raters. Raters are never removed.
pub fn revoke(folder: &StudyFolder, rater: usize) -> Result<Notice> {
    let mut locked = folder.lock()?;
    locked.study.raters[rater].is_revoked = true;
    locked.save()?;
    Ok(ShareLine::Revoked { rater: locked.study.raters[rater].name.clone() }.into())
}

/// Gives a new link in place of one that was lost, leaked or revoked.
pub fn reissue(folder: &StudyFolder, rater: usize) -> Result<Notice> {
    let mut locked = folder.lock()?;
    check_is_open(&locked.study)?;
    let rater = &mut locked.study.raters[rater];
    let name = rater.name.clone();
    ensure!(!rater.order.is_empty(), ShareRefusal::AllWasHandedOn { rater: name });
    rater.renew_link();
    locked.save()?;
    Ok(ShareLine::Reissued { rater: name }.into())
}

/// Gives the answers that a rater has not rated whole to others. The rater's link ends, because the places of the
/// remaining answers change, and a page that is still open would save a rating under another answer.
pub fn hand_on(folder: &StudyFolder, from: usize, names: &[String]) -> Result<Notice> {
    let mut locked = folder.lock()?;
    let study = &mut locked.study;
    check_is_open(study)?;
    let giver = study.raters[from].name.clone();
    ensure!(names.iter().all(|name| name.trim() != giver), ShareRefusal::HandedToThemselves { rater: giver });
    let latest = folder.ratings(study)?;
    let is_rated = |&answer: &usize| {
        AnswerState::of(latest.get(&Assignment { rater: from, answer }), &study.answers[answer]) == AnswerState::Rated
    };
    let (rated, mut open): (Vec<usize>, Vec<usize>) = study.raters[from].order.iter().copied().partition(is_rated);
    ensure!(!open.is_empty(), ShareRefusal::NothingIsOpen { rater: giver });

    let takers = find_or_add_raters(study, names, &folder.run)?;
    // Dealing model by model keeps any rater's taste from being confounded with one model.
    open.sort_by_key(|&answer| (&study.answers[answer].key.model, answer));
    let mut shares = vec![Vec::new(); takers.len()];
    for &answer in &open {
        let lacks_it = |&seat: &usize| !study.raters[takers[seat]].order.contains(&answer);
        if let Some(seat) = (0..takers.len()).filter(lacks_it).min_by_key(|&seat| shares[seat].len()) {
            shares[seat].push(answer);
        }
    }
    for (&taker, share) in takers.iter().zip(&shares) {
        let taker = &mut study.raters[taker];
        taker.give(share, study.seed);
        ensure!(!taker.order.is_empty(), ShareRefusal::TooFewToShare { count: open.len() });
    }

    let line = ShareLine::HandedOn {
        rater: giver,
        open: open.len(),
        count: shares.iter().map(Vec::len).sum(),
        takers: Listed::first(NAMES_LISTED, takers.iter().map(|&taker| &study.raters[taker].name)),
    };
    let giver = &mut study.raters[from];
    giver.order = rated;
    giver.handed_on.extend(open);
    giver.is_revoked = true;
    locked.save()?;
    Ok(line.into())
}

/// An archived study's links do not open, and its ratings still count.
pub fn archive(folder: &StudyFolder) -> Result<Notice> {
    let mut locked = folder.lock()?;
    locked.study.is_archived = true;
    locked.save()?;
    Ok(ShareLine::Archived.into())
}

pub fn restore(folder: &StudyFolder) -> Result<Notice> {
    let mut locked = folder.lock()?;
    locked.study.is_archived = false;
    locked.save()?;
    Ok(ShareLine::Restored.into())
}

pub fn check_is_open(study: &Study) -> Result<()> {
    ensure!(!study.is_archived, ShareRefusal::StudyIsArchived);
    Ok(())
}

/// The positions of the named raters. A name that the study lacks becomes a rater without answers.
pub fn find_or_add_raters(study: &mut Study, typed: &[String], run: &RunFolder) -> Result<Vec<usize>> {
    let mut positions = Vec::new();
    for name in rater_names::checked(typed, &names_of_all_raters(run))? {
        let known = study.raters.iter().position(|rater| rater.name == name);
        let position = known.unwrap_or(study.raters.len());
        if known.is_none() {
            study.raters.push(Rater::new(name));
        }
        let rater = &mut study.raters[position];
        // One whose answers were all handed on cannot be reissued a link, and gets one with the new answers.
        if rater.is_revoked && rater.order.is_empty() {
            rater.renew_link();
        }
        ensure!(!rater.is_revoked, ShareRefusal::LinkIsRevoked { rater: name.to_owned() });
        positions.push(position);
    }
    ensure!(study.raters.len() <= MOST_RATERS, ShareRefusal::TooManyRaters { most: MOST_RATERS });
    Ok(positions)
}

/// A study that cannot be read is refused where its ratings are wanted, and is no reason to refuse a name.
pub fn names_of_all_raters(run: &RunFolder) -> Vec<String> {
    let studies = linked_runs::studies_for(run).into_iter().filter_map(|folder| folder.study().ok());
    studies.flat_map(|study| study.raters).map(|rater| rater.name).collect()
}

kinds! {
    enum ShareLine {
        Revoked { rater: String } => {
            en: "The link of {rater} no longer opens. Their ratings still count.",
            zh: "{rater} 的链接已失效，已提交的评分仍然有效。",
        }
        Reissued { rater: String } => {
            en: "{rater} has a new link, and the old one no longer opens. Their ratings and workbooks still count.",
            zh: "已为 {rater} 生成新链接，旧链接已失效。已提交的评分和已发出的表格仍然有效。",
        }
        HandedOn { rater: String, open: usize, count: usize, takers: Listed } => {
            en: "What {rater} had left to rate ({open}) is handed on to {takers} (new to them: {count}). The link of \
                 {rater} no longer opens, and their ratings still count.",
            zh: "{rater} 还有 {open} 个回答未评完，其中 {takers} 原先没有的 {count} 个已转交。\
                 {rater} 的链接已失效，已提交的评分仍然有效。",
        }
        Archived => {
            en: "The study is archived: its links no longer open, and its ratings still count.",
            zh: "此评分任务已归档：链接不能再打开，已有的评分仍然有效。",
        }
        Restored => {
            en: "The study is open again, and its links work.",
            zh: "此评分任务已恢复，链接可以继续使用。",
        }
    }
}

kinds! {
    pub enum ShareRefusal {
        NoSuchRater { name: String, suggestion: Suggestion } => {
            en: "the study has no rater `{name}`; {suggestion}",
            zh: "此评分任务中没有评分者 `{name}`；{suggestion}",
        }
        StudyIsArchived => {
            en: "the study is archived; `clinjudge study restore` opens it again",
            zh: "此评分任务已归档；可用 `clinjudge study restore` 恢复",
            service: {
                en: "the study is archived; restore it first",
                zh: "此评分任务已归档；请先恢复",
            },
        }
        AllWasHandedOn { rater: String } => {
            en: "all the answers of {rater} were handed on, so a link would show nothing. Their workbook can still be \
                 imported, and they get a new link if you add answers for them",
            zh: "{rater} 的回答已全部转交，链接中不会有任何内容。其表格仍可读入；为其追加回答时会生成新链接",
        }
        NothingIsOpen { rater: String } => {
            en: "{rater} has no answer left to rate, so there is nothing to hand on",
            zh: "{rater} 没有未评的回答，无需转交",
        }
        HandedToThemselves { rater: String } => {
            settings: [Raters],
            en: "the share is that of {rater}; name someone else in {Raters}",
            zh: "这些回答本来就属于 {rater}；请在 {Raters} 中填写其他人",
        }
        TooFewToShare { count: usize } => {
            settings: [Raters],
            en: "too few answers are left ({count}), so someone would get none; name fewer people in {Raters}",
            zh: "只剩 {count} 个回答，有人会分不到；请减少 {Raters} 中的人数",
        }
        LinkIsRevoked { rater: String } => {
            settings: [Raters],
            en: "the link of {rater} is revoked; reissue it first, or name someone else in {Raters}",
            zh: "{rater} 的链接已撤销；请先重发链接，或在 {Raters} 中填写其他人",
        }
        TooManyRaters { most: usize } => {
            settings: [Raters],
            en: "a study has at most {most} raters; name fewer in {Raters}",
            zh: "一个评分任务最多有 {most} 位评分者；请减少 {Raters} 中的人数",
        }
    }
}
