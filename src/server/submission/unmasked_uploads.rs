//! A masked run's uploads. They are read again at each start, so they wait beside its folder until it is complete.

use std::fs;
use std::path::{Path, PathBuf};

use super::stored::{Submission, UploadRole};
use crate::domain::notice::kinds;
use crate::server::error::ApiError;
use crate::server::state::run_files;
use crate::store::folder::RunFolder;
use crate::text::identifiers::{Masker, Search};

const EXTENSION: &str = "unmasked";

pub fn folder_beside(run: &RunFolder) -> PathBuf {
    run.path.with_added_extension(EXTENSION)
}

/// Where the submission's files are, whether or not it is masked.
pub fn folder_of(submission: &Submission, run: &RunFolder) -> PathBuf {
    if submission.is_masked { folder_beside(run) } else { run_files::uploads(run) }
}

pub fn remove(run: &RunFolder) {
    _ = fs::remove_dir_all(folder_beside(run));
}

pub fn check_they_are_kept(run: &RunFolder) -> Result<(), ApiError> {
    let is_masked = Submission::read(run).is_ok_and(|submission| submission.is_masked);
    if is_masked && !folder_beside(run).exists() { Err(ApiError::conflict(UploadsRefusal::Deleted)) } else { Ok(()) }
}

/// The name under which an upload is listed in the run's folder. That of a file of answers may stand for a model.
pub fn name_without_identifiers(role: UploadRole, name: &str) -> String {
    if role == UploadRole::Answers {
        return Masker::default().mask(name, Search::EverythingAndLongNumbers);
    }
    let extension = Path::new(name).extension().and_then(|extension| extension.to_str());
    match extension {
        Some(extension) if extension.bytes().all(|byte| byte.is_ascii_alphabetic()) => {
            format!("{}.{extension}", role.field())
        }
        _ => role.field().to_owned(),
    }
}

kinds! {
    enum UploadsRefusal {
        Deleted => {
            en: "this run was masked, and its unmasked files were deleted when it was complete; submit them again, \
                 and the cache will answer every call that was made",
            zh: "此评测已遮蔽身份信息，未遮蔽的原文件已在评测完成时删除；请重新提交，已完成的调用会直接使用缓存",
        }
    }
}
