//! How an application is asked, and where its replies hold what: the user's description, or the ready one of Dify.

use serde_json::{Map, Value, json};
use url::Url;

use super::body_template::{BodyTemplate, Placeholder};
use super::endpoint::{DIFY_ROUTE, Endpoint};
use crate::domain::application::{Api, Application};
use crate::domain::notice::{Context, Result, bail, ensure, kinds};
use crate::text::digest;

/// An opening placeholder, as it stands in the path of a parsed address.
const ESCAPED_BRACES: &str = "%7B%7B";

#[derive(Debug, Clone)]
pub struct Description {
    pub api: Api,
    pub url: Url,
    pub body: BodyTemplate,
    pub pointers: Pointers,
}

/// JSON Pointers into a reply.
#[derive(Debug, Clone)]
pub struct Pointers {
    pub answer: String,
    pub session: Option<String>,
    pub passages: Option<String>,
    pub usage: Option<String>,
}

impl Description {
    /// Returns `None` for an endpoint that is no application.
    pub fn of(endpoint: &Endpoint) -> Result<Option<Self>> {
        let description = match endpoint.api {
            Api::Openai => {
                ensure!(endpoint.body.is_none(), DescriptionRefusal::NeedsHttp { key: "body" });
                check_no_pointer_is_given(endpoint)?;
                return Ok(None);
            }
            Api::Dify => Self::of_dify(endpoint)?,
            Api::Http => Self::of_any_service(endpoint)?,
        };
        description.check_placeholders(endpoint)?;
        Ok(Some(description))
    }

    fn of_dify(endpoint: &Endpoint) -> Result<Self> {
        check_no_pointer_is_given(endpoint)?;
        let ready_fields = [
            ("inputs", json!({})),
            ("query", json!("{{ message }}")),
            ("conversation_id", json!("{{ session }}")),
            ("user", json!("clinjudge")),
            // Dify would otherwise pay for one more call, to give each conversation a title.
            ("auto_generate_name", json!(false)),
        ];
        let mut fields: Map<String, Value> =
            ready_fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        fields.extend(endpoint.body.clone().unwrap_or_default());

        let mut url = endpoint.url()?;
        url.set_path(&format!("{}{DIFY_ROUTE}", url.path().trim_end_matches('/')));
        let pointers = Pointers {
            answer: "/answer".to_owned(),
            session: Some("/conversation_id".to_owned()),
            passages: Some("/metadata/retriever_resources/*/content".to_owned()),
            usage: Some("/metadata/usage".to_owned()),
        };
        Ok(Self { api: Api::Dify, url, body: BodyTemplate::new(fields)?, pointers })
    }

    fn of_any_service(endpoint: &Endpoint) -> Result<Self> {
        for (key, pointer) in given_pointers(endpoint) {
            if !pointer.is_empty() && !pointer.starts_with('/') {
                bail!(DescriptionRefusal::NotAPointer { key, mended: format!("/{}", pointer.replace('.', "/")) });
            }
        }
        let fields = endpoint.body.clone().context(DescriptionRefusal::NoBody)?;
        let pointers = Pointers {
            answer: endpoint.answer.clone().context(DescriptionRefusal::NoAnswerPointer)?,
            session: endpoint.session.clone(),
            passages: endpoint.passages.clone(),
            usage: endpoint.usage.clone(),
        };
        Ok(Self { api: Api::Http, url: endpoint.url()?, body: BodyTemplate::new(fields)?, pointers })
    }

    fn check_placeholders(&self, endpoint: &Endpoint) -> Result<()> {
        let is_in_the_address = self.url.as_str().contains("{{") || self.url.path().contains(ESCAPED_BRACES);
        let is_in_a_header = endpoint.headers.values().any(|value| value.contains("{{"));
        ensure!(!is_in_the_address && !is_in_a_header, DescriptionRefusal::PlaceholderOutsideTheBody);
        ensure!(self.body.uses(Placeholder::Message) || self.takes_history(), DescriptionRefusal::QuestionNeverSent);
        ensure!(self.pointers.session.is_none() || self.keeps_sessions(), DescriptionRefusal::SessionNeverSent);
        Ok(())
    }

    /// Refuses what a model on this endpoint sets and cannot have.
    pub fn check_model(&self, extra: &Map<String, Value>, streams: bool) -> Result<()> {
        ensure!(!streams || self.api == Api::Dify, DescriptionRefusal::CannotStream);
        if let Some(field) = extra.keys().find(|field| self.body.has_a_placeholder_in(field)) {
            bail!(DescriptionRefusal::ExtraHidesAPlaceholder { field: field.clone() });
        }
        Ok(())
    }

    pub fn takes_history(&self) -> bool {
        self.body.uses(Placeholder::Messages)
    }

    pub fn keeps_sessions(&self) -> bool {
        self.body.uses(Placeholder::Session)
    }

    /// Its hash is part of cache keys.
    pub fn as_remembered(&self) -> Application {
        let Pointers { answer, session, passages, usage } = &self.pointers;
        Application {
            description: digest::short(digest::of_json(&(self.body.sorted(), answer, session, passages, usage))),
            api: self.api,
            takes_history: self.takes_history(),
            keeps_sessions: self.keeps_sessions(),
            promises_passages: self.api == Api::Http && passages.is_some(),
        }
    }
}

/// Each comes with its key in the config.
fn given_pointers(endpoint: &Endpoint) -> impl Iterator<Item = (&'static str, &str)> {
    let pointers = [
        ("answer", &endpoint.answer),
        ("session", &endpoint.session),
        ("passages", &endpoint.passages),
        ("usage", &endpoint.usage),
    ];
    pointers.into_iter().filter_map(|(key, pointer)| Some((key, pointer.as_deref()?)))
}

fn check_no_pointer_is_given(endpoint: &Endpoint) -> Result<()> {
    if let Some((key, _)) = given_pointers(endpoint).next() {
        bail!(DescriptionRefusal::NeedsHttp { key });
    }
    Ok(())
}

kinds! {
    enum DescriptionRefusal {
        NeedsHttp { key: &'static str } => {
            en: "`{key}` describes a service with api = \"http\"; set that, or leave `{key}` out",
            zh: "`{key}` 用于描述 api = \"http\" 的服务；请这样设置，或去掉 `{key}`",
        }
        NoBody => {
            en: "api = \"http\" needs the request's JSON, as in body = {{ question = \"{{{{ message }}}}\" }}",
            zh: "api = \"http\" 需要写明请求的 JSON，例如 body = {{ question = \"{{{{ message }}}}\" }}",
        }
        NoAnswerPointer => {
            en: "api = \"http\" needs the answer's place in the reply, as in answer = \"/data/reply\". If you do not \
                 know it, write answer = \"/\", and `clinjudge doctor` shows the reply's shape",
            zh: "api = \"http\" 需要写明回答在返回内容中的位置，例如 answer = \"/data/reply\"。\
                 如果不清楚，可先写 answer = \"/\"，再用 `clinjudge doctor` 查看返回内容的结构",
        }
        NotAPointer { key: &'static str, mended: String } => {
            en: "`{key}` must be a JSON Pointer, with a slash before each part; did you mean \"{mended}\"?",
            zh: "`{key}` 必须是 JSON Pointer，每一级前面都有斜杠；是否想写 \"{mended}\"？",
        }
        PlaceholderOutsideTheBody => {
            en: "placeholders are filled in only in `body`, not in base_url or headers",
            zh: "占位符只在 `body` 中有效，不能用于 base_url 或 headers",
        }
        QuestionNeverSent => {
            en: "`body` never holds the question; put \"{{{{ message }}}}\" or \"{{{{ messages }}}}\" where it belongs",
            zh: "`body` 中没有放问题的位置；请在合适的字段写上 \"{{{{ message }}}}\" 或 \"{{{{ messages }}}}\"",
        }
        SessionNeverSent => {
            en: "the session is read from replies and never sent back; put \"{{{{ session }}}}\" where it belongs in \
                 `body`",
            zh: "会话编号会从返回内容中读出，却从不回传；请在 `body` 的合适字段写上 \"{{{{ session }}}}\"",
        }
        CannotStream => {
            en: "a service with api = \"http\" must reply with one JSON document; leave out `stream = true`",
            zh: "api = \"http\" 的服务必须一次返回完整的 JSON；请去掉 `stream = true`",
        }
        ExtraHidesAPlaceholder { field: String } => {
            en: "`{field}` cannot go in `extra`, because the endpoint's `body` fills it in",
            zh: "`{field}` 由端点的 `body` 填写，不能写在 `extra` 中",
        }
    }
}
