//! The parameters that hold a report's runs to a baseline, or to other gates than their own.

use utoipa::IntoParams;

use super::presentation_query::QueryPairs;
use crate::analysis::compare::CompareOptions;
use crate::commands::reporting::ReportSources;
use crate::server::error::ApiError;
use crate::server::field_faults::bad_parameter;
use crate::server::gate_fields::{GateFields, Share};

#[derive(Default, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct GateQuery {
    /// The model that every other is tested against: `MODEL@ID`, or `MODEL` in the first run that has it.
    baseline: Option<String>,
    /// Compares with the baseline although the judge, its rubric or the way of asking differ.
    #[param(value_type = Option<bool>)]
    mix_protocols: bool,
    /// `METRIC=VALUE`; repeat for several. A gate or a baseline that is given here replaces the runs' own gates.
    #[param(value_type = Option<Vec<String>>)]
    fail_under: Vec<String>,
    /// `METRIC=VALUE`; repeat for several.
    #[param(value_type = Option<Vec<String>>)]
    fail_over: Vec<String>,
    /// `METRIC=VALUE`; repeat for several.
    #[param(value_type = Option<Vec<String>>)]
    must_pass: Vec<String>,
    /// A share from 0 to 1. The default is what each run was given.
    max_unscored: Option<String>,
}

impl GateQuery {
    pub fn read(pairs: QueryPairs) -> Result<Self, ApiError> {
        let mut query = Self::default();
        for (name, value) in pairs {
            match name.as_str() {
                "baseline" => query.baseline = Some(value),
                "mix_protocols" => {
                    query.mix_protocols =
                        value.parse().map_err(|_| bad_parameter("mix_protocols", &["true", "false"]))?;
                }
                "fail_under" => query.fail_under.push(value),
                "fail_over" => query.fail_over.push(value),
                "must_pass" => query.must_pass.push(value),
                "max_unscored" => query.max_unscored = Some(value),
                _ => {}
            }
        }
        Ok(query)
    }

    pub fn apply_to(self, sources: &mut ReportSources) -> Result<(), ApiError> {
        let Self { baseline, mix_protocols, fail_under, fail_over, must_pass, max_unscored } = self;
        let fields = GateFields { fail_under, fail_over, must_pass, max_unscored: max_unscored.map(Share::Text) };
        sources.hold_to(fields.parse()?, CompareOptions { baseline, mix_protocols, ..CompareOptions::default() });
        Ok(())
    }
}
