//! Fills a page's template, with its style and script inside it and a policy that lets nothing else run or load.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use indexmap::IndexMap;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tera::Tera;

use super::strings::Strings;
use crate::domain::notice::{Context, Refusal, Result, Verbatim, kinds};
use crate::text::characters::in_stored_order;

/// No user's text can have this in a page, where its bracket is escaped.
pub const PLACE_OF_DATA: &str = "<the data>";

const SHARED_STYLES: [&str; 2] = ["base.css", "answers.css"];

pub struct Templates {
    tera: Tera,
    files: IndexMap<String, String>,
}

impl Templates {
    /// Takes the templates of `reports/` whose names start with `folder`.
    pub fn new(files: &IndexMap<String, String>, folder: &str) -> Result<Self> {
        let templates = files.iter().filter(|(name, _)| name.starts_with(folder) && name.ends_with(".html"));
        let mut tera = Tera::new();
        tera.add_raw_templates(templates)
            .map_err(|error| Refusal::new(TemplateRefusal::WrongTemplate { error: Verbatim(error.to_string()) }))?;
        Ok(Self { tera, files: files.clone() })
    }

    pub fn render(
        &self,
        name: &str,
        strings: &Strings,
        mut values: Value,
        styles: &[&str],
        scripts: &[&str],
    ) -> Result<String> {
        // The hash must be that of the script as the page has it.
        let script = in_stored_order(self.joined_files(scripts)?).into_owned();
        let style = self.joined_files(&SHARED_STYLES)? + &self.joined_files(styles)?;
        values["t"] = json!(strings.all());
        values["style"] = json!(style);
        values["script_hash"] = json!(BASE64.encode(Sha256::digest(&script)));
        values["script"] = json!(script);

        let context = tera::Context::from_serialize(&values);
        let page = context.and_then(|context| self.tera.render(name, &context)).map_err(|error| {
            Refusal::new(TemplateRefusal::CannotFill { name: name.to_owned(), error: Verbatim(error.to_string()) })
        })?;
        // Every text of every page passes here or through `with_data`.
        Ok(in_stored_order(page).into_owned())
    }

    fn joined_files(&self, names: &[&str]) -> Result<String> {
        let mut joined = String::new();
        for &name in names {
            let text = self.files.get(name).with_context(|| TemplateRefusal::MissingFile { name: name.to_owned() })?;
            joined.push_str(text);
        }
        Ok(joined)
    }
}

/// Puts JSON where a page has [`PLACE_OF_DATA`], in a form that cannot end the script element around it. The data can
/// be most of a large page, and a template would copy it several times.
pub fn with_data(page: &str, json: &str) -> String {
    const LESS_THAN: &str = "\\u003c";
    let Some((before, after)) = page.split_once(PLACE_OF_DATA) else { return page.to_owned() };
    let json = in_stored_order(json);
    let mut whole = String::with_capacity(page.len() + json.len() + LESS_THAN.len() * json.matches('<').count());
    whole.push_str(before);
    for (position, between) in json.split('<').enumerate() {
        if position > 0 {
            whole.push_str(LESS_THAN);
        }
        whole.push_str(between);
    }
    whole.push_str(after);
    whole
}

kinds! {
    enum TemplateRefusal {
        WrongTemplate { error: Verbatim } => {
            en: "a template in reports/ is wrong: {error}",
            zh: "reports/ 中有模板写错了：{error}",
        }
        MissingFile { name: String } => {
            en: "reports/{name} is missing",
            zh: "缺少 reports/{name}",
        }
        CannotFill { name: String, error: Verbatim } => {
            en: "reports/{name}: {error}",
            zh: "无法填写模板 reports/{name}：{error}",
        }
    }
}
