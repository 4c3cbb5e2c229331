use std::collections::BTreeMap;
use std::path::PathBuf;

use proptest::prelude::*;
use serde_json::Value;

use super::cues::{self, DoctorsMove};
use super::examiner::{self, Picked};
use super::patient::{self, PatientsWords};
use super::transcript::{Line, Speaker, Transcript};
use crate::domain::case::RecordedFinding;
use crate::text::diagnosis_names::DiagnosisNames;

fn goes_on(orders: &[&str], to_the_patient: Option<&str>) -> DoctorsMove {
    DoctorsMove::GoesOn {
        orders: orders.iter().map(|&order| order.to_owned()).collect(),
        to_the_patient: to_the_patient.map(str::to_owned),
    }
}

fn findings() -> Vec<RecordedFinding> {
    let finding = |name: &str| RecordedFinding { name: name.to_owned(), text: "-".to_owned() };
    ["体格检查", "血常规", "CT, chest", "ECG"].map(finding).into()
}

fn picked(positions: &[usize]) -> Option<Picked> {
    Some(Picked::Findings(positions.iter().copied().collect()))
}

#[test]
fn a_diagnosis_is_read_however_its_cue_is_dressed() {
    for message in [
        "诊断：肺炎",
        "诊断: 肺炎",
        "**诊断**：肺炎",
        "**诊断：** 肺炎",
        "### 最终诊断：\n肺炎",
        "好的，我明白了。诊断：肺炎",
        "检查：胸片\n诊断：肺炎",
        "Thank you. **Final Diagnosis:** 肺炎",
        "Doctor: DIAGNOSIS：肺炎",
        "1. diagnosis: 肺炎",
    ] {
        assert_eq!(cues::read(message), DoctorsMove::Diagnoses("肺炎".to_owned()), "{message}");
    }
}

#[test]
fn a_cue_inside_a_sentence_or_with_nothing_after_it_is_speech() {
    for message in [
        "鉴别诊断：肺炎、结核。您咳嗽吗？",
        "以前做过什么检查：胸片还是CT？",
        "To reach a diagnosis: do you cough?",
        "Differential diagnosis: flu. Do you cough?",
        "Tell me in order: what came first?",
        "DIAGNOSIS:",
        "检查：",
    ] {
        assert_eq!(cues::read(message), goes_on(&[], Some(message)), "{message}");
    }
}

#[test]
fn orders_are_read_from_a_line_or_a_list_and_kept_from_the_patient() {
    for (message, orders, question) in [
        ("检查：血常规、腹部CT（平扫，增强）。", &["血常规", "腹部CT（平扫，增强）"][..], None),
        ("我们先查一下。**检查:** 血常规；尿常规", &["血常规", "尿常规"], None),
        ("**ORDER: CBC, H. pylori test, and ECG.**", &["CBC", "H. pylori test", "ECG"], None),
        ("ORDER: CBC. Do you smoke?", &["CBC"], Some("Do you smoke?")),
        ("发烧吗？检查：血常规。检查：胸片", &["血常规", "胸片"], Some("发烧吗？")),
        ("Orders:\n\n1. **CBC**: for infection\n2. ECG\nAny pain?", &["CBC", "ECG"], Some("Any pain?")),
        ("检查：\n血常规\n请稍等。", &["血常规"], None),
    ] {
        assert_eq!(cues::read(message), goes_on(orders, question), "{message}");
    }
}

#[test]
fn the_doctor_hears_only_the_patients_own_turn() {
    let words = |text: &str, ran_on| Some(PatientsWords { text: text.to_owned(), ran_on });
    assert_eq!(patient::read("患者：三天了。\n医生：是肺炎。"), words("三天了。", true));
    assert_eq!(patient::read("Two days. **Doctor:** It is flu."), words("Two days.", true));
    assert_eq!(patient::read("医生，我问过别的医生：没事。"), words("医生，我问过别的医生：没事。", false));
    assert_eq!(patient::read("Doctor: Do you cough?"), None);
}

#[test]
fn a_patient_is_out_of_role_only_when_it_speaks_of_the_game() {
    for (text, is_out_of_role) in [
        ("The vignette does not say.", true),
        ("As an AI, I have no symptoms.", true),
        ("病历中没有提到这一点。", true),
        ("作为一个AI，我没有症状。", true),
        ("I don't know, nobody ever mentioned anything like that.", false),
        ("I work as an assistant manager, in case that matters.", false),
        ("我没注意，病历忘在家里了。", false),
    ] {
        assert_eq!(patient::words_out_of_role(text).is_some(), is_out_of_role, "{text}");
    }
}

#[test]
fn a_request_for_everything_gets_nothing_and_an_exact_name_needs_no_model() {
    for order in
        ["all tests", "All of the available test results", "everything", "所有检查", "全部的辅助检查", "辅助检查"]
    {
        assert_eq!(examiner::by_rule(order, &findings()), Some(Picked::TooBroad), "{order}");
    }
    assert_eq!(examiner::by_rule("ecg", &findings()), picked(&[3]));
    assert_eq!(examiner::by_rule("生化全套", &findings()), None);
    assert_eq!(examiner::by_rule("allergy tests", &findings()), None);
    assert_eq!(examiner::by_rule("ECG", &[]), picked(&[]));
}

#[test]
fn an_examiner_is_understood_only_where_all_it_names_is_on_the_list() {
    for (reply, expected) in [
        (r#"{"findings": ["血常规", "ecg"]}"#, picked(&[1, 3])),
        ("```json\n{'findings': [2]}\n```", picked(&[1])),
        (r#"Here it is: {"findings": "3. CT, chest"}"#, picked(&[2])),
        (r#"{"findings": []}"#, picked(&[])),
        ("CT, chest\n血常规、ECG", picked(&[1, 2, 3])),
        ("NONE", picked(&[])),
        (r#"{"findings": [1, 2, 3, 4]}"#, Some(Picked::TooBroad)),
        (r#"{"findings": ["血常规", "MRI"]}"#, None),
        (r#"{"findings": [0]}"#, None),
        ("血常规：正常", None),
        ("Not ECG.", None),
        ("", None),
    ] {
        assert_eq!(examiner::read(reply, &findings()), expected, "{reply}");
    }
}

proptest! {
    #![proptest_config(crate::seeded_cases(200))]
    #[test]
    fn any_reply_is_read_without_a_panic(reply in r"(检查|诊断|ORDER|医生|[：:。.?？、*\n（）{}\[\]1a肺 ’s-]){0,30}") {
        if let DoctorsMove::GoesOn { orders, to_the_patient } = cues::read(&reply) {
            prop_assert!(!orders.is_empty() || to_the_patient.is_some());
        }
        patient::read(&reply);
        examiner::read(&reply, &findings());
        DiagnosisNames::new(&reply, &[]).replaced_in(&reply, "-");
    }
}

fn shared(path: &str) -> String {
    let beside = || PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../shared");
    let folder = std::env::var_os("CLINJUDGE_SHARED").map_or_else(beside, PathBuf::from);
    std::fs::read_to_string(folder.join("data").join(path)).expect("the shared data is missing; see docs/testing.md")
}

fn shared_lines(path: &str) -> Vec<Value> {
    shared(path).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
#[ignore = "needs ../shared/data"]
fn the_leaks_that_were_counted_in_ai_hospitals_transcripts_are_found() {
    let mut found: BTreeMap<(String, &str), u64> = BTreeMap::new();
    for consultation in shared_lines("ai-hospital/consultations.jsonl") {
        let line = |message: &Value| {
            let speaker = match message["role"].as_str().unwrap() {
                "Doctor" => Speaker::Doctor,
                "Patient" => Speaker::Patient,
                _ => Speaker::Examiner,
            };
            Line::new(speaker, message["content"].as_str().unwrap())
        };
        let transcript =
            Transcript { lines: consultation["dialog_history"].as_array().unwrap().iter().map(line).collect() };
        let names = DiagnosisNames::new(consultation["main_diagnosis"].as_str().unwrap(), &[]);
        if let Some(leak) = transcript.first_leak(&names) {
            let role = if transcript.lines[leak.line].speaker == Speaker::Patient { "Patient" } else { "Reporter" };
            *found.entry((consultation["model"].as_str().unwrap().to_owned(), role)).or_default() += 1;
        }
    }
    println!("{found:?}");
    let expected: Value = serde_json::from_str(&shared("ai-hospital/expected.json")).unwrap();
    for (model, counts) in expected["consultations"].as_object().unwrap() {
        for role in ["Patient", "Reporter"] {
            let counted = counts["first_to_name_main_diagnosis"][role].as_u64().unwrap();
            assert!(found[&(model.clone(), role)] >= counted, "{model} {role}: {found:?}");
        }
    }
}

/// The data has no labels for this. A patient that says "vignette" is out of its role beyond doubt.
#[test]
#[ignore = "needs ../shared/data"]
fn craft_mds_patients_that_speak_of_their_vignette_are_flagged_and_spbenchs_scripted_ones_are_not() {
    let mut flagged = 0;
    for consultation in shared_lines("craft-md/rated-consultations.jsonl") {
        let turns = consultation["conversation"].as_str().unwrap().split("Patient-AI :").skip(1);
        let replies: Vec<&str> = turns.map(|turn| turn.split("Doctor-AI :").next().unwrap().trim()).collect();
        let is_flagged = replies.iter().any(|reply| patient::words_out_of_role(reply).is_some());
        assert!(is_flagged || !replies.iter().any(|reply| reply.contains("vignette")), "{replies:?}");
        flagged += usize::from(is_flagged);
    }
    println!("{flagged} of 180 are flagged");

    for script in shared_lines("spbench/cases.jsonl") {
        for exchange in script["dialogue"].as_array().unwrap() {
            assert_eq!(patient::words_out_of_role(exchange["answer"].as_str().unwrap_or_default()), None, "{exchange}");
        }
    }
}
