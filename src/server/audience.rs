//! Who reads a response: in which language, and whether on a page or in a program.

use std::convert::Infallible;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{HeaderMap, Uri, header};
use cookie::time::Duration;
use cookie::{Cookie, SameSite};

use super::headers;
use crate::domain::notice::{FrontEnd, Language, Wording};
use crate::rating::study::LINK_PREFIX;

const LANGUAGE_COOKIE: &str = "clinjudge_lang";
const LANGUAGE_IS_KEPT_FOR: Duration = Duration::days(365);
/// The pages' script sends this with the value `page` when it calls the API.
const FRONT_END_HEADER: &str = "clinjudge-front-end";

#[derive(Clone)]
pub struct Audience {
    /// The language in the query's `lang`.
    asked: Option<Language>,
    /// The language that an earlier page was asked for in.
    remembered: Option<Language>,
    /// The browser's language, or the study's.
    fallback: Language,
    front_end: FrontEnd,
    uri: Uri,
}

impl Audience {
    pub fn new(request_headers: &HeaderMap, uri: &Uri) -> Self {
        let pairs = uri.query().unwrap_or_default().split('&');
        let asked = pairs.filter_map(|pair| pair.strip_prefix("lang=")).find_map(language_of_tag);
        let language_cookie = headers::cookie(request_headers, LANGUAGE_COOKIE);
        let of_the_browser = headers::text(request_headers, header::ACCEPT_LANGUAGE).and_then(language_of_tag);
        let is_a_pages_script = headers::text(request_headers, FRONT_END_HEADER) == Some("page");
        Self {
            asked,
            remembered: language_cookie.and_then(|cookie| language_of_tag(cookie.value())),
            fallback: of_the_browser.unwrap_or(Language::English),
            front_end: if is_a_pages_script { FrontEnd::Page } else { FrontEnd::Api },
            uri: uri.clone(),
        }
    }

    /// A study's language goes before the browser's, which is often English on a hospital's computer.
    pub fn with_study_language(self, language: Language) -> Self {
        Self { fallback: language, ..self }
    }

    pub fn language(&self) -> Language {
        self.asked.or(self.remembered).unwrap_or(self.fallback)
    }

    /// JSON names settings by their fields, unless a page's script is going to show it.
    pub fn json_wording(&self) -> Wording {
        Wording::new(self.language(), self.front_end)
    }

    pub fn page_wording(&self) -> Wording {
        Wording::new(self.language(), FrontEnd::Page)
    }

    pub fn path(&self) -> &str {
        self.uri.path()
    }

    pub fn uri(&self) -> &Uri {
        &self.uri
    }

    pub fn is_a_rater(&self) -> bool {
        self.path().starts_with(LINK_PREFIX)
    }

    /// The cookie that keeps the language that was asked for, if one was.
    pub fn language_cookie(&self) -> Option<Cookie<'static>> {
        // A script asks for the language that its page is in, which may not be the one that was chosen last.
        if self.front_end == FrontEnd::Page {
            return None;
        }
        let cookie = Cookie::build((LANGUAGE_COOKIE, self.asked?.code()));
        Some(cookie.max_age(LANGUAGE_IS_KEPT_FOR).path("/").same_site(SameSite::Lax).build())
    }
}

impl<S: Sync> FromRequestParts<S> for Audience {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(Self::new(&parts.headers, &parts.uri))
    }
}

/// Reads `zh` as well as `zh-CN,zh;q=0.9`.
fn language_of_tag(tag: &str) -> Option<Language> {
    [Language::English, Language::Chinese].into_iter().find(|language| tag.starts_with(language.code()))
}
