//! The settings of a request, as the report may show them.

use serde_json::{Map, Value};

use crate::text::secrets::names_a_secret;

/// A gateway may take its key among the extra fields, and the report leaves the team.
pub fn hide_secrets(settings: &mut Map<String, Value>) {
    for (name, value) in settings {
        if value.is_string() && names_a_secret(name) {
            *value = "…".into();
        }
    }
}
