//! A hospital's sheet as doctors really fill it in, and its way through an export.

use serde_json::{Value, json};

use crate::support::json::text;
use crate::support::project::Project;

const INSPECT: &str = "--as consultation --rows 99 --json";

fn project_with(sheet: &str) -> Project {
    let project = Project::empty();
    project.write("sheet.csv", sheet);
    project
}

fn rows_of(project: &Project, file_and_flags: &str) -> Value {
    project.json(&format!("inspect {file_and_flags} {INSPECT}"))["rows"].clone()
}

#[test]
fn only_the_patients_own_disease_is_hidden_and_the_export_has_the_history_as_it_was_written() {
    let histories = [
        ("心肌梗死", "既往无心肌梗死。父亲死于心肌梗死。", "既往无心肌梗死。父亲死于心肌梗死。"),
        ("2型糖尿病", "否认高血压、糖尿病史。有糖尿病家族史。", "否认高血压、糖尿病史。有糖尿病家族史。"),
        ("2型糖尿病", "有糖尿病史5年", "有某种疾病史5年"),
        ("急性化脓性阑尾炎（K35.8）", "外院考虑阑尾炎。", "外院考虑某种疾病。"),
        ("肺炎", "母亲代诉患儿肺炎。不排除肺炎。", "母亲代诉患儿某种疾病。不排除某种疾病。"),
        (
            "Gout",
            "His father had gout. No fever; told he has gout.",
            "His father had gout. No fever; told he has 某种疾病.",
        ),
    ];
    let rows: String =
        histories.iter().map(|(diagnosis, history, _)| format!("不舒服,{history},{diagnosis}\n")).collect();
    let project = project_with(&format!("主诉,现病史,诊断\n{rows}"));
    let cases = rows_of(&project, "sheet.csv --out out.csv");
    for (position, (_, written, for_the_patient)) in histories.into_iter().enumerate() {
        assert_eq!(cases[position]["history"], for_the_patient);
        assert!(project.read("out.csv").contains(written), "{written}");
    }
    assert_eq!(rows_of(&project, "out.csv"), cases);
}

#[test]
fn results_in_the_history_are_moved_and_placeholders_are_neither_results_nor_diagnoses() {
    let project = project_with(
        "编号,主诉,现病史,既往史,体格检查,辅助检查,诊断\n\
         1,发热,发热伴尿痛。查体：体温：39℃，肾区叩痛。尿常规：白细胞+++。初步诊断：肾盂肾炎。,/,/,见附件,肾盂肾炎\n\
         2,水肿,一周。,无,无,\"尿蛋白：-\n皮疹：无\",肾病\n\
         3,头晕,一周。,,,,头晕待查\n",
    );
    let output = project.run(&format!("inspect sheet.csv {INSPECT}")).exits(0);
    let inspection = output.says("moved to the findings: 1.").says("counts as not recorded: 1, 2.").json();
    let cases = &inspection["rows"];
    assert_eq!(cases[0]["history"], "发热伴尿痛。初步诊断：某种疾病。");
    let moved = json!([{"name": "查体", "text": "体温：39℃，肾区叩痛。"}, {"name": "尿常规", "text": "白细胞+++。"}]);
    assert_eq!(cases[0]["findings"], moved);
    assert_eq!(cases[1]["findings"], json!([{"name": "尿蛋白", "text": "-"}, {"name": "皮疹", "text": "无"}]));
    assert_eq!(inspection["left_out"], json!([{"id": "3", "reason": "its diagnosis is not settled"}]));
}

#[test]
fn an_export_keeps_other_columns_and_takes_a_doctors_lines() {
    let project = project_with(
        "主诉,现病史,腹部超声,诊断,科室,评分细则\n腹痛,一天。,阑尾增粗,阑尾炎,普外,\"询问发热\n开止痛药（-2分）\"\n",
    );
    rows_of(&project, "sheet.csv --out out.csv");
    assert!(project.read("out.csv").contains("\"询问发热（1分）\n开止痛药（-2分）\",,普外"));

    project.edit("out.csv", "【腹部超声】阑尾增粗", "\"【腹部超声】阑尾增粗\n血常规：WBC 15\n肌钙蛋白：正常\"");
    let inspection = project.run(&format!("inspect out.csv {INSPECT}")).says("part of the finding above it").json();
    assert_eq!(inspection["unused"], json!(["科室"]));
    assert_eq!(text(&inspection["rows"][0]["findings"][1]["name"]), "血常规");
    let shown = project.run("--lang zh inspect out.csv --as consultation").stdout;
    assert!(shown.contains("检查结果 [腹部超声]: 阑尾增粗"), "{shown}");
}
