//! Consultation cases: a hospital's sheet, a written record with headings, SPBench or AgentClinic.

mod findings;
mod misplaced;
mod parts;
mod placeholders;
mod published;
mod sheet;
mod written_record;

use indexmap::IndexMap;
pub use parts::Doubt;
use parts::Parts;
pub(super) use sheet::{COMPLAINT, DIAGNOSIS};
use sheet::{EXAMINATION, FACTS, FINDINGS, HISTORY, OTHER_NAMES, RECORD, TESTS, TO_CHECK};

use super::cases::TITLE;
use super::columns::ID;
use super::criteria;
use super::format::file::InputFile;
use super::format::place::Place;
use super::format::row::Row;
use super::format::schema::RowSchema;
use super::must_pass::{self, MUST_PASS};
use super::row_ids::RowIds;
use super::slices::SliceReader;
use crate::domain::case::{Case, ConsultationCase, Turn};
use crate::domain::consultation::{PatientRecord, language_of_a_complaint};
use crate::domain::criteria::MOST_CRITERIA;
use crate::domain::notice::{Language, Listed, Notice, Refusal, Result, bail, ensure, kinds};
use crate::text::diagnosis_names::DiagnosisNames;

const MOST_FINDINGS: usize = 200;
const MOST_OTHER_NAMES: usize = 50;
const LONGEST_DIAGNOSIS: usize = 500;
const MOST_OTHER_COLUMNS: usize = 100;
const CASES_LISTED: usize = 30;

/// A row as it was split, or as far as it could be.
pub struct SplitCase {
    pub case: Case,
    /// Why it is left out, if it is.
    pub flaw: Option<Notice>,
    /// The text that was split by its headings, if the row had one.
    pub written_record: String,
    /// The history with the diagnosis still in it.
    pub written_history: String,
    /// The texts of the columns that nothing was read from, such as the department.
    pub other_cells: IndexMap<String, String>,
    pub doubts: Vec<Doubt>,
}

/// Reads the cases that can be used. The others are named in a warning.
pub fn read(file: &InputFile, slices: &mut SliceReader) -> Result<Vec<Case>> {
    let split = split(file, slices)?;
    if let Some(SplitCase { case, flaw: Some(flaw), .. }) = split.first()
        && split.iter().all(|split| split.flaw.is_some())
    {
        bail!(CasesRefusal::NoneUsable { file: file.name.clone(), id: case.id.clone(), flaw: flaw.clone() });
    }
    for SplitCase { case, flaw, .. } in split.iter().filter(|split| split.case.is_must_pass) {
        if let Some(flaw) = flaw {
            bail!(CasesRefusal::MustPassUnusable { file: file.name.clone(), id: case.id.clone(), flaw: flaw.clone() });
        }
    }
    Ok(split.into_iter().filter(|split| split.flaw.is_none()).map(|split| split.case).collect())
}

/// Reads every row, usable or not.
pub fn split(file: &InputFile, slices: &mut SliceReader) -> Result<Vec<SplitCase>> {
    let schema = RowSchema {
        known: &[&COMPLAINT, &HISTORY, &DIAGNOSIS, &FINDINGS, &EXAMINATION, &TESTS, &RECORD, &ID, &TITLE],
        optional: &[&OTHER_NAMES, &FACTS, &TO_CHECK, &criteria::CRITERIA, &criteria::EXAMPLE_TAGS, &MUST_PASS],
        ..RowSchema::default()
    };
    let mut ids = RowIds::default();
    let mut places: IndexMap<String, Place> = IndexMap::new();
    let mut all = Vec::new();
    file.for_each_row_of(&schema, |row| {
        let mut parts = match published::parts_of(row)? {
            Some(parts) => Parts { is_published: true, ..parts },
            None => sheet::parts_of(row)?,
        };
        let id = match parts.id.take() {
            Some(id) => id,
            None => ids.next(row)?,
        };
        if let Some(first) = places.insert(id.clone(), row.place.clone()) {
            bail!(CasesRefusal::IdTwice { id, first });
        }
        let mut split = split_case(id, parts, row)?;
        split.other_cells = other_cells(row, &schema);
        split.case.slice_values = slices.of_row(row)?;
        split.case.is_must_pass = must_pass::of_row(file, row);
        if let Some(cell) = must_pass::for_a_sheet(row) {
            // The sheet that is written for correcting the cases has to keep the mark.
            split.other_cells.insert(MUST_PASS.name().to_owned(), cell.to_owned());
        }
        all.push(split);
        Ok(())
    })?;
    warn(file, &all);
    Ok(all)
}

fn other_cells(row: &Row, schema: &RowSchema) -> IndexMap<String, String> {
    let unused = row.fields.iter().filter(|field| field.is_unused() && !schema.has(&field.key));
    unused
        .filter_map(|field| Some((field.name.to_string(), field.glance()?.into_owned())))
        .take(MOST_OTHER_COLUMNS)
        .collect()
}

fn split_case(id: String, mut parts: Parts, row: &Row) -> Result<SplitCase> {
    let within = |column: &'static str, count: usize, most: usize| {
        if count <= most { Ok(()) } else { Err(Refusal::new(CasesRefusal::TooMany { column, most })) }
    };
    within(FINDINGS.name(), parts.findings.len(), MOST_FINDINGS)?;
    within(FACTS.name(), parts.facts.len(), MOST_CRITERIA)?;
    within(OTHER_NAMES.name(), parts.other_names.len(), MOST_OTHER_NAMES)?;
    let is_short = |name: &String| name.chars().count() <= LONGEST_DIAGNOSIS;
    let are_names = is_short(&parts.diagnosis) && parts.other_names.iter().all(is_short);
    ensure!(are_names, CasesRefusal::LongDiagnosis { most: LONGEST_DIAGNOSIS });

    let flaw = parts.flaw();
    let written_history = parts.history.clone();
    if flaw.is_none() {
        withhold_the_diagnosis(&mut parts);
    }
    let Parts { title, complaint, history, findings, diagnosis, other_names, facts, written_record, .. } = parts;
    let mut doubts = parts.doubts;
    let case = Case {
        id,
        title,
        description: history,
        turns: vec![Turn { criteria: criteria::of_row(row)?, ..Turn::new(complaint, Some(diagnosis)) }],
        example_tags: criteria::example_tags(row)?,
        consultation: Some(Box::new(ConsultationCase { findings, other_names, facts })),
        ..Case::default()
    };
    if PatientRecord::of(&case).is_some_and(|record| !record.findings_that_name_the_diagnosis().is_empty()) {
        doubts.push(Doubt::DiagnosisInTheFindings);
    }
    Ok(SplitCase { case, flaw, written_record, written_history, other_cells: IndexMap::new(), doubts })
}

/// A history often says what the patient was admitted with. The patient model must not know it.
fn withhold_the_diagnosis(parts: &mut Parts) {
    let names = DiagnosisNames::new(&parts.diagnosis, &parts.other_names);
    // Some diagnoses are the symptom itself, and a case without its complaint would be no case.
    if !names.own_places_in(&parts.complaint).is_empty() {
        parts.doubts.push(Doubt::DiagnosisInTheComplaint);
    }
    let mentions = names.places_in(&parts.history).len();
    // A published case is mostly run with nobody reading its warnings, so there the name stays out whoever's it is.
    let hidden = if parts.is_published { mentions } else { names.own_places_in(&parts.history).len() };
    if hidden < mentions {
        parts.doubts.push(Doubt::DiagnosisDeniedOrOfARelative);
    }
    if hidden == 0 {
        return;
    }
    let in_its_place = match language_of_a_complaint(&parts.complaint) {
        Language::Chinese => "某种疾病",
        Language::English => "a certain condition",
    };
    parts.history = if parts.is_published {
        names.replaced_in(&parts.history, in_its_place)
    } else {
        names.own_replaced_in(&parts.history, in_its_place)
    };
    parts.doubts.push(Doubt::DiagnosisInTheHistory);
}

fn warn(file: &InputFile, all: &[SplitCase]) {
    let left_out: Vec<LeftOut> = all
        .iter()
        .filter_map(|split| Some(LeftOut::Case { id: split.case.id.clone(), flaw: split.flaw.clone()? }))
        .collect();
    file.log().cases_left_out = left_out.len();
    if !left_out.is_empty() {
        let (file_name, count) = (file.name.clone(), left_out.len());
        let cases = Listed::first(CASES_LISTED, left_out);
        file.warn(CasesWarning::LeftOut { file: file_name, count, all: all.len(), cases });
    }
    for doubt in Doubt::ALL {
        let doubtful = all.iter().filter(|split| split.flaw.is_none() && split.doubts.contains(&doubt));
        let ids: Vec<&str> = doubtful.map(|split| split.case.id.as_str()).collect();
        if !ids.is_empty() {
            let (count, cases) = (ids.len(), Listed::first(CASES_LISTED, ids));
            file.warn(CasesWarning::Doubtful { file: file.name.clone(), count, doubt: doubt.notice(), cases });
        }
    }
}

impl Doubt {
    const ALL: [Self; 9] = [
        Self::NoComplaint,
        Self::DiagnosisFromTheTitle,
        Self::DiagnosisInTheComplaint,
        Self::DiagnosisInTheHistory,
        Self::DiagnosisInTheFindings,
        Self::DiagnosisDeniedOrOfARelative,
        Self::ResultInTheHistory,
        Self::PlaceholderForAResult,
        Self::LineJoinedToAFinding,
    ];

    pub fn notice(self) -> Notice {
        Notice::from(match self {
            Self::NoComplaint => DoubtInWords::NoComplaint,
            Self::DiagnosisFromTheTitle => DoubtInWords::FromTheTitle,
            Self::DiagnosisInTheComplaint => DoubtInWords::InTheComplaint,
            Self::DiagnosisInTheHistory => DoubtInWords::InTheHistory,
            Self::DiagnosisInTheFindings => DoubtInWords::InTheFindings,
            Self::DiagnosisDeniedOrOfARelative => DoubtInWords::DeniedOrOfARelative,
            Self::ResultInTheHistory => DoubtInWords::ResultInTheHistory,
            Self::PlaceholderForAResult => DoubtInWords::PlaceholderForAResult,
            Self::LineJoinedToAFinding => DoubtInWords::LineJoinedToAFinding,
        })
    }
}

kinds! {
    enum DoubtInWords {
        NoComplaint => {
            en: "the record states no complaint, so the patient opens with a greeting",
            zh: "病历没有写明主诉，患者以一句问候开场",
        }
        FromTheTitle => {
            en: "no diagnosis is stated, so the title's subject stands for it",
            zh: "没有写明诊断，以标题中的病名作为诊断",
        }
        InTheComplaint => {
            en: "the complaint names the diagnosis, which counts as a leak",
            zh: "主诉中写有诊断，将算作泄露",
        }
        InTheHistory => {
            en: "the history names the diagnosis, which is hidden from the patient and in the whole record",
            zh: "病史中写有诊断，已在给模拟患者的病史和完整病历中改为“某种疾病”",
        }
        DeniedOrOfARelative => {
            en: "the history names the disease in a denial or of a relative, which the patient is given as it stands",
            zh: "病史在否认或家族史中提到该病，已按原文交给模拟患者",
        }
        ResultInTheHistory => {
            en: "the history holds an examination or a test, which was moved to the findings",
            zh: "病史中写有查体或检查结果，已移入检查结果，需医生开出才能看到",
        }
        PlaceholderForAResult => {
            en: "a finding is only a placeholder, such as / or N/A, and counts as not recorded",
            zh: "检查结果只写了“/”“无”“见附件”之类，按未记录处理",
        }
        LineJoinedToAFinding => {
            en: "a line with a label was taken as part of the finding above it (put its name in [ ] if it is another)",
            zh: "检查结果中有一行被并入了上一项（如果是另一项，请把名称写在【】中）",
        }
        InTheFindings => {
            en: "a finding names the diagnosis, which counts as a leak if the doctor has not named it before",
            zh: "检查结果中写有诊断，若医生此前没有说出，将算作泄露",
        }
    }
}

kinds! {
    enum LeftOut {
        Case { id: String, flaw: Notice } => {
            en: "{id} ({flaw})",
            zh: "{id}（{flaw}）",
        }
    }
}

kinds! {
    enum CasesWarning {
        LeftOut { file: String, count: usize, all: usize, cases: Listed<LeftOut> } => {
            en: "{file}: {count} of {all} cases cannot be split, and are left out: {cases}. `clinjudge inspect FILE \
                 --as consultation --out cases.xlsx` exports all cases for a doctor to correct.",
            zh: "{file}：{all} 个病例中有 {count} 个无法拆分，未纳入评测：{cases}。\
                 可用 `clinjudge inspect 文件 --as consultation --out cases.xlsx` 导出全部病例，请医生修订。",
            service: {
                en: "{file}: {count} of {all} cases cannot be split, and are left out: {cases}. Have a doctor \
                     correct them.",
                zh: "{file}：{all} 个病例中有 {count} 个无法拆分，未纳入评测：{cases}。请医生修订这些病例。",
            },
        }
        Doubtful { file: String, count: usize, doubt: Notice, cases: Listed } => {
            en: "{file}: in {count} cases {doubt}: {cases}.",
            en_if_one: (count, "{file}: in {count} case {doubt}: {cases}."),
            zh: "{file}：有 {count} 个病例{doubt}：{cases}。",
        }
    }
}

kinds! {
    enum CasesRefusal {
        NoneUsable { file: String, id: String, flaw: Notice } => {
            en: "{file} has no case that can be split for a consultation; the first, {id}: {flaw}. Give each case a \
                 `complaint`, a `history` and a `diagnosis`",
            zh: "{file} 中没有可用于问诊的病例；第一个病例 {id}：{flaw}。请为每个病例填写 `主诉`、`病史` 和 `诊断`",
        }
        MustPassUnusable { file: String, id: String, flaw: Notice } => {
            en: "{file}: case {id} must pass, but cannot be split for a consultation: {flaw}. Mend it, or unmark it",
            zh: "{file}：病例 {id} 是必过病例，却无法用于问诊：{flaw}。请修改该病例，或取消必过标记",
        }
        IdTwice { id: String, first: Place } => {
            en: "the id {id} is already used at {first}; a consultation takes one row, with an id of its own",
            zh: "编号 {id} 已用于{first}；每个问诊病例占一行，且编号不能重复",
        }
        TooMany { column: &'static str, most: usize } => {
            en: "it has more than {most} entries in `{column}`; join or remove some",
            zh: "它的 `{column}` 超过了 {most} 项；请合并或删除一部分",
        }
        LongDiagnosis { most: usize } => {
            en: "its diagnosis is longer than {most} characters; give the name alone",
            zh: "它的诊断超过了 {most} 个字符；请只写病名",
        }
    }
}
