//! A `[models.NAME]` table of the config: what is sent with each request, and what it costs.

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::domain::application::Application;
use crate::domain::model::{Price, ReplyFormat, Sampling};
use crate::domain::notice::{Result, ensure, kinds};
use crate::text::thinking::OwnMarkers;

/// Limits, budgets and the reading of replies all rely on knowing these keys of a request.
const MANAGED_KEYS: [&str; 7] =
    ["model", "messages", "stream", "n", "max_tokens", "max_completion_tokens", "response_format"];

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ModelEntry {
    pub endpoint: String,
    model: Option<String>,
    pub revision: Option<String>,
    #[serde(alias = "system_prompt")]
    system: Option<String>,
    temperature: Option<f64>,
    top_p: Option<f64>,
    max_tokens: Option<u32>,
    max_completion_tokens: Option<u32>,
    #[serde(default)]
    send_seed: bool,
    response_format: Option<ReplyFormat>,
    #[serde(default, alias = "extra_body")]
    pub extra: Map<String, Value>,
    pub stream: Option<bool>,
    thinking: Option<Vec<String>>,
    price_input: Option<f64>,
    price_output: Option<f64>,
}

impl ModelEntry {
    /// `name` is the table's own, which is sent unless `model` gives another.
    pub fn sampling(&self, name: &str, application: Option<Application>) -> Sampling {
        Sampling {
            model: self.model.as_deref().unwrap_or(name).to_owned(),
            revision: self.revision.as_deref().map(|text| text.trim().to_owned()),
            system: self.system.clone().filter(|text| !text.trim().is_empty()),
            temperature: self.temperature,
            top_p: self.top_p,
            max_tokens: self.max_tokens,
            max_completion_tokens: self.max_completion_tokens,
            send_seed: self.send_seed,
            response_format: self.response_format,
            extra: sorted(self.extra.clone()),
            application,
        }
    }

    pub fn thinking(&self) -> Option<OwnMarkers> {
        let [opening, closing] = self.thinking.as_deref()? else { return None };
        Some(OwnMarkers::new(opening, closing))
    }

    /// Whether this is the name that is sent to the server, and that its logs would have.
    pub fn is_served_as(&self, name: &str) -> bool {
        self.model.as_deref() == Some(name)
    }

    pub fn price(&self) -> Option<Price> {
        Some(Price { input: self.price_input?, output: self.price_output? })
    }

    pub fn check(&self) -> Result<()> {
        let has_a_blank_revision = self.revision.as_ref().is_some_and(|text| text.trim().is_empty());
        ensure!(!has_a_blank_revision, ModelEntryRefusal::BlankRevision);
        let has_two_lengths = self.max_tokens.is_some() && self.max_completion_tokens.is_some();
        ensure!(!has_two_lengths, ModelEntryRefusal::TwoLengths);
        ensure!(self.max_tokens.or(self.max_completion_tokens) != Some(0), ModelEntryRefusal::LengthOfZero);
        ensure!(self.price_input.is_some() == self.price_output.is_some(), ModelEntryRefusal::OnlyOnePrice);
        let numbers = [
            ("temperature", self.temperature),
            ("top_p", self.top_p),
            ("price_input", self.price_input),
            ("price_output", self.price_output),
        ];
        for (key, number) in numbers {
            let is_valid = number.is_none_or(|number| number.is_finite() && number >= 0.0);
            ensure!(is_valid, ModelEntryRefusal::BelowZero { key });
        }
        if self.thinking.is_some() {
            ensure!(self.thinking().is_some_and(|markers| markers.are_usable()), ModelEntryRefusal::UnusableMarkers);
        }
        for key in MANAGED_KEYS {
            ensure!(!self.extra.contains_key(key), ModelEntryRefusal::ManagedKeyInExtra { key });
        }
        Ok(())
    }
}

/// The order of keys in the config must not change a request's cache key.
fn sorted(mut extra: Map<String, Value>) -> Map<String, Value> {
    extra.sort_keys();
    for value in extra.values_mut() {
        value.sort_all_objects();
    }
    extra
}

kinds! {
    enum ModelEntryRefusal {
        BlankRevision => {
            en: "revision is blank; name the weights, as in revision = \"2026-06\", or leave it out",
            zh: "revision 为空；请写明权重的版本，如 revision = \"2026-06\"，或去掉此项",
        }
        TwoLengths => {
            en: "set max_tokens or max_completion_tokens, not both",
            zh: "max_tokens 和 max_completion_tokens 只能设置其中一个",
        }
        LengthOfZero => {
            en: "a reply needs at least 1 token; raise max_tokens",
            zh: "回复至少需要 1 个 token；请调高 max_tokens",
        }
        OnlyOnePrice => {
            en: "set both price_input and price_output, per million tokens",
            zh: "请同时设置 price_input 和 price_output，按每百万 token 计",
        }
        BelowZero { key: &'static str } => {
            en: "{key} must be 0 or more",
            zh: "{key} 必须大于或等于 0",
        }
        UnusableMarkers => {
            en: "`thinking` needs two different markers, the opening and the closing one; write it as \
                 thinking = [\"<plan>\", \"</plan>\"]",
            zh: "`thinking` 需要两个不同的标记，即开始标记和结束标记；请写成 thinking = [\"<plan>\", \"</plan>\"]",
        }
        ManagedKeyInExtra { key: &'static str } => {
            en: "`{key}` cannot go in `extra`, because clinjudge sets it; use the model's own keys",
            zh: "`{key}` 由 clinjudge 设置，不能写在 `extra` 中；请使用模型自身的配置项",
        }
    }
}
