//! A run that is too large to score here may have been scored elsewhere. What was written then is sent as it is.

use std::fs::{self, File};

use crate::server::error::ApiError;
use crate::server::spool::Spool;
use crate::store::folder::{self, RunFolder};

/// `name` is that of the file which holds what was asked for. `error` tells why the run could not be read.
pub fn in_place_of_scoring(run: &RunFolder, name: &str, error: ApiError) -> Result<Spool, ApiError> {
    if !error.is_for_lack_of_memory() || !is_current(run, name) {
        return Err(error);
    }
    File::open(run.file(name)).and_then(Spool::of_file).map_err(|_| error)
}

fn is_current(run: &RunFolder, name: &str) -> bool {
    let written = |name: &str| fs::metadata(run.file(name)).and_then(|metadata| metadata.modified()).ok();
    let is_not_newer = |source: &str| written(source) <= written(name);
    !run.is_locked() && is_not_newer(folder::MANIFEST) && is_not_newer(folder::JOURNAL)
}
