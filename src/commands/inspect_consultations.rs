//! Shows how consultation cases are split, and exports them for a doctor to correct.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::domain::case::language_of;
use crate::domain::consultation::PatientRecord;
use crate::domain::notice::{FrontEnd, Language, Notice, Quoting, Result, Wording, Words, ensure, kinds};
use crate::input::consultations::SplitCase;
use crate::output::export::{self, SheetRow};
use crate::store::files::{Survives, replace_file};

pub fn case_as_json(split: &SplitCase) -> Value {
    let Some(record) = PatientRecord::of(&split.case) else { return Value::Null };
    let giving_it_away: Vec<&str> =
        record.findings_that_name_the_diagnosis().into_iter().map(|finding| finding.name.as_str()).collect();
    json!({
        "id": split.case.id,
        "title": split.case.title,
        "complaint": record.complaint,
        "history": record.history,
        "findings": record.findings,
        "diagnosis": record.diagnosis,
        "other_names": record.other_names,
        "facts": record.facts,
        "diagnosis_named_in": giving_it_away,
    })
}

pub fn left_out(all: &[SplitCase]) -> Vec<Value> {
    all.iter().filter_map(|split| Some(json!({"id": split.case.id, "reason": split.flaw.as_ref()?}))).collect()
}

/// The sheet is in the language of the cases, and has those that are left out too.
pub fn export(all: &[SplitCase], path: &Path) -> Result<()> {
    ensure!(!path.exists(), ExportRefusal::FileExists { path: path.to_owned() });
    let language = language_of(all.iter().filter(|split| split.flaw.is_none()).map(|split| &split.case));
    let rows: Vec<SheetRow> = all.iter().map(|split| sheet_row(split, language)).collect();
    let table = export::consultation_sheet(&rows, language);
    let is_csv = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csv"));
    let bytes = if is_csv { export::csv(&table)? } else { export::xlsx(&[table])? };
    replace_file(path, Survives::ACrash, |file| file.write_all(&bytes))
}

fn sheet_row(split: &SplitCase, language: Language) -> SheetRow<'_> {
    let wording = Wording { language, front_end: FrontEnd::CommandLine, quoting: Quoting::WithCaseText };
    let remarks: Vec<String> = match &split.flaw {
        Some(flaw) => vec![Remark::LeftOut { flaw: flaw.clone() }.words(wording)],
        None => split.doubts.iter().map(|doubt| doubt.notice().words(wording)).collect(),
    };
    let is_split = split.flaw.is_none();
    SheetRow {
        case: &split.case,
        is_split,
        remarks: remarks.join("\n"),
        written_record: &split.written_record,
        written_history: &split.written_history,
        other_cells: &split.other_cells,
    }
}

kinds! {
    enum Remark {
        LeftOut { flaw: Notice } => {
            en: "left out ({flaw}); fill in its complaint, history and diagnosis to use it",
            zh: "未纳入（{flaw}）；填好主诉、病史和诊断即可使用",
        }
    }
}

kinds! {
    enum ExportRefusal {
        FileExists { path: PathBuf } => {
            en: "{path} exists already, and may hold corrections; name another --out",
            zh: "{path} 已存在，其中可能有修订；请用 --out 另选一个文件",
        }
    }
}
