//! What one audit shows about one judge.

use serde::Serialize;
use serde_json::Value;

use super::leaderboard::Leaderboard;
use crate::analysis::audit::{self, ProbeResult, ProbeVerdict};
use crate::domain::manifest::Manifest;

#[derive(Debug, Clone, Serialize)]
pub struct AuditCheck {
    /// The name of the audit's folder.
    pub audit: String,
    pub judge: String,
    pub rubric: String,
    /// These three name the probes that could be applied.
    pub passed: Vec<&'static str>,
    pub failed: Vec<&'static str>,
    pub unclear: Vec<&'static str>,
    /// Whether a probe is unclear and lacks verdicts.
    pub is_incomplete: bool,
    #[serde(skip)]
    setup: Option<JudgeSetup>,
}

/// An audit speaks for a run's judge only if all of these are the same.
#[derive(Debug, Clone, PartialEq)]
struct JudgeSetup {
    rubric: Value,
    prompt: String,
    /// The lexical judge has only its own name.
    served_model: String,
}

impl JudgeSetup {
    fn of(manifest: &Manifest, judge: &str) -> Option<Self> {
        let judging = manifest.judging.as_ref()?;
        let served_model = manifest.models.get(judge).map_or(judge, |model| &model.sampling.model).to_owned();
        Some(Self { rubric: judging.rubric.substance(), prompt: judging.prompt.clone(), served_model })
    }
}

impl AuditCheck {
    /// Gives one for each judge of the audit.
    pub(super) fn all_of(board: &Leaderboard) -> Vec<Self> {
        let Some(audit) = audit::of(board.entrants[0].run) else { return Vec::new() };
        audit.probes.chunk_by(|one, next| one.judge == next.judge).map(|probes| Self::new(board, probes)).collect()
    }

    fn new(board: &Leaderboard, probes: &[ProbeResult]) -> Self {
        let names_with = |verdict: ProbeVerdict| {
            let applied = probes.iter().filter(|probe| probe.was_applied());
            applied.filter(|probe| probe.outcome == verdict).map(|probe| probe.name).collect()
        };
        let judge = &probes[0].judge;
        Self {
            audit: board.entrants[0].run.name.to_owned(),
            judge: judge.clone(),
            rubric: board.rubric().map(|rubric| rubric.name.clone()).unwrap_or_default(),
            passed: names_with(ProbeVerdict::Pass),
            failed: names_with(ProbeVerdict::Fail),
            unclear: names_with(ProbeVerdict::Unclear),
            is_incomplete: probes.iter().any(|probe| probe.outcome == ProbeVerdict::Unclear && probe.unscored > 0),
            setup: JudgeSetup::of(board.manifest, judge),
        }
    }

    pub(super) fn speaks_for(&self, board: &Leaderboard) -> bool {
        board.judges().iter().any(|judge| JudgeSetup::of(board.manifest, judge) == self.setup)
    }

    pub fn disqualifies(&self) -> bool {
        !self.failed.is_empty()
    }
}
