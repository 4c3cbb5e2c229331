//! Fills a page's template, with its style and script inside it and a policy that lets nothing else run or load.

use base64::Engine;
use indexmap::IndexMap;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tera::{Context, Tera};

use super::strings::Strings;
use crate::domain::notice::{Context as _, Result, anyhow};

const SHARED_STYLE: &str = "base.css";

pub struct Templates {
    tera: Tera,
    files: IndexMap<String, String>,
}

impl Templates {
    /// The templates of `reports/` whose names start with `folder`.
    pub fn new(files: &IndexMap<String, String>, folder: &str) -> Result<Self> {
        let mut tera = Tera::new();
        tera.add_raw_templates(files.iter().filter(|(name, _)| name.starts_with(folder) && name.ends_with(".html")))
            .map_err(|error| anyhow!("a template in reports/ is wrong: {error}"))?;
        Ok(Self { tera, files: files.clone() })
    }

    pub fn render(
        &self,
        name: &str,
        t: &Strings,
        mut values: Value,
        styles: &[&str],
        scripts: &[&str],
    ) -> Result<String> {
        let file =
            |name: &str| self.files.get(name).map(String::as_str).with_context(|| format!("reports/{name} is missing"));
        let script = scripts.iter().map(|name| file(name)).collect::<Result<String>>()?;
        values["t"] = json!(t.all());
        values["style"] =
            json!([SHARED_STYLE].iter().chain(styles).map(|name| file(name)).collect::<Result<String>>()?);
        values["script_hash"] = json!(base64::engine::general_purpose::STANDARD.encode(Sha256::digest(&script)));
        values["script"] = json!(script);
        let context = Context::from_serialize(&values);
        drop(values);
        context.and_then(|context| self.tera.render(name, &context)).map_err(|error| anyhow!("reports/{name}: {error}"))
    }
}

/// JSON that cannot end the script element that it stands in.
pub fn inert_json(value: &impl serde::Serialize) -> String {
    let json = crate::text::compact_json::to_bytes(value);
    simdutf8::basic::from_utf8(&json).expect("JSON is UTF-8").replace('<', "\\u003c")
}
