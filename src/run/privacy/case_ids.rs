//! Replaces case ids that are record numbers.

use std::path::{Path, PathBuf};

use crate::client::event::{Event, Listener};
use crate::domain::case::Case;
use crate::domain::notice::{Result, ensure, kinds};
use crate::domain::plan::Plan;
use crate::run::request::Request;
use crate::settings::config::Config;
use crate::store::id_table::{self, Named};
use crate::text::identifiers::{Masker, is_a_label_of_numbers};

/// An id with this many digits in a row is more likely a record's number than a row's.
const DIGITS_OF_A_RECORD_NUMBER: usize = 6;
const LONGEST_RECORD_NUMBER: usize = 19;

/// Whether `--column` takes the ids from a column such as 住院号.
pub fn come_from_record_numbers(request: &Request) -> bool {
    let choices = request.column_choices().unwrap_or_default();
    choices.iter().any(|choice| choice.name == "id" && is_a_label_of_numbers(&choice.source))
}

pub fn warn_if_like_record_numbers(cases: &[Case], listener: &Listener) {
    let is_like_one = |case: &Case| {
        let mut rows_of_digits = case.id.split(|character: char| !character.is_ascii_digit());
        case.key.is_none()
            && case.id.len() <= LONGEST_RECORD_NUMBER
            && rows_of_digits.any(|digits| digits.len() >= DIGITS_OF_A_RECORD_NUMBER)
    };
    // A long file's row numbers get long too, but only at its end.
    if cases.first().is_some_and(is_like_one) {
        listener(Event::Warning(IdNotice::LikeRecordNumbers.into()));
    }
}

/// The file that leads back to what was replaced.
pub fn table(request: &Request, config: &Config) -> Result<PathBuf> {
    let table = request.privacy.id_table.clone().unwrap_or_else(|| config.folder().join(id_table::DEFAULT_NAME));
    if let Some(folder) = &request.results.folder {
        ensure!(!is_inside(&table, folder), IdNotice::TableInTheRunFolder { table });
    }
    Ok(table)
}

/// `notes` learns the new ids, for the warnings that name a case.
pub fn replace(plan: &mut Plan, request: &Request, config: &Config, notes: &mut Masker) -> Result<IdNotice> {
    let table = table(request, config)?;
    let originals = plan.cases.iter().chain(&plan.examples).map(|case| case.id.as_str());
    let new_ids = id_table::new_names(&table, Named::Cases, originals)?;
    for case in plan.cases.iter_mut().chain(&mut plan.examples) {
        let new_id = &new_ids[&case.id];
        notes.rename(&case.id, new_id);
        case.id.clone_from(new_id);
    }
    Ok(if request.privacy.replace_ids { IdNotice::Replaced { table } } else { IdNotice::ReplacedUnasked { table } })
}

fn is_inside(file: &Path, folder: &Path) -> bool {
    match (std::path::absolute(file), std::path::absolute(folder)) {
        (Ok(file), Ok(folder)) => file.starts_with(folder),
        _ => false,
    }
}

kinds! {
    pub enum IdNotice {
        Replaced { table: PathBuf } => {
            en: "The case ids are replaced. {table} leads back to the data's own: keep it, and do not pass it on.",
            zh: "病例编号已替换。{table} 是与原编号的对照表：请妥善保管，不要外传。",
        }
        ReplacedUnasked { table: PathBuf } => {
            en: "case ids are identifiers here, so all are replaced. {table} leads back to the data's own: keep it, \
                 and do not pass it on",
            zh: "病例编号本身就是身份信息，因此已全部替换。{table} 是与原编号的对照表：请妥善保管，不要外传",
        }
        LikeRecordNumbers => {
            settings: [ReplaceIds],
            en: "the case ids look like record numbers, and stand unmasked in the results; if they are, use \
                 {ReplaceIds}",
            zh: "病例编号看起来像病案号，且会原样出现在结果中；如果确实是，请使用 {ReplaceIds}",
        }
        TableInTheRunFolder { table: PathBuf } => {
            en: "the table of case ids, {table}, would be inside the run folder and travel with it; name another \
                 place with --id-table",
            zh: "病例编号对照表 {table} 位于评测文件夹之内，会随文件夹一起外传；请用 --id-table 另选位置",
        }
    }
}
