//! An upload is received in full before any work on it begins, so a slow one keeps nobody waiting.

use std::io::Write;
use std::path::PathBuf;

use axum::body::{Body, Bytes};
use axum::extract::Request;
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use tokio::runtime::Handle;

use super::allowance::{Allowance, Share};
use super::body::{self, FormPart};
use super::error::{ApiError, Overload};
use super::headers;
use super::spool::{Spool, SpoolWriter, cannot_hold};
use crate::domain::notice::{Refusal, kinds};

/// The uploads that are arriving or waiting may together be as large as this many of the largest.
pub const LARGEST_AT_ONCE: u64 = 8;
/// Reading an upload takes about this many times its size in memory.
const GROWTH: u64 = 8;

pub struct UploadReceiver {
    folder: PathBuf,
    largest: u64,
    allowance: Allowance,
}

pub struct Upload {
    head: Parts,
    content: Spool,
    _share: Share,
}

impl UploadReceiver {
    pub fn new(folder: PathBuf, largest: u64) -> Self {
        let together = LARGEST_AT_ONCE * largest;
        let overload = Overload::TooManyUploads { mebibytes: together >> 20, times: LARGEST_AT_ONCE };
        Self { folder, largest, allowance: Allowance::of(together, overload) }
    }

    fn too_large(&self) -> ApiError {
        ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, UploadRefusal::TooLarge { mebibytes: self.largest >> 20 })
    }

    pub async fn receive(&self, request: Request) -> Result<Upload, ApiError> {
        let (head, mut request_body) = request.into_parts();
        let announced = headers::text(&head.headers, header::CONTENT_LENGTH).and_then(|text| text.parse().ok());
        if let Some(length) = announced.filter(|length: &u64| *length > self.largest) {
            let waits_for_leave_to_send = head.headers.contains_key(header::EXPECT);
            if !waits_for_leave_to_send && length - self.largest <= body::LARGEST_EXCESS {
                body::hear_out(request_body, self.largest).await;
            }
            return Err(self.too_large());
        }
        let mut share = self.allowance.new_share();
        match self.spool(&mut request_body, &mut share).await {
            Ok(content) => Ok(Upload { head, content, _share: share }),
            Err(error) => {
                drop(share);
                body::hear_out(request_body, self.largest).await;
                Err(error)
            }
        }
    }

    async fn spool(&self, request_body: &mut Body, share: &mut Share) -> Result<Spool, ApiError> {
        let mut writer = SpoolWriter::in_folder(self.folder.clone());
        let mut length = 0;
        while let Some(chunk) = body::next_chunk(request_body).await? {
            length += chunk.len() as u64;
            if length > self.largest {
                return Err(self.too_large());
            }
            share.grow_by(chunk.len() as u64)?;
            if writer.has_room_for(&chunk) {
                writer.write_all(&chunk).map_err(cannot_hold)?;
            } else {
                writer = on_the_disk(move || writer.write_all(&chunk).map(|()| writer)).await?;
            }
        }
        on_the_disk(move || writer.finish()).await
    }
}

async fn on_the_disk<T: Send + 'static>(
    write: impl FnOnce() -> std::io::Result<T> + Send + 'static,
) -> Result<T, ApiError> {
    tokio::task::spawn_blocking(write).await.map_err(Refusal::from_defect)?.map_err(cannot_hold)
}

impl Upload {
    pub fn headers(&self) -> &HeaderMap {
        &self.head.headers
    }

    pub fn expected_memory(&self) -> u64 {
        GROWTH * self.content.length()
    }

    /// It blocks.
    pub fn into_bytes(self) -> Result<Bytes, ApiError> {
        self.content.read_all().map_err(cannot_hold)
    }

    /// It blocks.
    pub fn into_parts(self) -> Result<Vec<FormPart>, ApiError> {
        Handle::current().block_on(body::parts(Request::from_parts(self.head, self.content.into_body())))
    }
}

kinds! {
    enum UploadRefusal {
        TooLarge { mebibytes: u64 } => {
            en: "the files together are larger than {mebibytes} MiB, the most that the server takes in one upload; \
                 split them, or ask its administrator to raise --max-upload",
            zh: "上传的文件合计超过了服务器的上限 {mebibytes} MiB；请拆分后分批提交，或请服务器管理员调高 --max-upload",
        }
    }
}
