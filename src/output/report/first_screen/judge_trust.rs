//! Whether the judge can be trusted, by the agreement studies and the audits.

use indexmap::IndexSet;

use super::conclusion::Conclusion;
use crate::analysis::agreement::TrustLevel;
use crate::domain::manifest::LEXICAL;
use crate::output::report::agreement_findings::{self, JudgeFinding, JudgeStanding};
use crate::output::report::audit::AuditFindings;
use crate::output::report::figures;
use crate::output::report::leaderboard::Leaderboard;
use crate::output::report::subject::Subject;
use crate::output::strings::Strings;

const MOST_JUDGES_NAMED: usize = 4;

pub fn conclusion(
    subject: &Subject,
    boards: &[Leaderboard],
    audits: &[AuditFindings],
    strings: &Strings,
) -> Conclusion {
    let mut standings = Vec::new();
    // Leaderboards often share a judge, and a set says each thing once.
    let mut sentences = IndexSet::new();

    for board in boards.iter().filter(|board| board.rubric().is_some()) {
        let finding = of_leaderboard(board, audits, strings);
        standings.push(finding.standing);
        sentences.extend(finding.sentences);
    }
    for model in subject.runs.iter().flat_map(|run| run.plan.manifest.judged_by_themselves()) {
        sentences.insert(strings.fill("judge_itself", &[("model", model)]));
    }

    if boards.is_empty() {
        for study in subject.studies {
            for finding in study.judges().filter_map(|judge| agreement_findings::of_judge(study, judge, None, strings))
            {
                standings.push(finding.standing);
                sentences.insert(strings.sentences(finding.sentences));
            }
        }
        for audit in audits {
            standings.extend(audit.board.judges().iter().map(|judge| audit.standing(judge)));
        }
    } else if standings.is_empty() {
        standings.push(JudgeStanding::NoJudge);
        sentences.extend(without_a_judge(subject, strings));
    }

    for audit in audits {
        sentences.extend(audit.in_words(strings));
    }
    if !audits.is_empty() {
        sentences.insert(strings.owned("audit_caveat"));
    }

    standings.dedup();
    let standing = if standings.len() == 1 { standings[0] } else { JudgeStanding::Mixed };
    Conclusion {
        question: strings.owned("ask_judge"),
        short: strings.owned(standing.key()),
        sentences: sentences.into_iter().collect(),
        is_a_caution: !matches!(standing, JudgeStanding::NoJudge | JudgeStanding::Checked(TrustLevel::SingleAnswers)),
    }
}

fn of_leaderboard(board: &Leaderboard, audits: &[AuditFindings], strings: &Strings) -> JudgeFinding {
    let jury = board.jury_name();
    let mut studies = board.studies.iter().rev();
    let checked = studies.find_map(|study| agreement_findings::of_judge(study, &jury, board.rubric(), strings));
    let mut finding = checked.unwrap_or_else(|| {
        let judges = strings.list(board.judges().iter().map(|judge| strings.judge(judge)), MOST_JUDGES_NAMED);
        let sentences = vec![strings.fill("judge_unchecked", &[("judge", &judges)])];
        JudgeFinding { standing: JudgeStanding::Unchecked, sentences }
    });
    if audits.iter().any(|audit| audit.disqualifies_a_judge_of(board)) {
        finding.standing = JudgeStanding::FailedAudit;
    }
    if board.judges().iter().any(|judge| judge == LEXICAL) {
        finding.sentences.push(strings.owned("judge_lexical"));
    }
    finding
}

fn without_a_judge(subject: &Subject, strings: &Strings) -> Vec<String> {
    let mut sentences = vec![strings.owned("judge_none")];
    let official_results = subject.model_results().filter_map(|result| result.official.as_ref());
    let differing: usize = official_results.map(|official| official.differing).sum();
    if differing > 0 {
        sentences.push(strings.fill("official_differs_on", &[("count", &figures::count(differing))]));
    }
    sentences
}
