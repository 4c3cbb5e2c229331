//! The cases of AgentClinic and SPBench, which keep their parts in nested objects.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::findings::pattern;
use super::parts::{Parts, name_in_words, text_of};
use crate::domain::notice::Result;
use crate::input::format::row::Row;

/// AgentClinic files several tests under a key like these, and each of them can be ordered by itself.
static GROUP_OF_TESTS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)^(?:imaging|blood|lab|laboratory|special|other|additional)(?: (?:tests|studies|work))?$")
});
static PART_OF_A_RESULT: LazyLock<Regex> = LazyLock::new(|| pattern("(?i)finding|result|comment|interpretation"));
static CASE_NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^案例\s*[0-9]+\s*[:：]\s*"));

/// What SPBench's fields are called in a record. Any other field keeps its own name.
const SPBENCH_LABELS: [(&str, &str); 21] = [
    ("gender", "性别"),
    ("occupation", "职业"),
    ("marital_status", "婚姻"),
    ("address", "住址"),
    ("social_background", "社会背景"),
    ("basic_info", "基本情况"),
    ("present_illness_history", "现病史"),
    ("past_medical_history", "既往史"),
    ("other_medical_history", "其他病史"),
    ("surgery_injury_history", "手术外伤史"),
    ("transfusion_history", "输血史"),
    ("infection_history", "传染病史"),
    ("allergy_history", "过敏史"),
    ("system_review", "系统回顾"),
    ("personal_history", "个人史"),
    ("menstrual_history", "月经史"),
    ("reproductive_history", "婚育史"),
    ("family_history", "家族史"),
    ("idea", "自己的想法"),
    ("concern", "担忧"),
    ("expectation", "期望"),
];
/// The department hints at the diagnosis, the name is of no use, and the others are read apart.
const SPBENCH_FIELDS_LEFT_ASIDE: [&str; 5] =
    ["hospital_department_name", "name", "chief_complaint", "age_value", "age_unit"];

/// `None` for a row of neither.
pub fn parts_of(row: &Row) -> Result<Option<Parts>> {
    if let Some(field) = row.named("osce_examination") {
        return Ok(Some(of_agentclinic(&field.json()?.unwrap_or_default())));
    }
    if row.named("patientprofile").is_some() {
        return Ok(Some(of_spbench(&row.to_json()?)));
    }
    match row.named("case") {
        Some(field) if field.structure().is_some_and(|case| case["patientProfile"].is_object()) => {
            Ok(Some(of_spbench(&field.json()?.unwrap_or_default())))
        }
        _ => Ok(None),
    }
}

/// The objective for the doctor is not read: it sums up what the doctor is to find out.
fn of_agentclinic(examination: &Value) -> Parts {
    let patient = &examination["Patient_Actor"];
    let mut parts = Parts {
        complaint: text_of(&patient["Symptoms"]["Primary_Symptom"]),
        history: text_of(patient),
        diagnosis: text_of(&examination["Correct_Diagnosis"]),
        ..Parts::default()
    };
    for key in ["Physical_Examination_Findings", "Test_Results"] {
        add_findings(&name_in_words(key), &examination[key], &mut parts);
    }
    parts
}

/// Each member of an object is a finding. Anything else is one finding, called `name`.
pub fn add_findings(name: &str, findings: &Value, parts: &mut Parts) {
    let Some(members) = findings.as_object() else { return parts.add_finding(name, &text_of(findings)) };
    for (key, member) in members {
        let name = name_in_words(key);
        match member.as_object() {
            Some(tests)
                if GROUP_OF_TESTS.is_match(&name) && !tests.keys().any(|key| PART_OF_A_RESULT.is_match(key)) =>
            {
                for (test, result) in tests {
                    parts.add_finding(&format!("{} ({name})", name_in_words(test)), &text_of(result));
                }
            }
            _ => parts.add_finding(&name, &text_of(member)),
        }
    }
}

fn of_spbench(case: &Value) -> Parts {
    let profile = &case["patientProfile"];
    let title = text_of(&case["caseTitle"]);
    let mut parts = Parts {
        id: Some(text_of(&case["caseId"])).filter(|id| !id.is_empty()),
        complaint: text_of(&profile["chief_complaint"]),
        diagnosis: CASE_NUMBER.replace(&title, "").into_owned(),
        title,
        ..Parts::default()
    };
    let age = text_of(&profile["age_value"]);
    if !age.is_empty() {
        parts.add_history(&format!("年龄：{age}{}", text_of(&profile["age_unit"])));
    }
    for (key, value) in profile.as_object().into_iter().flatten() {
        let text = text_of(value);
        if !text.is_empty() && !SPBENCH_FIELDS_LEFT_ASIDE.contains(&key.as_str()) {
            let known = SPBENCH_LABELS.iter().find(|(known_key, _)| known_key == key);
            let label = known.map_or(key.as_str(), |&(_, label)| label);
            parts.add_history(&format!("{label}：{text}"));
        }
    }
    parts
}
