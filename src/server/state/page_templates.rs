//! Fills the server's pages in the audience's language.

use axum::response::{Html, IntoResponse, Response};
use serde_json::{Value, json};

use super::own_pages;
use crate::domain::notice::{Language, Result};
use crate::output::strings::Strings;
use crate::output::templates::Templates;
use crate::server::audience::Audience;
use crate::server::error::ApiError;
use crate::server::headers;
use crate::settings::assets::Assets;

const STYLES: &[&str] = &["pages/style.css", "pages/organise.css", "pages/study.css", "pages/rate.css"];
const RATER_SCRIPTS: &[&str] = &["pages/rate-saving.js", "pages/rate.js"];
const ORGANISER_SCRIPTS: &[&str] = &["pages/organise.js", "pages/live.js", "pages/study.js"];

pub struct PageTemplates {
    templates: Templates,
    english: Strings,
    chinese: Strings,
}

impl PageTemplates {
    pub fn new(assets: &Assets) -> Result<Self> {
        let files = own_pages::files_to_use(assets)?;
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

    #[test]
    fn a_refusal_calls_each_setting_of_a_study_what_its_form_calls_it() {
        let files = Assets::new(None).report_files().unwrap();
        let forms = [files["pages/study-form.html"].as_str(), &files["pages/study.html"]].concat();
        for (setting, key) in [
            (Setting::RaterCount, "rater_count"),
            (Setting::Minutes, "rater_minutes"),
            (Setting::ReadingSpeed, "reading_speed"),
            (Setting::Raters, "rater_names"),
            (Setting::StudySize, "sample_size"),
            (Setting::Overlap, "overlap"),
            (Setting::SourceRun, "source_run"),
            (Setting::Overwrite, "overwrite"),
            (Setting::BlindNames, "blind_names"),
        ] {
            let (label, control) = (format!("{{{{ t.{key} }}}}"), format!("name=\"{}\"", setting.field().unwrap()));
            assert!(forms.lines().any(|line| line.contains(&label) && line.contains(&control)), "{key}");
            for language in [Language::English, Language::Chinese] {
                let strings = Strings::load(language, &files).unwrap();
                assert_eq!(setting.words(Wording::new(language, FrontEnd::Page)), format!("“{}”", strings.get(key)));
            }
        }
    }
}
