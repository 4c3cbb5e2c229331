//! Fills the server's pages in the audience's language.

use axum::response::{Html, IntoResponse, Response};
use serde_json::{Value, json};

use crate::domain::notice::{Language, Result};
use crate::output::strings::Strings;
use crate::output::templates::Templates;
use crate::server::audience::Audience;
use crate::server::error::ApiError;
use crate::server::headers;
use crate::settings::assets::Assets;

const STYLES: &[&str] = &["pages/style.css", "pages/organise.css", "pages/rate.css"];
const RATER_SCRIPTS: &[&str] = &["pages/rate-saving.js", "pages/rate.js"];
const ORGANISER_SCRIPTS: &[&str] = &["pages/organise.js", "pages/live.js"];

pub struct PageTemplates {
    templates: Templates,
    english: Strings,
    chinese: Strings,
}

impl PageTemplates {
    pub fn new(assets: &Assets) -> Result<Self> {
        let files = assets.report_files()?;
        Ok(Self {
            templates: Templates::new(&files, "pages/")?,
            english: Strings::load(Language::English, &files)?,
            chinese: Strings::load(Language::Chinese, &files)?,
        })
    }

    pub fn strings(&self, audience: &Audience) -> &Strings {
        match audience.language() {
            Language::English => &self.english,
            Language::Chinese => &self.chinese,
        }
    }

    /// `name` is that of a template in `reports/pages/`, without its extension.
    pub fn render(&self, audience: &Audience, name: &str, mut values: Value) -> Result<Response, ApiError> {
        values["path"] = json!(audience.path());
        values["is_for_a_rater"] = json!(audience.is_a_rater());
        // A rater's pages get scripts of their own, which know nothing of the organiser's routes.
        let scripts = if audience.is_a_rater() { RATER_SCRIPTS } else { ORGANISER_SCRIPTS };
        let template = format!("pages/{name}.html");
        let page = self.templates.render(&template, self.strings(audience), values, STYLES, scripts)?;
        let remember_language = audience.language_cookie().as_ref().map(headers::set_cookie);
        Ok((remember_language, Html(page)).into_response())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::notice::{FrontEnd, Setting, Wording, Words};

    /// The key of the text that labels the control of this name, in one of the templates.
    fn label_key<'a>(template: &'a str, control: &str) -> Option<&'a str> {
        let (before_control, _) = template.split_once(&format!(" name=\"{control}\""))?;
        let label_starts = ["<label>{{ t.", "<legend>{{ t."];
        let key_start =
            label_starts.iter().filter_map(|start| Some(before_control.rfind(start)? + start.len())).max()?;
        before_control[key_start..].split(' ').next()
    }

    #[test]
    fn a_refusal_calls_each_setting_of_a_study_what_its_form_calls_it() {
        let files = Assets::new(None).report_files().unwrap();
        let forms = [&files["pages/run.html"]];
        for language in [Language::English, Language::Chinese] {
            let strings = Strings::load(language, &files).unwrap();
            for setting in Setting::ON_THE_STUDY_FORM {
                let field = setting.field().unwrap();
                let key = forms.iter().find_map(|form| label_key(form, field)).expect(field);
                assert_eq!(setting.words(Wording::new(language, FrontEnd::Page)), format!("“{}”", strings.get(key)));
            }
        }
    }
}
