//! Why the cache cannot be used.

use std::{fmt, io};

use serde::{Deserialize, Serialize};

use crate::domain::notice::{FrontEnd, KeptNotice, SystemError, Wording, Words};

/// Its words follow "the cache in …".
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum CacheError {
    /// Another process has the store, and does not answer for it.
    Locked,
    Damaged,
    Unusable(Box<KeptNotice>),
}

impl CacheError {
    pub(super) fn unusable(error: io::Error) -> Self {
        Self::Unusable(Box::new(KeptNotice::new(&SystemError::of(&error).into(), FrontEnd::CommandLine)))
    }
}

impl Words for CacheError {
    fn write(&self, wording: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Locked => out.write_str(wording.choose(
                "is in use by another process that does not answer (perhaps a suspended or an older clinjudge)",
                "正被另一个没有应答的进程使用（可能是已挂起的或旧版的 clinjudge）",
            )),
            Self::Damaged => out.write_str(wording.choose("is damaged", "已损坏")),
            Self::Unusable(cause) => {
                let cause = cause.words(wording);
                out.write_str(&wording.choose(format!("cannot be used ({cause})"), format!("无法使用（{cause}）")))
            }
        }
    }
}
