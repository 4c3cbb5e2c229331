//! The one error type: why something was not done, where, and which setting is to blame.

use std::error::Error;
use std::{fmt, io};

use super::common::{Common, SystemError};
use super::kind::{Kind, Notice, Verbatim};
use super::setting::Setting;
use super::wording::{Wording, Words};

pub type Result<T, E = Refusal> = std::result::Result<T, E>;

/// It cannot be made from a string and has no `Display`, so that no sentence reaches a user in one language only.
#[derive(Clone)]
pub struct Refusal {
    /// The cause first, then what surrounds it, such as a row and then its file.
    chain: Vec<Notice>,
    blamed: Option<Setting>,
    is_unexpected: bool,
}

impl Refusal {
    pub fn new(cause: impl Into<Notice>) -> Self {
        Self { chain: vec![cause.into()], blamed: None, is_unexpected: false }
    }

    /// A library's error with its sources, in the library's own words. It needs a `context` of ours around it.
    pub fn from_library(error: &(dyn Error + 'static)) -> Self {
        let as_notice = |error: &(dyn Error + 'static)| match error.downcast_ref::<io::Error>() {
            Some(error) => Notice::from(SystemError::of(error)),
            None => Notice::from(Verbatim(error.to_string())),
        };
        let mut chain: Vec<Notice> =
            std::iter::successors(Some(error), |&error| error.source()).map(as_notice).collect();
        chain.reverse();
        Self { chain, blamed: None, is_unexpected: false }
    }

    /// An error that only a fault of ours can bring about.
    pub fn from_defect(error: impl Error + 'static) -> Self {
        Self::from_library(&error).context(Common::Defect).unexpected()
    }

    /// Says where it happened, or what could not be done because of it.
    pub fn context(mut self, outer: impl Into<Notice>) -> Self {
        self.chain.push(outer.into());
        self
    }

    /// Blames a setting without naming it, as when the file that it gave is at fault. A setting that is blamed or
    /// named already stands, since it is nearer to the cause.
    pub fn blaming(mut self, setting: Setting) -> Self {
        if self.setting().is_none() {
            self.blamed = Some(setting);
        }
        self
    }

    /// Marks it as no fault of the usage, the config or the input. It has an exit code of its own.
    pub fn unexpected(mut self) -> Self {
        self.is_unexpected = true;
        self
    }

    pub fn is_unexpected(&self) -> bool {
        self.is_unexpected
    }

    /// The innermost notice of the kind `K`, for a caller that has to act on it.
    pub fn find<K: Kind>(&self) -> Option<&K> {
        self.chain.iter().find_map(Notice::as_kind)
    }

    /// The setting that the user has to change, if one is known.
    pub fn setting(&self) -> Option<Setting> {
        self.blamed.or_else(|| self.chain.iter().find_map(Notice::setting))
    }
}

impl Words for Refusal {
    fn write(&self, wording: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        for (position, notice) in self.chain.iter().rev().enumerate() {
            if position > 0 {
                out.write_str(wording.choose(": ", "："))?;
            }
            notice.write(wording, out)?;
        }
        Ok(())
    }

    fn is_shareable(&self, _: &str) -> bool {
        true
    }
}

/// A refusal that did not end the work is passed on as a notice.
impl Kind for Refusal {
    fn name(&self) -> &str {
        self.chain[0].name()
    }

    fn setting(&self) -> Option<Setting> {
        Refusal::setting(self)
    }
}

impl fmt::Debug for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.write(Wording::default(), out)
    }
}

/// Makes a refusal of a missing value or a library's error, or adds to one.
pub trait Context<T>: Sized {
    fn with_context<N: Into<Notice>>(self, outer: impl FnOnce() -> N) -> Result<T>;

    fn context(self, outer: impl Into<Notice>) -> Result<T> {
        self.with_context(|| outer)
    }
}

impl<T> Context<T> for Option<T> {
    fn with_context<N: Into<Notice>>(self, cause: impl FnOnce() -> N) -> Result<T> {
        self.ok_or_else(|| Refusal::new(cause()))
    }
}

impl<T> Context<T> for Result<T> {
    fn with_context<N: Into<Notice>>(self, outer: impl FnOnce() -> N) -> Result<T> {
        self.map_err(|refusal| refusal.context(outer()))
    }
}

impl<T, E: Error + 'static> Context<T> for Result<T, E> {
    fn with_context<N: Into<Notice>>(self, outer: impl FnOnce() -> N) -> Result<T> {
        self.map_err(|error| Refusal::from_library(&error).context(outer()))
    }
}

/// Returns a refusal of this kind.
macro_rules! bail {
    ($kind:expr $(,)?) => {
        return Err($crate::domain::notice::Refusal::new($kind))
    };
}

/// Returns a refusal of this kind unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($kind:tt)+) => {
        match $condition {
            true => {}
            false => $crate::domain::notice::bail!($($kind)+),
        }
    };
}

pub(crate) use bail;
pub(crate) use ensure;
