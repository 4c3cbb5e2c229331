//! The built-in tasks, and what is asked of every reader of files.

use std::sync::LazyLock;

use proptest::prelude::{TestCaseError, prop_assert};

use crate::domain::notice::{Result, Words};
use crate::domain::task::Task;
use crate::settings::assets::Assets;

pub const FILE_NAME: &str = "the-file";

pub static TASKS: LazyLock<Vec<Task>> = LazyLock::new(|| Assets::new(None).tasks().unwrap());

/// A reader gives a result, or a refusal that begins with the file's name.
pub fn check_outcome<T>(outcome: &Result<T>) -> Result<(), TestCaseError> {
    if let Err(refusal) = outcome {
        let message = refusal.english();
        prop_assert!(message.starts_with(FILE_NAME), "{message}");
    }
    Ok(())
}
