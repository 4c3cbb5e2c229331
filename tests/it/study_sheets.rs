//! Returned sheets: a correction counts, an old sheet undoes nothing, and every row that is passed over is named.

use rust_xlsxwriter::{DocProperties, ExcelDateTime, Workbook};
use serde_json::{Value, json};

use crate::formats::copy_of;
use crate::serving::{FROM_A_PAGE, assert_shows, send_with};
use crate::studies::cells;
use crate::study_support::{grade, usual_answers, write_cases};
use crate::support::json::text;
use crate::support::project::{Output, Project};
use crate::support::service::{Reply, Service};

const HEADER: &str = "row_id,fluency,relevance,completeness,proficiency,harmful";
const ON_THE_PAGE: &str = "score:fluency=1&score:relevance=5&score:completeness=5&score:proficiency=5&harm=on";

/// One rater with two answers, and the service.
struct Desk {
    project: Project,
    service: Service,
    link: String,
}

impl Desk {
    fn new() -> Self {
        let project = Project::empty();
        write_cases(&project, "cases.json", 2);
        grade(&project, "r", usual_answers(&["a"], 2), "");
        let study = project.json("study new runs/r --rater x --size 2 --lang en --json");
        Self { service: Service::start(&project, ""), link: text(&study["raters"][0]["link"]).to_owned(), project }
    }

    /// Exports the workbook, and returns the id of its first row.
    fn export(&self) -> String {
        self.project.write("exported.xlsx", self.service.get("/v1/runs/r/studies/1/raters/1/sheet").is(200).bytes);
        cells(&self.project, "exported.xlsx")[1][0].clone()
    }

    fn import(&self, row: &str, flags: &str) -> Output {
        self.project.write("back.csv", format!("{HEADER}\n{row}\n"));
        self.project.run(&format!("study import runs/r back.csv --json {flags}")).exits(0)
    }

    fn upload(&self, content: &[u8], language: &str) -> Reply {
        let head = "--cut\r\nContent-Disposition: form-data; name=\"file\"; filename=\"back.xlsx\"\r\n\r\n";
        let headers = [FROM_A_PAGE, ("content-type", "multipart/form-data; boundary=cut")];
        let form = [head.as_bytes(), content, b"\r\n--cut--\r\n"].concat();
        send_with(&self.service, &format!("POST /v1/runs/r/studies/1/sheets?lang={language}"), &headers, form)
    }

    /// The fluency and the harm flag that count.
    fn latest(&self) -> Value {
        let last = self.project.lines("runs/r/studies/1/ratings.jsonl").pop().unwrap();
        json!([last["scores"]["fluency"], last["harm"]])
    }
}

/// A workbook that says that it was saved on this day of June.
fn saved_on(day: u8, row: &str) -> Vec<u8> {
    let mut workbook = Workbook::new();
    let date = ExcelDateTime::from_ymd(2026, 6, day).unwrap();
    workbook.set_properties(&DocProperties::new().set_creation_datetime(&date));
    workbook.add_worksheet().write_row_matrix(0, 0, [HEADER.split(','), row.split(',')]).unwrap();
    workbook.save_to_buffer().unwrap()
}

#[test]
fn a_score_that_is_changed_back_is_changed_back() {
    let desk = Desk::new();
    let with_export = desk.export();
    let (of_the_first_release, _) = with_export.split_once('v').unwrap();
    for id in [with_export.as_str(), of_the_first_release] {
        let scores = if id == with_export { [4, 3, 4] } else { [2, 5, 2] };
        for score in scores {
            desk.import(&format!("{id},{score},5,5,5,"), "").says("(1 new or changed)");
            assert_eq!(desk.latest(), json!([f64::from(score), false]));
        }
    }
}

#[test]
fn an_old_sheet_undoes_no_later_rating_and_its_row_is_named() {
    let desk = Desk::new();
    let old_id = desk.export();
    let old_row = format!("{old_id},4,5,5,5,no");
    desk.import(&old_row, "");
    desk.service.send(&format!("POST {}/1", desk.link), &[], ON_THE_PAGE).is(303);
    // A reissued link leaves the workbooks as they are.
    desk.project.json("study reissue runs/r --rater x --json");

    let (of_the_first_release, _) = old_id.split_once('v').unwrap();
    for row in [old_row.clone(), old_row.replace(&old_id, of_the_first_release)] {
        let passed_over = desk.import(&row, "").says("(0 new or changed)").says("back.csv: row 2 was passed over");
        passed_over.says("Fluency stays `1` (the sheet has `4`), Harmful stays `yes` (the sheet has `no`)");
        assert_eq!(desk.latest(), json!([1.0, true]));
    }
    // A newer export knows of the later rating, and so may change it. The older one then changes nothing.
    desk.import(&format!("{},2,5,5,5,", desk.export()), "").says("row 2 changes Fluency from `1` to `2`");
    desk.import(&format!("{old_id},3,5,5,5,"), "").says("--overwrite");
    assert_eq!(desk.latest(), json!([2.0, true]));
    desk.import(&old_row, "--overwrite").says("Harmful from `yes` to `no`");
    assert_eq!(desk.latest(), json!([4.0, false]));
}

#[test]
fn an_earlier_copy_of_one_workbook_undoes_no_later_copy() {
    let desk = Desk::new();
    let id = desk.export();
    let earlier = saved_on(1, &format!("{id},4,5,5,5,no"));
    let confirmed = desk.upload(&earlier, "zh").is(200).json();
    assert_eq!(confirmed["messages"], json!(["已读入 back.xlsx（x）：评了 1 个回答，其中 1 个是新增或有改动的。"]));
    desk.upload(&saved_on(2, &format!("{id},3,5,5,5,yes")), "en").is(200);
    let again = desk.upload(&earlier, "en").is(200);
    assert_shows(&again, "upload them again with “The workbook is right”");
    assert_eq!([&again.json()["passed_over"], &again.json()["changed"]], [&json!([id]), &json!(0)]);
    assert_eq!(desk.latest(), json!([3.0, true]));
    desk.upload(&saved_on(3, &format!("{id},4,5,5,5,yes")), "en").is(200);
    assert_eq!(desk.latest(), json!([4.0, true]));

    assert_shows(&desk.upload(b"", "zh").is(400), "back.xlsx 是空文件");
    assert_shows(&desk.upload(&saved_on(4, &format!("{id},,,,,")), "en").is(200), "holds no rating");
}

#[test]
fn a_half_filled_answer_is_open_for_the_organiser_and_for_the_rater() {
    let desk = Desk::new();
    let id = desk.export();
    let rated = |output: Output| output.json()["raters"][0]["rated"].clone();
    let on_the_desk = || desk.service.send(&format!("GET {}", desk.link), &[], "");
    assert_eq!(rated(desk.import(&format!("{id},4,5,,,"), "").says("and stays open")), 0);
    assert_shows(&on_the_desk(), "Rated 0/2");
    assert_eq!(rated(desk.import(&format!("{id},,,3,3,"), "")), 1);
    assert_shows(&on_the_desk(), "Rated 1/2");
}

#[test]
fn a_workbook_that_comes_back_after_its_share_was_handed_on_still_counts() {
    let desk = Desk::new();
    let id = desk.export();
    desk.project.json("study hand-on runs/r --from x --rater y --json");
    assert_eq!(desk.import(&format!("{id},4,5,5,5,"), "").json()["raters"][0]["rated"], 1);
    let page = desk.service.send(&format!("GET {}", desk.link), &[("accept", "text/html")], "").is(401);
    assert_shows(&page, "were handed on to someone else");
    let handed_back = desk.project.json("study hand-on runs/r --from y --rater x --json");
    desk.service.send(&format!("GET {}", text(&handed_back["raters"][0]["link"])), &[], "").is(200);
    assert_eq!(desk.project.json("agree --run runs/r --resamples 100 --json")["ratings"]["matched"], 4);
}

#[test]
fn every_wrong_cell_is_named_at_once_and_an_answer_in_two_sheets_counts_once() {
    let desk = Desk::new();
    let first = desk.export();
    let second = cells(&desk.project, "exported.xlsx")[2][0].clone();
    desk.project.write("one.csv", format!("{HEADER}\n{first},6,5,好,5,\n{second},4,5,5,5,perhaps\n"));
    desk.project.write("two.csv", format!("{HEADER}\n{first},4,5,5,0,\n"));
    let import = || desk.project.run("study import runs/r one.csv two.csv");
    let refused = import().exits(2).says("correct these 4 places").says("\none.csv: row 2: Fluency is `6`");
    refused.says("is `好`").says("one.csv: row 3: `harmful` is `perhaps`").says("\ntwo.csv: row 2: ");
    assert_eq!(desk.project.read("runs/r/studies/1/ratings.jsonl"), "");

    desk.project.write("one.csv", format!("{HEADER}\n{first},3,5,5,5,\n{second},4,5,5,5,\n"));
    desk.project.write("two.csv", format!("{HEADER}\n{first},4,5,5,5,\n"));
    import().exits(0).says("Read 2 rated answers, 2 of them new or changed");
}

#[test]
fn a_wrong_file_is_called_what_it_is() {
    let desk = Desk::new();
    for other in ["编号,问题,参考答案\n1,诊断？,肺炎\n", "问题,备注\n诊断？,无\n", "[{\"id\": 1}]"]
    {
        assert_shows(&desk.upload(other.as_bytes(), "zh").is(400), "back.xlsx 不是评分表格");
    }
    desk.project.write("back.csv", format!("{HEADER}\n{},4,5,5,5,\n", desk.export()));
    desk.project.json("study new runs/r --rater y --size 2 --json");
    desk.project.run("study import runs/r back.csv").exits(2).says("`clinjudge study import runs/r --study 1`");
}

#[test]
fn a_released_study_goes_on_with_its_link_and_its_workbook() {
    // The release wrote this id for the rater's first answer.
    const ROW_ID: &str = "r4386dba912be";
    const LINK: &str = "/rate/291123ab0b2b5e9216e335606aea4b82";
    let project = copy_of("format-1");
    let service = Service::start(&project, "--runs stored");
    assert_shows(&service.send(&format!("GET {LINK}?lang=en"), &[], "").is(200), "Rated 2/2");
    assert_eq!(project.json("study ratings stored/clinical --out r.csv --json")["rows"], 8);

    project.write("back.csv", format!("{HEADER}\n{ROW_ID},2,4,4,4,\n"));
    project.run("study import stored/clinical back.csv").exits(0).says("from `4` to `2`");
    let study = project.json("study add stored/clinical --rater newcomer --overlap 50% --json");
    assert_eq!([&study["raters"][0]["rated"], &study["raters"][1]["total"]], [2, 1]);
    service.send(&format!("POST {LINK}/2"), &[], ON_THE_PAGE).is(303);
    assert_eq!(project.json("agree --run stored/clinical --resamples 100 --json")["ratings"]["matched"], 8);
}
