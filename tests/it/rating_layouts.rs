//! One set of model-written ratings, in each layout that people and their tools give it.

use rust_xlsxwriter::{Format, Workbook};
use serde_json::{Value, json};

use crate::support::json::{find, list, text};
use crate::support::project::{Project, assert_close};

/// Each entry is a case with 王医生's fluency and relevance, and then 李医生's.
const RATINGS: [(&str, [u8; 4]); 4] =
    [("k1", [1, 2, 1, 3]), ("k2", [4, 2, 3, 2]), ("k3", [2, 5, 3, 4]), ("k4", [5, 4, 5, 4])];
const RATERS: [&str; 2] = ["王医生", "李医生"];
const AGREE: &str = "agree --human h --judged j.csv --rubric cmb-clin --resamples 100 --json";

fn project() -> Project {
    let project = Project::empty();
    project.write("j.csv", "case,fluency,relevance\nk1,1,1\nk2,2,2\nk3,3,3\nk4,4,4\n");
    project
}

fn line_per_case(line: impl Fn(&str, [u8; 4]) -> String) -> String {
    RATINGS.iter().map(|&(case, scores)| line(case, scores) + "\n").collect()
}

/// `line` gets a case, a rater, and that rater's fluency and relevance.
fn line_per_rating(line: impl Fn(&str, &str, u8, u8) -> String) -> String {
    line_per_case(|case, [one, two, three, four]| {
        format!("{}\n{}", line(case, RATERS[0], one, two), line(case, RATERS[1], three, four))
    })
}

/// Writes each sheet from its CSV. Each of `merged` is a first and a last cell, by row and column.
fn write_workbook(project: &Project, sheets: &[(&str, String)], merged: &[[(u32, u16); 2]]) {
    let mut workbook = Workbook::new();
    for (name, table) in sheets {
        let sheet = workbook.add_worksheet().set_name(*name).unwrap();
        for &[(top, left), (bottom, right)] in merged {
            sheet.merge_range(top, left, bottom, right, "", &Format::new()).unwrap();
        }
        for (row, line) in (0..).zip(table.lines()) {
            for (column, cell) in (0..).zip(line.split(',')).filter(|(_, cell)| !cell.is_empty()) {
                sheet.write(row, column, cell).unwrap();
            }
        }
    }
    project.write("h", workbook.save_to_buffer().unwrap());
}

/// The raters' means rank 1 3 2 4 on fluency and 2 1 4 3 on relevance,
/// so Spearman is 1 - 6 * 2 / 60 and 1 - 6 * 4 / 60.
#[track_caller]
fn assert_all_is_read(project: &Project, flags: &str, warning: &str) {
    let agreement = project.json(format!("{AGREE} {flags}").trim());
    assert_eq!((&agreement["ratings"]["human"], &agreement["ratings"]["matched"]), (&json!(16), &json!(16)));
    for (dimension, spearman) in [("fluency", 0.8), ("relevance", 0.6)] {
        assert_close(
            &find(&agreement["results"], "dimension", dimension)["item"]["spearman"]["value"],
            spearman,
            1e-12,
        );
        assert_eq!(find(&agreement["humans"], "dimension", dimension)["raters"], 2);
    }
    let saved = project.read_json("runs/agreement/agreement.json");
    let is_kept = list(&saved["kept_warnings"]).iter().any(|kept| text(&kept["en"]).contains(warning));
    assert!(is_kept, "`{warning}` is not in {}", saved["warnings"]);
}

#[track_caller]
fn assert_text_is_read(content: &str, flags: &str, warning: &str) {
    let project = project();
    project.write("h", content);
    assert_all_is_read(&project, flags, warning);
}

fn four_columns() -> String {
    line_per_case(|case, [one, two, three, four]| format!("{case},{one},{two},{three},{four}"))
}

fn four_columns_by_dimension() -> String {
    line_per_case(|case, [one, two, three, four]| format!("{case},{one},{three},{two},{four}"))
}

#[test]
fn each_sheet_is_a_rater_and_a_sheet_of_means_is_none() {
    let project = project();
    let first = line_per_case(|case, scores| format!("{case},{},{},尚可", scores[0], scores[1]));
    let second = line_per_case(|case, scores| format!("{},{},{case}", scores[3], scores[2]));
    let sheets = [
        ("说明", "请按 1 到 5 分评分".to_owned()),
        ("Alice", format!("病例,流畅性,相关性,备注\n{first}")),
        ("Bob", format!("科室,内科,第一批\n相关性,流畅性,病例\n{second}")),
        ("汇总", "病例,流畅性\nk1,1\nk2,3.5".to_owned()),
    ];
    write_workbook(&project, &sheets, &[]);
    assert_all_is_read(&project, "", "one rater's: Alice, Bob");
    assert_all_is_read(&project, "", "were not read: 说明, 汇总");
}

#[test]
fn sheets_may_be_dimensions_or_parts_of_one_list() {
    let project = project();
    let sheet = |first: usize| {
        format!(
            "病例,王医生,李医生\n{}",
            line_per_case(|case, scores| format!("{case},{},{}", scores[first], scores[first + 2]))
        )
    };
    write_workbook(&project, &[("流畅性", sheet(0)), ("相关性评分", sheet(1))], &[]);
    assert_all_is_read(&project, "", "read as raters: 王医生, 李医生");

    let parts = [("上午", "病例,流畅性\nk1,1\nk2,4".to_owned()), ("下午", "病例,流畅性\nk3,2\nk4,5".to_owned())];
    write_workbook(&project, &parts, &[]);
    let agreement = project.run(AGREE).exits(0).says("were read as one rater's").json();
    assert_eq!((&agreement["humans"][0]["raters"], &agreement["results"][0]["n"]), (&json!(1), &json!(4)));
}

#[test]
fn a_merged_header_has_raters_over_dimensions_or_under_them() {
    let project = project();
    let merged = [[(0, 0), (1, 0)], [(0, 1), (0, 2)], [(0, 3), (0, 4)]];
    for table in [
        format!("病例,Alice,,Bob\n,流畅性,相关性,流畅性,相关性\n{}", four_columns()),
        format!("病例,流畅性（1-5）,,相关性（1-5）\n,Alice,Bob,Alice,Bob\n{}", four_columns_by_dimension()),
    ] {
        write_workbook(&project, &[("评分", table)], &merged);
        assert_all_is_read(&project, "", "read as raters: Alice, Bob");
    }
}

#[test]
fn a_header_of_two_storeys_needs_no_merged_cells() {
    for header in [
        "评分表,,,,\n病例,王医生,,李医生,\n,流畅性,相关性,流畅性,相关性",
        ",王医生,,李医生,\n病例,流畅性,相关性,流畅性,相关性",
        "病例,王医生,王医生,李医生,李医生\n病例,流畅性,相关性,流畅性,相关性",
    ] {
        assert_text_is_read(&format!("{header}\n{}", four_columns()), "", "read as raters: 王医生, 李医生");
    }
    let project = project();
    project.write("h", format!("病例,,王医生,,李医生\n,流畅性,相关性,流畅性,相关性\n{}", four_columns()));
    project.run(AGREE).exits(2).says("has no rater above it");
}

#[test]
fn a_heading_may_join_a_rater_and_a_dimension() {
    for header in [
        "病例,王医生-流畅性,王医生-相关性,李医生-流畅性,李医生-相关性",
        "病例,流畅性（医生1）,相关性（医生1）,流畅性（医生2）,相关性（医生2）",
        "case,alice_fluency,alice_relevance,bob_fluency,bob_relevance",
    ] {
        assert_text_is_read(&format!("{header}\n{}", four_columns()), "", "read as raters");
    }
}

#[test]
fn a_column_per_rater_leaves_out_the_column_of_their_mean() {
    let rows = line_per_case(|case, [one, two, three, four]| {
        format!("{case},流畅性得分,{one},{three},3\n{case},相关性,{two},{four},3")
    });
    assert_text_is_read(&format!("病例,维度,Alice,Bob,平均分\n{rows}"), "", "not read as scores: 平均分");

    let project = project();
    project.write("h", "病例,王医生,李医生\nk1,1,1\nk2,4,3\nk3,2,3\nk4,5,5\n");
    project.run(AGREE).exits(2).says("--column human.DIMENSION=SOURCE");
    project.write("j.csv", "case,fluency\nk1,1\nk2,2\nk3,3\nk4,4\n");
    let agreement = project.run(AGREE).exits(0).says("were joined to fluency").json();
    assert_close(&agreement["results"][0]["item"]["spearman"]["value"], 0.8, 1e-12);
}

#[test]
fn several_sources_for_one_dimension_are_raters() {
    let rows = line_per_case(|case, scores| format!("{case},{},{}", scores[0], scores[2]));
    let project = project();
    project.write("h", format!("单号,x,y\n{rows}"));
    project.run(AGREE).exits(2).says("--column human.case=SOURCE").says("单号,x,y");
    let columns = "--column human.case=单号 --column human.fluency=x --column human.fluency=y";
    let agreement = project.run(&format!("{AGREE} {columns}")).exits(0).says("read as raters: x, y").json();
    assert_close(&agreement["results"][0]["item"]["spearman"]["value"], 0.8, 1e-12);
}

#[test]
fn models_over_dimensions_are_not_raters() {
    let project = project();
    project.write("j.csv", "case,model,fluency\nk1,base,1\nk2,base,2\nk1,tuned,3\nk2,tuned,4\n");
    project.write("h", "病例,base,,tuned,\n,流畅性,相关性,流畅性,相关性\nk1,1,1,2,1\nk2,4,1,5,1\n");
    let agreement = project.run(AGREE).exits(0).says("models that were rated: base, tuned").json();
    assert_close(&agreement["results"][0]["item"]["spearman"]["value"], 0.8, 1e-12);
    assert_eq!(agreement["humans"][0]["raters"], 1);
}

#[test]
fn a_name_is_the_raters_only_if_it_tells_ratings_apart() {
    let rows = line_per_rating(|case, rater, fluency, relevance| format!("{case},{rater},{fluency},{relevance}"));
    assert_text_is_read(&format!("病例,姓名,流畅性得分,Relevance score\n{rows}"), "", "`姓名` was read as the rater");

    let project = project();
    project.write("h", format!("病例,谁,流畅性,相关性\n{rows}"));
    project.run(AGREE).exits(2).says("--column human.rater=SOURCE (the file has 病例, 谁, 流畅性, 相关性)");
    project.write("h", "病例,姓名,流畅性\nk1,患者甲,1\nk2,患者乙,4\nk3,患者丙,2\n");
    assert_eq!(project.run(AGREE).exits(0).says("not read as scores: 姓名").json()["humans"][0]["raters"], 1);
}

#[test]
fn rows_of_means_are_passed_over_with_or_without_a_label() {
    let rows =
        line_per_rating(|case, rater, fluency, relevance| format!("{case},{rater},{fluency}/5,{relevance}分（尚可）"));
    for closing in ["平均分,,3,#DIV/0!", ",合计：,24,26", ",,3.0,3.3", "k1,均值,1,2.5"] {
        assert_text_is_read(&format!("病例,评分者,流畅性,相关性\n{rows}{closing}\n"), "", "were passed over: row 10");
    }
    let project = project();
    project.write("h", format!("病例,评分者,流畅性,相关性\n{rows},,5,1\n"));
    project.run(AGREE).exits(2).says("row 10: `case` is blank");
}

#[test]
fn a_fraction_must_be_out_of_the_scales_top() {
    let project = project();
    project.write("h", "case,fluency\nk1,1/5\nk2,4/10\nk3,2/5\n");
    project.run(AGREE).exits(2).says("h: row 3: fluency is 4/10, but its scale goes up to 5");
    project.write("h", "case,fluency\nk1,1/10\nk2,4/10\nk3,2/10\n");
    project.run("agree --human h --judged j.csv").exits(2).says("give the scale with --scale");
}

fn annotation(user: Value, fluency: u8, relevance: u8) -> Value {
    json!({"id": 1, "completed_by": user, "was_cancelled": false, "lead_time": 3.5, "result": [
        {"from_name": "fluency", "type": "number", "value": {"number": fluency}},
        {"from_name": "relevance", "type": "choices", "value": {"choices": [format!("{relevance} - so so")]}},
        {"from_name": "why", "type": "textarea", "value": {"text": ["1、太长"]}},
    ]})
}

#[test]
fn label_studios_json_gives_its_annotations_and_not_its_predictions_or_data() {
    let mut tasks = vec![json!({"id": 90, "data": {"qid": "k9"}, "annotations": []})];
    for (case, [one, two, three, four]) in RATINGS {
        let mut cancelled = annotation(json!(9), 1, 1);
        cancelled["was_cancelled"] = json!(true);
        let account = json!({"id": 8, "email": "b@example.org"});
        tasks.push(json!({
            "id": 91,
            "data": {"qid": case, "meta": {"no": case}, "fluency": 1, "age": 3},
            "annotations": [annotation(json!(7), one, two), cancelled, annotation(account, three, four)],
            "predictions": [annotation(Value::Null, 5, 5)],
        }));
    }
    let tasks = json!(tasks).to_string();
    assert_text_is_read(&tasks, "", "skipped or cancelled are left out: 4");
    assert_text_is_read(&tasks.replace("qid", "other"), "--column human.case=data.meta.no", "cancelled");
}

#[test]
fn label_studios_flat_exports_are_read_and_its_own_ids_are_not_trusted() {
    let lines = line_per_rating(|case, rater, fluency, relevance| {
        let rated = json!([{"rating": fluency}]);
        let row = json!({
            "id": case, "age": 3, "fluency": rated, "relevance": relevance.to_string(),
            "annotator": rater, "annotation_id": 2,
        });
        row.to_string()
    });
    assert_text_is_read(&lines, "", "may be Label Studio's own number");
    let rows = line_per_rating(|case, rater, fluency, relevance| {
        format!(r#"3,5,{rater},{case},"[{{""rating"": {fluency}}}]",77,2.5,{relevance}"#)
    });
    let table = format!("age,annotation_id,annotator,case_id,fluency,id,lead_time,relevance\n{rows}3,,,k9,,78,,\n");
    assert_text_is_read(&table, "", "not read as scores: age.");
}

#[test]
fn a_survey_has_a_response_for_each_rating_or_for_each_rater() {
    const START: &str = "序号,提交答卷时间,所用时间,来源,来源详情,来自IP,总分";
    const CELLS: &str = "1,2026/3/2 9:00:00,3分10秒,微信,N/A,-,4";
    let rows =
        line_per_rating(|case, rater, fluency, relevance| format!("{CELLS},{rater},{case},{fluency},{relevance},10"));
    let header = "1、您的姓名：,2、请填写病例编号,3、请为回答的流畅性打分,4、相关性（1-5分）,5、工作年限";
    assert_text_is_read(&format!("{START},{header}\n{rows}{CELLS},王医生,k9,-3,(空),十年\n"), "", "问卷星");

    let questions = RATINGS
        .iter()
        .zip(1..)
        .map(|((case, _), number)| format!(",{number}、请评价病例{case}的回答—流畅性,{number}、相关性"));
    let mut table = format!("{START}{}\n", questions.collect::<String>());
    for first in [0, 2] {
        let scores = RATINGS.map(|(_, scores)| format!(",{},{}", scores[first], scores[first + 1]));
        table += &format!("{CELLS}{}\n", scores.concat());
    }
    assert_text_is_read(&table, "", "each of its 2 rows was read as another rater's");
}

#[test]
fn inspect_shows_whose_scores_each_column_holds() {
    let project = project();
    project.write("h", format!("病例,王医生,,李医生,\n,流畅性,相关性,流畅性,相关性\n{}", four_columns()));
    let inspection = project.json("inspect h --as ratings --rows 4 --json");
    assert_eq!(inspection["count"], 16);
    assert_eq!(inspection["rows"][3], json!({"case": "k1", "rater": "李医生", "dimension": "相关性", "score": 3.0}));
    assert_eq!(find(&inspection["columns"], "source", "李医生 › 流畅性")["name"], "流畅性");
    assert_eq!(inspection["unused"], json!([]));

    project.write("h", format!("病例,王医生,,李医生,\n,共情,安全,共情,安全\n{}", four_columns()));
    let inspection = project.json("inspect h --as ratings --rows 4 --json");
    assert_eq!(inspection["rows"][3], json!({"case": "k1", "rater": "李医生", "dimension": "安全", "score": 3.0}));
}
