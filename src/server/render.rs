//! Fills the server's pages in the reader's language.

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{Html, IntoResponse, Response};
use serde_json::{Value, json};

use super::{ApiError, guard};
use crate::domain::notice::{Language, Result};
use crate::output::strings::Strings;
use crate::output::templates::Templates;
use crate::settings::assets::Assets;

const LANGUAGE_COOKIE: &str = "clinjudge_lang";

pub struct Pages {
    templates: Templates,
    strings: [Strings; 2],
}

/// Who a page is for.
pub struct Reader {
    asked: Option<Language>,
    remembered: Option<Language>,
    of_the_browser: Language,
    path: String,
}

impl Reader {
    pub fn new(headers: &HeaderMap, uri: &Uri) -> Self {
        let language =
            |code: &str| [Language::English, Language::Chinese].into_iter().find(|it| code.starts_with(it.code()));
        Self {
            asked: uri
                .query()
                .and_then(|query| query.split('&').find_map(|pair| language(pair.strip_prefix("lang=")?))),
            remembered: guard::cookie(headers, LANGUAGE_COOKIE).and_then(language),
            of_the_browser: guard::text(headers, "accept-language").and_then(language).unwrap_or(Language::English),
            path: uri.path().to_owned(),
        }
    }

    /// A study's language goes before the browser's, which is often English on a hospital's computer.
    pub fn preferring(self, of_the_browser: Language) -> Self {
        Self { of_the_browser, ..self }
    }
}

impl<S: Sync> FromRequestParts<S> for Reader {
    type Rejection = std::convert::Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Self::Rejection> {
        Ok(Self::new(&parts.headers, &parts.uri))
    }
}

impl Pages {
    pub fn new(assets: &Assets) -> Result<Self> {
        let files = assets.report_files()?;
        Ok(Self {
            templates: Templates::new(&files, "pages/")?,
            strings: [Strings::load(Language::English, &files)?, Strings::load(Language::Chinese, &files)?],
        })
    }

    pub fn strings(&self, reader: &Reader) -> &Strings {
        &self.strings
            [usize::from(reader.asked.or(reader.remembered).unwrap_or(reader.of_the_browser) == Language::Chinese)]
    }

    /// A rater's pages get a script of their own, which knows nothing of the organiser's routes.
    pub fn show(&self, reader: &Reader, name: &str, mut values: Value) -> Result<Response, ApiError> {
        let is_for_a_rater = reader.path.starts_with("/rate/");
        (values["path"], values["is_for_a_rater"]) = (json!(reader.path), json!(is_for_a_rater));
        let script = if is_for_a_rater { "pages/rate.js" } else { "pages/organise.js" };
        let page = self.templates.render(
            &format!("pages/{name}.html"),
            self.strings(reader),
            values,
            &["pages/style.css"],
            &[script],
        )?;
        let remember = |it: Language| {
            [(header::SET_COOKIE, format!("{LANGUAGE_COOKIE}={}; Max-Age=31536000; Path=/; SameSite=Lax", it.code()))]
        };
        Ok((reader.asked.map(remember), Html(page)).into_response())
    }

    /// Without a login, that page is the form to log in.
    pub fn error(&self, reader: &Reader, refusal: &ApiError) -> Option<Response> {
        let (t, is_for_a_rater) = (self.strings(reader), reader.path.starts_with("/rate/"));
        let (name, message) = match refusal.status {
            StatusCode::UNAUTHORIZED if is_for_a_rater => ("error", t.get("link_is_dead")),
            StatusCode::UNAUTHORIZED => ("login", if refusal.field.is_some() { t.get("wrong_token") } else { "" }),
            StatusCode::NOT_FOUND => ("error", t.get("no_such_page")),
            _ => ("error", &*refusal.message),
        };
        Some((refusal.status, self.show(reader, name, json!({"message": message})).ok()?).into_response())
    }
}
