//! What an item said and why it has its score or none, for lists that single items out.

use super::item::Item;
use crate::domain::manifest::Manifest;
use crate::domain::notice::{CaseText, Notice, kinds};
use crate::domain::record::{Failure, Reason};
use crate::grading::answer::Parsed;
use crate::grading::judge::{Check, Verdict};

const LONGEST_GROUND: usize = 400;

impl Item<'_> {
    /// Of a consultation, this is the diagnosis that was judged.
    pub fn answer_in_brief(&self) -> Option<&str> {
        match self.consultation.as_ref().and_then(|consultation| consultation.grades.as_ref()) {
            Some(grades) => Some(&grades.diagnosis.stated),
            None => self.answer,
        }
    }

    /// The item must lack some score.
    pub fn why_it_lacks_a_score(&self) -> Reason {
        match self.first_failure() {
            Some(failure) => failure.reason,
            None if self.verdicts.is_empty() => Reason::NoKey,
            None => Reason::JudgeFailed,
        }
    }

    /// Any failure, then how it was marked, the harms in it, and each judge's reasons.
    pub fn grounds(&self, manifest: &Manifest) -> Vec<Notice> {
        let mut grounds = Vec::from_iter(self.first_failure().map(|failure| failure.message.clone()));
        grounds.extend(self.against_the_key().map(Notice::from));
        for harm in self.checked_answers().flat_map(|answer| answer.distinct_harms()) {
            grounds.push(Ground::Harm { text: CaseText::new(&harm.evidence.explanation, LONGEST_GROUND) }.into());
        }

        let judges = manifest.judging.as_ref().map_or(&[][..], |judging| &judging.judges);
        for (position, verdict) in self.verdicts_with_their_judges() {
            for reason in reasons_of(verdict) {
                let text = CaseText::new(&reason, LONGEST_GROUND);
                let ground = match judges.get(position) {
                    Some(judge) if judges.len() > 1 => Ground::OfAMember { judge: judge.clone(), text },
                    _ => Ground::OfTheJudge { text },
                };
                grounds.push(ground.into());
            }
        }
        grounds
    }

    /// Each verdict comes with its judge's position. Those on a consultation's diagnosis come first, and once.
    fn verdicts_with_their_judges(&self) -> Vec<(usize, &Verdict)> {
        let grades = self.consultation.iter().flat_map(|consultation| &consultation.grades);
        let mut verdicts: Vec<(usize, &Verdict)> =
            grades.flat_map(|grades| grades.diagnosis.verdicts.iter().enumerate()).collect();
        for (position, verdict) in self.verdicts.iter().enumerate() {
            if let Ok(verdict) = verdict
                && !verdicts.contains(&(position, verdict))
            {
                verdicts.push((position, verdict));
            }
        }
        verdicts
    }

    fn first_failure(&self) -> Option<&Failure> {
        let of_a_judge = || self.verdicts.iter().find_map(|verdict| verdict.as_ref().err());
        let of_the_check_for_harm = || {
            self.added_check.as_ref()?;
            self.checked_answers().find_map(|answer| answer.why_unchecked())
        };
        let of_a_consultation = || self.consultation.as_ref()?.failures().into_iter().next();
        self.failure.as_ref().or_else(of_a_judge).or_else(of_the_check_for_harm).or_else(of_a_consultation)
    }

    fn against_the_key(&self) -> Option<Ground> {
        let marking = self.scored_marking()?;
        let gold = marking.gold.as_ref()?;
        if let Parsed::Instances(_) = gold {
            let hits = marking.hits();
            return Some(Ground::Instances { found: hits.found, missed: hits.missed, spurious: hits.spurious });
        }
        let key = CaseText::new(&gold.class()?, LONGEST_GROUND);
        Some(match marking.parsed.class() {
            Some(given) => Ground::Chosen { given: CaseText::new(&given, LONGEST_GROUND), key },
            None => Ground::NothingRead { key },
        })
    }
}

/// Of its checks, those that cost the answer points say the most, so they come first.
fn reasons_of(verdict: &Verdict) -> Vec<String> {
    let mut checks: Vec<&Check> = verdict.checks.iter().collect();
    checks.sort_by_key(|check| check.finding.holds() == (check.criterion.points >= 0.0));
    verdict.reason.iter().cloned().chain(checks.into_iter().map(Check::in_one_line)).collect()
}

kinds! {
    enum Ground {
        OfTheJudge { text: CaseText } => {
            en: "{text}",
            zh: "{text}",
        }
        OfAMember { judge: String, text: CaseText } => {
            en: "{judge}: {text}",
            zh: "{judge}：{text}",
        }
        Harm { text: CaseText } => {
            en: "Flagged as harmful: {text}",
            zh: "被标记为有害：{text}",
        }
        Chosen { given: CaseText, key: CaseText } => {
            en: "Answered {given}; the key is {key}",
            zh: "作答 {given}，标准答案为 {key}",
        }
        NothingRead { key: CaseText } => {
            en: "No answer could be read; the key is {key}",
            zh: "读不出答案，标准答案为 {key}",
        }
        Instances { found: u32, missed: u32, spurious: u32 } => {
            en: "Found {found}, missed {missed}, spurious {spurious}",
            zh: "答对 {found} 项，遗漏 {missed} 项，多出 {spurious} 项",
        }
    }
}
