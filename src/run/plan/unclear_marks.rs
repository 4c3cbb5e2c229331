//! A must-pass mark that is not understood is refused only by a run that would check the marks.

use crate::domain::notice::Result;
use crate::input::InputFile;
use crate::run::request::Request;

/// Returns whether the file, which must have been read, has such a mark.
pub fn check(file: &InputFile, request: &Request) -> Result<bool> {
    let Some(refusal) = file.log().unclear_mark.clone() else { return Ok(false) };
    if request.results.gates.must_pass.is_empty() { Ok(true) } else { Err(refusal) }
}
