//! How consultation cases are read, shown and exported.

use serde_json::{Value, json};

use crate::support::json::list;
use crate::support::project::Project;

const RECORD: &str = "现病史\n（1）病史摘要\n女，40岁，右上腹痛两天，门诊以胆囊炎收入院。查体：墨菲征阳性。\n（2）主诉\n腹痛两天。\n\
                      体格检查\n体温：38℃。\n（1）既往史：有高血压。\n（2）专科查体：腹软。\n\
                      辅助检查\n（1）实验室检查\n血常规：白细胞高。\n（2）腹部超声：胆囊增大。\n辅助检查\n腹部CT\n\
                      治疗经过\n（1）辅助检查\n术后病理未见肿瘤。";

fn inspect(project: &Project, file_and_flags: &str) -> Value {
    project.json(&format!("inspect {file_and_flags} --as consultation --rows 9 --json"))
}

fn written_records() -> Value {
    let pairs = json!([{"question": "简述诊断。", "answer": "（1）诊断：急性胆囊炎。\n（2）诊断依据：略"}]);
    json!([
        {"id": 1, "title": "胆道疾病 案例分析-胆囊炎", "description": RECORD, "QA_pairs": pairs},
        {"id": 2, "title": "案例分析-痛风", "description": "现病史\n脚痛。\n辅助检查\n尿酸高。", "QA_pairs": []},
    ])
}

#[test]
fn a_written_record_is_split_by_its_headings_and_one_without_them_is_listed() {
    let project = Project::empty();
    project.write("cases.json", written_records().to_string());
    let inspection = inspect(&project, "cases.json");
    let expected = json!([{
        "id": "1",
        "title": "胆道疾病 案例分析-胆囊炎",
        "complaint": "腹痛两天。",
        "history": "女，40岁，右上腹痛两天，门诊以某种疾病收入院。\n既往史：有高血压。",
        "findings": [
            {"name": "查体", "text": "墨菲征阳性。"},
            {"name": "体格检查", "text": "体温：38℃。"},
            {"name": "专科查体", "text": "腹软。"},
            {"name": "实验室检查", "text": "血常规：白细胞高。"},
            {"name": "腹部超声", "text": "胆囊增大。"},
        ],
        "diagnosis": "急性胆囊炎",
        "other_names": ["胆囊炎"],
    }]);
    assert_eq!(inspection["rows"], expected);
    assert_eq!(inspection["left_out"], json!([{"id": "2", "reason": "no heading 体格检查"}]));
}

#[test]
fn an_export_reads_back_the_same_and_is_never_written_over() {
    let project = Project::empty();
    project.write("cases.json", written_records().to_string());
    for file in ["cases.xlsx", "cases.csv"] {
        let original = inspect(&project, &format!("cases.json --out {file}"));
        let read_back = inspect(&project, file);
        assert_eq!(read_back["rows"], original["rows"]);
        assert_eq!(read_back["left_out"], original["left_out"]);
    }
    project.run("inspect cases.json --as consultation --out cases.csv").exits(2).says("exists already");

    project.edit("cases.csv", "即可使用,,,", "即可使用,脚痛一天。,夜里开始痛。,");
    assert_eq!(inspect(&project, "cases.csv")["count"], 2);
}

#[test]
fn a_hospitals_sheet_is_read_by_the_names_of_its_columns() {
    let project = Project::empty();
    let sheet = "编号,年龄,主诉,现病史,既往史,体格检查,辅助检查,心电图,出院诊断\n\
                 7,60,胸痛,两小时前开始。,吸烟,血压：150/90,\"血常规：正常；肌钙蛋白测定：升高\n胸片：正常\n结论：无异常\",ST段抬高,心肌梗死\n\
                 8,50,头痛,昨天开始。,,,,,\n";
    project.write("sheet.csv", sheet);
    let inspection = inspect(&project, "sheet.csv");
    let case = &inspection["rows"][0];
    assert_eq!(case["history"], "年龄: 60\n两小时前开始。\n既往史: 吸烟");
    let findings: Vec<[&Value; 2]> =
        list(&case["findings"]).iter().map(|found| [&found["name"], &found["text"]]).collect();
    let expected = [
        ["体格检查", "血压：150/90"],
        ["血常规", "正常；"],
        ["肌钙蛋白测定", "升高"],
        ["胸片", "正常\n结论：无异常"],
        ["心电图", "ST段抬高"],
    ];
    assert_eq!(json!(findings), json!(expected));
    assert_eq!(inspection["left_out"], json!([{"id": "8", "reason": "no diagnosis"}]));

    project.edit("sheet.csv", "出院诊断", "结局");
    project.run("inspect sheet.csv --as consultation").exits(2).says("there is no `diagnosis`");
    assert_eq!(inspect(&project, "sheet.csv --column data.diagnosis=结局")["rows"][0], *case);
}
