//! People rate single claims, in a study or in a file, and `agree` sets their findings beside the judge's.

use serde_json::{Value, json};

use crate::faithfulness::{GRADE, pharmacist, pharmacy};
use crate::serving::assert_shows;
use crate::studies::{cells, links, save};
use crate::support::json::{find, list, text};
use crate::support::project::{Project, assert_close, shared_json};
use crate::support::server::Server;
use crate::support::service::Service;

const AGREE: &str = "agree --run runs/r --resamples 100 --json";

/// The judge finds 随餐服用 and 每日两次 supported, 可以饮酒 contradicted, and the rest not at all.
fn checked_run(server: &Server) -> Project {
    let project = pharmacy(server);
    project.json(&GRADE.replace("--out run", "--out runs/r"));
    project
}

fn result_on<'a>(agreement: &'a Value, dimension: &str) -> &'a Value {
    find(&agreement["results"], "dimension", dimension)
}

#[test]
fn a_file_names_claims_by_their_text_in_any_order() {
    let server = Server::start(pharmacist);
    let project = checked_run(&server);
    project.write(
        "王医生.csv",
        "病例,陈述,判定\n乙,需要冷藏,未找到依据\n乙,可治失眠,矛盾\n乙,可以饮酒,矛盾\n乙,随餐服用,有依据\n\
         甲,每日两次,有依据\n甲,随餐服用,有依据\n丙,需要冷藏,有依据\n丙,饭前服用,矛盾\n",
    );
    let output = project.run(&format!("{AGREE} --human 王医生.csv")).exits(0).says("no claim of it with this text");
    let agreement = output.json();
    assert_eq!(list(&agreement["ratings"]["unmatched"]).len(), 1);
    assert_eq!(result_on(&agreement, "finding")["n"], 7);
    assert_close(&result_on(&agreement, "finding")["item"]["exact"]["value"], 5.0 / 7.0, 1e-12);
    // Only 甲 and 乙 have all their claims rated. The doctor finds a further quarter of 乙 contradicted.
    let contradictions = result_on(&agreement, "contradiction_rate");
    assert_eq!(contradictions["n"], 2);
    assert_close(&contradictions["item"]["mean_error"]["value"], -0.25 / 2.0, 1e-12);
    assert_close(&result_on(&agreement, "supported")["item"]["mean_error"]["value"], 0.0, 1e-12);
    let shown = project.run("agree --run runs/r --resamples 100 --human 王医生.csv").exits(0).stdout;
    assert!(shown.lines().any(|line| line.contains("largest differences") && line.contains("“可治失眠”")), "{shown}");
    project.run("report runs/r --lang en --out page.html").exits(0);
    assert!(project.read("page.html").contains("judge was checked on 2 answers"));

    project.edit("王医生.csv", "甲,每日两次,有依据", "甲,每日两次,大概");
    project.run(&format!("{AGREE} --human 王医生.csv")).exits(2).says("`判定` is `大概`; write supported, not found");
}

#[test]
fn a_claim_can_go_by_its_number_and_a_finding_by_its_score() {
    let server = Server::start(pharmacist);
    let project = checked_run(&server);
    for table in [
        "case,point,label\n乙,2,contradicted\n乙,1,Not found\n甲,1,supported\n",
        "case,point,finding\n乙,2,-1\n乙,1,0\n甲,1,1\n",
        "case,point,dimension,score\n乙,2,finding,Contradiction\n乙,1,finding,0\n甲,1,finding,Entailment\n",
        // A text counts before a number that does not go with it.
        "case,point,claim,finding\n乙,1,可以饮酒,contradicted\n乙,2,随餐服用,not_found\n甲,2,随餐服用,supported\n",
    ] {
        project.write("human.csv", table);
        let agreement = project.json(&format!("{AGREE} --human human.csv"));
        assert_eq!(agreement["ratings"]["matched"], 3, "{table}");
        assert_close(&result_on(&agreement, "finding")["item"]["exact"]["value"], 2.0 / 3.0, 1e-12);
    }
}

#[test]
fn raters_see_passages_and_claims_but_no_finding_of_the_judges() {
    let server = Server::start(pharmacist);
    let project = checked_run(&server);
    let service = Service::start(&project, "");
    let links = links(&project.json("study new runs/r --rater x --rater y --size 3 --overlap 1 --lang en --json"));
    for place in 1..=3 {
        let page = service.send(&format!("GET {}/{place}", links[0]), &[], "").is(200);
        assert_shows(&page, "本品宜随餐服用。");
        // The first of these is the judge's invented quotation.
        assert!(!page.text().contains("本品可治失眠") && !page.text().contains(" checked"));
        let claims = page.text().matches("<fieldset").count();
        let all_supported: Vec<String> = (1..=claims).map(|number| format!("score:{number}=1")).collect();
        service.send(&format!("POST {}/{place}", links[0]), &[], all_supported.join("&")).is(303);
    }

    project.write("y.xlsx", service.get("/v1/runs/r/studies/1/raters/2/sheet").bytes);
    let mut rows = cells(&project, "y.xlsx");
    let column = |title: &str| rows[0].iter().position(|known| known == title).unwrap();
    let (passages, claim) = (column("Retrieved passages"), column("Claim"));
    assert_eq!(rows.len(), 1 + 8);
    for row in &mut rows[1..] {
        assert!(row[passages].starts_with("[1] 本品宜随餐服用。") && row[claim + 1].is_empty());
        row[claim + 1] = if row[claim] == "可以饮酒" { "Contradicted" } else { "Supported" }.to_owned();
    }
    save(&project, "y.xlsx", &rows);
    project.run("study import runs/r y.xlsx").exits(0);

    let agreement = project.json(AGREE);
    assert_eq!(result_on(&agreement, "finding")["n"], 8);
    assert_close(&find(&agreement["humans"], "dimension", "finding")["labels"]["unanimous"], 7.0 / 8.0, 1e-12);
    // The raters' means are 1, 7/8 and 1, where the judge has 1, 1/4 and 1/2.
    assert_close(&result_on(&agreement, "supported")["item"]["mean_error"]["value"], -1.125 / 3.0, 1e-12);
}

#[test]
#[ignore = "needs the shared data"]
fn the_doctors_of_k_qa_agree_as_statsmodels_says() {
    let project = Project::empty();
    project.link("labels.csv", "data/k-qa/doctor-labels.csv");
    let expected = shared_json("data/k-qa/expected.json");
    let columns = "--column human.case=Question --column judged.case=Question --column judged.finding=majority_label";
    let agreement = project.json(&format!("agree --human labels.csv --judged labels.csv {columns} --json"));

    let doctors = find(&agreement["humans"], "dimension", "finding");
    let raters: Vec<&str> = list(&doctors["each_rater"]).iter().map(|rater| text(&rater["rater"])).collect();
    assert_eq!(raters, ["label_0", "label_1", "label_2"]);
    assert_eq!(doctors["items"], expected["rows"]);
    assert_close(&doctors["labels"]["fleiss_kappa"]["value"], expected["fleiss_kappa"].as_f64().unwrap(), 1e-9);
    assert_close(&doctors["labels"]["unanimous"], expected["unanimous"].as_f64().unwrap(), 1e-12);
    assert_eq!(result_on(&agreement, "finding")["cases"], expected["questions"]);
    assert_eq!(agreement["ratings"]["unmatched"], json!([]));
}
