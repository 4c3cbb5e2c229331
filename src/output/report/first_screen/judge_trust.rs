//! Whether the judge can be trusted, by the agreement studies and the audits.

use indexmap::IndexSet;

use super::conclusion::Conclusion;
use super::{agreement_check, citations};
use crate::analysis::conclusions::{AuditCheck, Conclusions, JudgeAnswer, JudgeTrust, OutOfDate};
use crate::domain::manifest::LEXICAL;
use crate::output::report::agreement_findings::why_out_of_date;
use crate::output::report::figures;
use crate::output::report::phrases::{in_runs, named};
use crate::output::strings::Strings;

const MOST_JUDGES_NAMED: usize = 4;
const MOST_MODELS_NAMED: usize = 8;
const MOST_PROBES_NAMED: usize = 8;

pub fn conclusion(conclusions: &Conclusions, strings: &Strings) -> Conclusion {
    let all = &conclusions.judges;
    // An audit of a judge that graded nothing here must not answer for the leaderboards.
    let mut deciding: Vec<&JudgeTrust> = all.iter().collect();
    if !conclusions.best.is_empty() {
        deciding.retain(|trust| !trust.runs.is_empty());
    }
    let shorts: IndexSet<String> = deciding.iter().map(|trust| in_brief(trust, strings)).collect();

    let mut sentences = Vec::new();
    if deciding.is_empty() {
        sentences.push(strings.owned("judge_none"));
    }
    let differing = conclusions.unscored.official_differs;
    if differing > 0 {
        sentences.push(strings.fill("official_differs_on", &[("count", &figures::count(differing))]));
    }
    sentences.extend(each_in_full(all, strings));
    if all.iter().any(|trust| !trust.audits.is_empty()) {
        sentences.push(strings.owned("audit_caveat"));
    }

    let short = match shorts.len() {
        0 => strings.owned("trust_no_judge"),
        1 => shorts.into_iter().collect(),
        _ if conclusions.best.is_empty() => strings.owned("trust_mixed"),
        _ => strings.owned("trust_by_task"),
    };
    let is_beyond_doubt = |trust: &&JudgeTrust| trust.answer == JudgeAnswer::Yes && trust.flat_scores.is_empty();
    Conclusion {
        question: strings.owned("ask_judge"),
        short,
        sentences,
        is_a_caution: !deciding.iter().all(is_beyond_doubt),
    }
}

/// Leaderboards often share a judge. What holds for all of them is said once, and otherwise each is named.
fn each_in_full(all: &[JudgeTrust], strings: &Strings) -> Vec<String> {
    let each: Vec<Vec<String>> = all.iter().map(|trust| in_full(trust, strings)).collect();
    if each.iter().all(|sentences| *sentences == each[0]) {
        return each.into_iter().next().unwrap_or_default();
    }
    let mut paragraphs = Vec::new();
    for (trust, mut sentences) in all.iter().zip(each) {
        sentences.insert(0, strings.fill("as_a_sentence", &[("text", &in_brief(trust, strings))]));
        paragraphs.push(named(&title(trust, all, strings), &strings.sentences(sentences), strings));
    }
    paragraphs
}

fn title(trust: &JudgeTrust, all: &[JudgeTrust], strings: &Strings) -> String {
    match &trust.title {
        Some(task) if !trust.runs.is_empty() => {
            let has_a_namesake = all.iter().filter(|other| other.title == trust.title).count() > 1;
            if has_a_namesake { in_runs(task, &trust.runs, strings) } else { task.clone() }
        }
        _ => judges(trust, strings),
    }
}

fn judges(trust: &JudgeTrust, strings: &Strings) -> String {
    strings.list(trust.judges.iter().map(|judge| strings.judge(judge)), MOST_JUDGES_NAMED)
}

pub fn in_brief(trust: &JudgeTrust, strings: &Strings) -> String {
    if trust.audits.iter().any(AuditCheck::disqualifies) {
        return strings.owned("trust_failed_audit");
    }
    if trust.answer == JudgeAnswer::Partly && !trust.unrated_models.is_empty() {
        return strings.owned("trust_partly");
    }
    let counting = trust.agreements.iter().filter(|check| check.counts());
    let by_each: IndexSet<String> = counting.clone().map(|check| agreement_check::in_brief(check, strings)).collect();
    if by_each.len() == 1 {
        return by_each.into_iter().collect();
    }
    if trust.answer == JudgeAnswer::Unchecked && !trust.cited.is_empty() && !trust.is_flat_in_every_run() {
        return citations::in_brief(&trust.cited, strings);
    }
    let is_only_audited = trust.runs.is_empty() && !trust.audits.is_empty();
    let ranks = counting.into_iter().any(|check| check.ranks());
    strings.owned(match trust.answer {
        JudgeAnswer::Yes if ranks => "trust_single_answers",
        JudgeAnswer::Yes => "trust_only_single_answers",
        JudgeAnswer::Partly => "trust_partly",
        JudgeAnswer::No => "trust_neither",
        JudgeAnswer::TooFew => "trust_too_few_ratings",
        JudgeAnswer::Unchecked if trust.is_flat_in_every_run() => "trust_flat",
        JudgeAnswer::Unchecked if trust.out_of_date => "trust_out_of_date",
        JudgeAnswer::Unchecked if !is_only_audited => "trust_unchecked",
        JudgeAnswer::Unchecked if trust.audits.iter().any(|audit| audit.is_incomplete) => "trust_audit_incomplete",
        JudgeAnswer::Unchecked => "trust_not_disqualified",
    })
}

fn in_full(trust: &JudgeTrust, strings: &Strings) -> Vec<String> {
    let mut sentences = Vec::new();
    // What was counted in one run must not pass for the whole leaderboard's.
    let has_several_runs = trust.runs.len() > 1;
    for flat in &trust.flat_scores {
        let alike = figures::count(flat.scores.alike);
        let answers = figures::count(flat.scores.answers);
        let own =
            strings.fill("judge_flat", &[("judge", &flat.scores.judge), ("alike", &alike), ("answers", &answers)]);
        sentences.push(if has_several_runs { named(&flat.run, &own, strings) } else { own });
    }
    if trust.agreements.is_empty() && trust.cited.is_empty() && !trust.runs.is_empty() {
        sentences.push(strings.fill("judge_unchecked", &[("judge", &judges(trust, strings))]));
    }
    for check in &trust.agreements {
        let own = agreement_check::in_full(check, trust.rubric.as_ref(), strings);
        if trust.agreements.len() == 1 && !has_several_runs {
            sentences.extend(own);
        } else {
            sentences.push(named(&check.study, &strings.sentences(own), strings));
        }
    }
    sentences.extend(unrated_models_in_words(&trust.unrated_models, strings));
    sentences.extend(trust.cited.iter().map(|citation| citations::in_full(citation, trust.rubric.as_ref(), strings)));
    // An agreement of another protocol is not among them, since it is not of this judge.
    if trust.out_of_date && trust.agreements.iter().all(|check| check.out_of_date.is_none()) {
        sentences.push(why_out_of_date(OutOfDate::OtherProtocol, strings));
    }
    if !trust.runs.is_empty() && trust.judges.iter().any(|judge| judge == LEXICAL) {
        sentences.push(strings.owned("judge_lexical"));
    }
    for model in &trust.judged_by_themselves {
        sentences.push(strings.fill("judge_itself", &[("model", model)]));
    }
    sentences.extend(trust.audits.iter().map(|audit| audit_in_words(audit, strings)));
    sentences
}

pub fn unrated_models_in_words(models: &[String], strings: &Strings) -> Option<String> {
    if models.is_empty() {
        return None;
    }
    Some(strings.fill("judge_unrated_models", &[("models", &strings.list(models, MOST_MODELS_NAMED))]))
}

fn audit_in_words(audit: &AuditCheck, strings: &Strings) -> String {
    let mut sentences = vec![strings.fill(
        "audit_passed",
        &[
            ("judge", &strings.judge(&audit.judge)),
            ("count", &audit.passed.len()),
            ("total", &(audit.passed.len() + audit.failed.len() + audit.unclear.len())),
            ("rubric", &audit.rubric),
        ],
    )];
    for (probes, key) in [(&audit.failed, "audit_failed"), (&audit.unclear, "audit_unclear")] {
        if !probes.is_empty() {
            let names = strings.list(probes.iter().map(|probe| strings.term("probe", probe)), MOST_PROBES_NAMED);
            sentences.push(strings.fill(key, &[("probes", &names)]));
        }
    }
    strings.sentences(sentences)
}
