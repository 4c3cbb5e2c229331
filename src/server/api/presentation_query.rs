//! The parameters that put several runs into one report, and give it its title and names.

use indexmap::IndexSet;
use utoipa::IntoParams;

use crate::commands::presenting::PresentationRequest;
use crate::commands::reporting::ReportSources;
use crate::server::error::ApiError;
use crate::server::field_faults::bad_parameter;

/// An address's names and values. A name may stand in it several times, which no struct can be read from.
pub type QueryPairs = Vec<(String, String)>;

#[derive(Default, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct PresentationQuery {
    /// The id of a further run to take in; repeat for several. It cannot be used beside `study`.
    #[param(value_type = Option<Vec<String>>)]
    pub with: IndexSet<String>,
    /// The report's title.
    title: Option<String>,
    /// Draws the runs in order of time, in place of the overview.
    #[param(value_type = Option<bool>)]
    trend: bool,
    /// `MODEL=TEXT`: the name to show for a model; repeat for several.
    #[param(value_type = Option<Vec<String>>)]
    model_name: Vec<String>,
    /// `NAME=TEXT`: the name to show for a run's id, a task or a suite; repeat for several.
    #[param(value_type = Option<Vec<String>>)]
    evaluation_name: Vec<String>,
}

impl PresentationQuery {
    pub fn read(pairs: QueryPairs) -> Result<Self, ApiError> {
        let mut query = Self::default();
        for (name, value) in pairs {
            match name.as_str() {
                "with" => _ = query.with.insert(value),
                "title" => query.title = Some(value),
                "trend" => query.trend = value.parse().map_err(|_| bad_parameter("trend", &["true", "false"]))?,
                "model_name" => query.model_name.push(value),
                "evaluation_name" => query.evaluation_name.push(value),
                _ => {}
            }
        }
        Ok(query)
    }

    pub fn apply_to(self, sources: &mut ReportSources) -> Result<(), ApiError> {
        let request = PresentationRequest {
            title: self.title,
            trend: self.trend,
            model_names: self.model_name,
            evaluation_names: self.evaluation_name,
        };
        sources.present(&request).map_err(ApiError::bad_request)
    }
}
