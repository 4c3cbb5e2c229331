//! The plan by which another judge grades some answers of a finished run.

use indexmap::IndexMap;

use super::prepare::{add_markers_of_thinking, called_models};
use super::{applications, checks, judging, validate};
use crate::client::event::Listener;
use crate::domain::asking::Asking;
use crate::domain::case::{Case, Transcript};
use crate::domain::gates::{Gates, MustPassCases};
use crate::domain::manifest::{Judging, Manifest};
use crate::domain::model::Model;
use crate::domain::notice::Result;
use crate::domain::plan::Plan;
use crate::domain::privacy::Privacy;
use crate::domain::run_kind::RunKind;
use crate::run::request::Request;
use crate::settings::config::Config;
use crate::store::json_lines::hash_of_lines;

/// Answers of a run that are to be graded again, and the judges that may be asked to.
pub struct Regrading {
    /// Its manifest has all those judges.
    plan: Plan,
}

impl Regrading {
    /// `request` names the judges. `own` is the run's own judging.
    pub fn new(
        run: &Manifest,
        own: &Judging,
        (cases, transcripts): (Vec<Case>, Vec<Transcript>),
        request: &Request,
        config: &Config,
        listener: &Listener,
    ) -> Result<Self> {
        let mut request = request.clone();
        request.judging.options = own.options;
        validate::choices(&request, listener)?;
        judging::check_the_rubric_suits(&request, &own.rubric)?;

        let mut manifest = Manifest {
            tool_version: env!("CARGO_PKG_VERSION").to_owned(),
            kind: RunKind::Supplied,
            repeats: 1,
            asking: Asking { explain: run.asking.explain, ..Asking::default() },
            missing_tasks: Vec::new(),
            judging: Some(Judging { judges: request.judging.judges.clone(), tuning: None, ..own.clone() }),
            safety: None,
            extraction: None,
            models: called_models(&request, config)?,
            currency: config.currency.clone(),
            privacy: Privacy {
                masking: run.privacy.masking.clone(),
                found: run.privacy.found.clone(),
                ..Privacy::default()
            },
            cases_hash: hash_of_lines(&cases),
            answers_hash: hash_of_lines(&transcripts),
            examples_hash: hash_of_lines::<Case>(&[]),
            gates: Gates::default(),
            must_pass_cases: MustPassCases::default(),
            slices_hash: None,
            passages_hash: None,
            example: false,
            starts: Vec::new(),
            ..run.clone()
        };
        for planned in &mut manifest.tasks {
            planned.slices.clear();
        }
        add_markers_of_thinking(&mut manifest, config);
        applications::check_roles(&manifest, &request)?;
        if request.calling.budget.is_some() {
            checks::check_costs_are_bounded(&manifest)?;
        }

        let mut plan = Plan { manifest, cases, transcripts, examples: Vec::new() };
        if plan.transcripts.iter().any(Transcript::has_passages) {
            plan.manifest.passages_hash = Some(hash_of_lines(&plan.supplied_passages()));
        }
        applications::check_plan(&plan, &request, listener)?;
        Ok(Self { plan })
    }

    pub fn manifest(&self) -> &Manifest {
        &self.plan.manifest
    }

    pub fn plan_for(&self, judging: Judging) -> Plan {
        let mut models: IndexMap<String, Model> = self.plan.manifest.models.clone();
        models.retain(|name, _| judging.judges.contains(name));
        Plan {
            manifest: Manifest { judging: Some(judging), models, ..self.plan.manifest.clone() },
            cases: self.plan.cases.clone(),
            transcripts: self.plan.transcripts.clone(),
            examples: Vec::new(),
        }
    }
}
