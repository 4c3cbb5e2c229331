//! Why a request was not served: a status, a message that is not yet worded, and the field at fault.

use axum::http::{HeaderName, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use serde::Serialize;
use utoipa::ToSchema;

use crate::domain::notice::{Language, Notice, Refusal, Setting, SystemError, Wording, Words, kinds};
use crate::store::memory_need::MemoryRefusal;

const RETRY_AFTER_SECONDS: &str = "5";

#[derive(Debug, Clone)]
pub struct ApiError {
    pub status: StatusCode,
    pub message: Notice,
    pub field: Option<String>,
    /// On a rater's page, this is the study's language.
    pub study_language: Option<Language>,
}

#[derive(Serialize, ToSchema)]
pub struct ErrorBody {
    error: ErrorDetail,
}

#[derive(Serialize, ToSchema)]
struct ErrorDetail {
    /// The status in words, such as `bad_request`.
    code: String,
    message: String,
    /// The part of the request that is at fault, such as `messages[2].role`.
    field: Option<String>,
}

impl ApiError {
    pub fn new(status: StatusCode, message: impl Into<Notice>) -> Self {
        Self { status, message: message.into(), field: None, study_language: None }
    }

    pub fn bad_request(message: impl Into<Notice>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    pub fn bad_field(field: impl Into<String>, message: impl Into<Notice>) -> Self {
        Self::bad_request(message).in_field(field)
    }

    /// The field is that of the setting which the refusal blames. If that has none, it is the field of `otherwise`.
    pub fn bad_setting(refusal: Refusal, otherwise: Setting) -> Self {
        let field = refusal.setting().and_then(Setting::field).or(otherwise.field());
        Self { field: field.map(str::to_owned), ..Self::bad_request(refusal) }
    }

    pub fn conflict(message: impl Into<Notice>) -> Self {
        Self::new(StatusCode::CONFLICT, message)
    }

    pub fn busy(overload: Overload) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, overload)
    }

    /// The path and the system's words are left out, since a client would take them to be about the file that it sent.
    pub fn disk_is_full() -> Self {
        Self::new(StatusCode::INSUFFICIENT_STORAGE, DiskRefusal::Full)
    }

    pub fn not_found(what: NoSuch) -> Self {
        Self::new(StatusCode::NOT_FOUND, what)
    }

    pub fn in_field(self, field: impl Into<String>) -> Self {
        Self { field: Some(field.into()), ..self }
    }

    /// Makes it the error of one entry of a list, such as `items[2]`.
    pub fn in_entry(self, entry: &str) -> Self {
        let field = match &self.field {
            Some(field) => format!("{entry}.{field}"),
            None => entry.to_owned(),
        };
        self.in_field(field)
    }

    pub fn is_for_lack_of_memory(&self) -> bool {
        self.message.as_kind::<Refusal>().is_some_and(|refusal| refusal.find::<MemoryRefusal>().is_some())
    }

    pub fn retry_after(&self) -> Option<[(HeaderName, &'static str); 1]> {
        let will_pass = matches!(self.status, StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE);
        will_pass.then_some([(header::RETRY_AFTER, RETRY_AFTER_SECONDS)])
    }

    pub fn as_json(&self, wording: Wording) -> Response {
        let code = self.status.canonical_reason().unwrap_or_default().to_lowercase().replace(' ', "_");
        let error = ErrorDetail { code, message: self.message.words(wording), field: self.field.clone() };
        let advice = match self.status {
            StatusCode::UNAUTHORIZED => Some([(header::WWW_AUTHENTICATE, "Bearer")]),
            _ => self.retry_after(),
        };
        (self.status, advice, Json(ErrorBody { error })).into_response()
    }
}

/// A refusal that no handler lays at the client's door is the server's own failure, unless a run is too large for it.
impl From<Refusal> for ApiError {
    fn from(refusal: Refusal) -> Self {
        if refusal.find::<MemoryRefusal>().is_some() {
            return Self::conflict(refusal);
        }
        if refusal.find::<SystemError>().is_some_and(SystemError::is_for_lack_of_space) {
            return Self::disk_is_full();
        }
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, refusal)
    }
}

/// The response has no body yet. The outermost middleware knows the audience, and words the error as JSON or as a page.
impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        (self.status, Extension(self)).into_response()
    }
}

kinds! {
    pub enum Overload {
        QueueIsFull { most: usize } => {
            en: "the server is busy with other uploads and reports, and its queue of {most} is full; try again in a \
                 moment. Its administrator can raise --max-queued or --max-heavy",
            zh: "服务器正忙于处理其他上传和报告，排队数已达上限 {most}；请稍后再试。\
                 服务器管理员可以调高 --max-queued 或 --max-heavy",
        }
        WaitedTooLong { seconds: u64 } => {
            en: "the server is busy with other uploads and reports, and had no place for this in {seconds} s; try \
                 again in a moment. Its administrator can raise --max-heavy",
            zh: "服务器正忙于处理其他上传和报告，等待 {seconds} 秒后仍未轮到；请稍后再试。服务器管理员可以调高 --max-heavy",
        }
        TooManyUploads { mebibytes: u64, times: u64 } => {
            en: "the server is busy with uploads that together pass its limit of {mebibytes} MiB; try again in a \
                 moment. The limit is {times} times --max-upload, which its administrator can raise",
            zh: "服务器正忙：正在接收和等待处理的上传合计超过了上限 {mebibytes} MiB；请稍后再试。\
                 该上限是 --max-upload 的 {times} 倍，服务器管理员可以调高",
        }
        TooManyDialogueBytes { mebibytes: u64 } => {
            en: "the server is busy with dialogues that together pass its limit of {mebibytes} MiB; try again in a \
                 moment, and send fewer at a time",
            zh: "服务器正忙：正在评分的对话合计超过了上限 {mebibytes} MiB；请稍后再试，并减少同时发送的数量",
        }
    }
}

kinds! {
    enum DiskRefusal {
        Full => {
            en: "the server has no room left on its disk; ask its administrator to free some space, and then try again",
            zh: "服务器的磁盘空间不足；请联系服务器管理员清理磁盘，然后重试",
        }
    }
}

kinds! {
    pub enum NoSuch {
        Run => {
            en: "there is no such run",
            zh: "没有这个评测",
        }
        Study => {
            en: "there is no such study",
            zh: "没有这个评分任务",
        }
        Rater => {
            en: "there is no such rater",
            zh: "没有这位评分者",
        }
        Answer => {
            en: "there is no such answer",
            zh: "没有这个回答",
        }
    }
}
