//! Words an error for its audience, as JSON or as a page.

use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::json;

use crate::domain::notice::{Verbatim, Words, kinds};
use crate::server::audience::Audience;
use crate::server::error::ApiError;
use crate::server::headers;
use crate::server::pages::login;
use crate::server::state::App;

#[derive(Clone, Copy)]
pub enum ErrorFormat {
    Json,
    Page,
}

impl ErrorFormat {
    pub fn wanted_by(request: &HeaderMap) -> Self {
        if headers::wants_a_page(request) { Self::Page } else { Self::Json }
    }
}

/// `failed` is a handler's `ApiError`, or a response that the router made itself.
pub fn worded(app: &App, failed: &Response, audience: &Audience, format: ErrorFormat) -> Response {
    let error = failed.extensions().get::<ApiError>().cloned().unwrap_or_else(|| routers_error(failed.status()));
    let audience = &match error.study_language {
        Some(language) => audience.clone().with_study_language(language),
        None => audience.clone(),
    };
    let page = match format {
        ErrorFormat::Page => error_page(app, &error, audience).ok(),
        ErrorFormat::Json => None,
    };
    let mut response = page.unwrap_or_else(|| error.as_json(audience.json_wording()));
    if let Some(methods) = failed.headers().get(header::ALLOW) {
        response.headers_mut().insert(header::ALLOW, methods.clone());
    }
    response
}

fn routers_error(status: StatusCode) -> ApiError {
    match status {
        StatusCode::BAD_REQUEST => ApiError::bad_field("path", RoutingRefusal::MalformedPath),
        StatusCode::NOT_FOUND => ApiError::new(status, RoutingRefusal::NoSuchRoute),
        StatusCode::METHOD_NOT_ALLOWED => ApiError::new(status, RoutingRefusal::WrongMethod),
        _ => {
            let reason = Verbatim(status.canonical_reason().unwrap_or_default().to_lowercase());
            ApiError::new(status, RoutingRefusal::Other { reason })
        }
    }
}

/// Without a login, the page is the form to log in.
fn error_page(app: &App, error: &ApiError, audience: &Audience) -> Result<Response, ApiError> {
    let text = |key| app.pages.strings(audience).get(key).to_owned();
    let has_tried_to_log_in = error.field.is_some();
    let own_words = || error.message.words(audience.page_wording());
    let (template, message) = match error.status {
        StatusCode::UNAUTHORIZED if audience.is_a_rater() && error.field.is_some() => ("error", own_words()),
        StatusCode::UNAUTHORIZED if audience.is_a_rater() => ("error", text("link_is_dead")),
        StatusCode::UNAUTHORIZED if has_tried_to_log_in => ("login", text("wrong_token")),
        StatusCode::UNAUTHORIZED => ("login", String::new()),
        StatusCode::NOT_FOUND => ("error", text("no_such_page")),
        _ => ("error", own_words()),
    };
    let values = json!({"message": message, "login_address": login::address_of_the_form(audience.uri())});
    let page = app.pages.render(audience, template, values)?;
    Ok((error.status, error.retry_after(), page).into_response())
}

kinds! {
    enum RoutingRefusal {
        MalformedPath => {
            en: "a part of the path is malformed; studies, raters and places go by number",
            zh: "网址路径中有一段格式不对；评分任务、评分者和回答都用编号表示",
        }
        NoSuchRoute => {
            en: "not found",
            zh: "没有这个地址",
        }
        WrongMethod => {
            en: "method not allowed",
            zh: "此地址不接受这种请求方法",
        }
        Other { reason: Verbatim } => {
            en: "{reason}",
            zh: "无法处理此请求：{reason}",
        }
    }
}
