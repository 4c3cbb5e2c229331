//! `agree`: ratings in the shapes that people bring, and what becomes of each.

use serde_json::{Value, json};

use crate::support::json::{assert_null, list, text};
use crate::support::project::{Project, RUN, assert_close};
use crate::support::server::{Server, verdict};

const AGREE: &str = "agree --human h.csv --judged j.csv --scale 1-5 --json";

/// The judge's ranks are 1 2 3 4 and the raters' 1 3 2 4, so Spearman is 1 - 6 * 2 / (4 * 15) = 0.8.
const LONG: &str = "case,rater,dimension,score\n\
                    1,x,fluency,1\n2,x,fluency,4\n3,x,fluency,2\n4,x,fluency,5\n\
                    1,y,fluency,1\n2,y,fluency,3\n";

fn project() -> Project {
    let project = Project::empty();
    project.write("j.csv", "case,rater,Fluency\n1,gpt,1\n2,gpt,2\n3,gpt,3\n4,gpt,4\n");
    project.write("h.csv", LONG);
    project
}

fn figures(agreement: &Value) -> Value {
    json!([list(&agreement["results"]), list(&agreement["humans"])])
}

#[test]
fn every_shape_of_the_same_ratings_gives_the_same_figures() {
    let project = project();
    let long = project.json(AGREE);
    assert_close(&long["results"][0]["item"]["spearman"]["value"], 0.8, 1e-12);

    let wide = "评分表\n序号;病例;评分者;流畅性（1-5）;备注\n\
                1;1;x;1,0;好\n2;2;x;４;\n3;3;x;2分;\n4;4;x;5;\n\
                5;1;y;1;\n6;2;y;3;\n7;3;y;;\n8;4;y;N/A;\n";
    let (in_gb18030, ..) = encoding_rs::GB18030.encode(wide);
    project.write("h.csv", in_gb18030);
    let from_wide = project.json(AGREE);
    assert_eq!(figures(&from_wide), figures(&long));
    assert_eq!(from_wide["ratings"]["blank_human"], 2);

    let rating = |(case, score)| json!({"case": case, "scores": {"fluency": score}});
    project.write_lines("x.json", [(1, 1), (2, 4), (3, 2), (4, 5)].map(rating));
    let mut workbook = rust_xlsxwriter::Workbook::new();
    let worksheet = workbook.add_worksheet();
    worksheet.write_row(0, 0, ["Case", "fluency"]).unwrap();
    worksheet.write_row_matrix(1, 0, [[1, 1], [2, 3]]).unwrap();
    workbook.save(project.path("y.xlsx")).unwrap();
    assert_eq!(figures(&project.json(&AGREE.replace("h.csv", "x.json --human y.xlsx"))), figures(&long));
}

#[test]
fn ratings_that_are_left_out_are_counted_and_named_by_row() {
    let project = project();
    project.write("h.csv", format!("{LONG}9,x,fluency,3\n3,y,fluency,0\n1,x,fluency,1\n"));
    let output = project.run(AGREE).exits(0);
    let agreement = output.says("h.csv: row 8 (case 9)").says("h.csv: row 9 (case 3): fluency is 0").json();
    assert_eq!(agreement["ratings"]["human"], 9);
    assert_eq!(agreement["ratings"]["matched"], 6);
    assert_eq!(agreement["ratings"]["repeated"], 1);
    assert_eq!(project.json(&format!("{AGREE} --off-scale keep"))["ratings"]["matched"], 7);
    project.run(&format!("{AGREE} --off-scale refuse")).exits(2).says("h.csv: row 9");
    assert_eq!(project.json(&format!("{AGREE} --scale 流畅性=0-5"))["ratings"]["matched"], 7);
    project.run(&AGREE.replace("--scale 1-5", "")).exits(0).says("No scale was given");
}

#[test]
fn ratings_that_cannot_be_trusted_are_refused() {
    for (humans, message) in [
        (format!("{LONG}1,x,fluency,2\n"), "h.csv: row 8: x gives fluency 2 for case 1, but 1 at h.csv: row 2"),
        (format!("{LONG}3,y,fluency,good\n"), "h.csv: row 8: fluency is `good`"),
        (format!("{LONG}3,y,fluency,inf\n"), "h.csv: row 8: fluency is `inf`"),
        (format!("{LONG}3,,fluency,1\n"), "`rater` is blank"),
        (LONG.replace("fluency", "safety"), "no human rating matches"),
        ("case,model,fluency\n1,a,1\n1,b,2\n".to_owned(), "add a `model` column"),
    ] {
        let project = project();
        project.write("h.csv", humans);
        project.run(AGREE).exits(2).says(message);
    }
    project().run(&format!("{AGREE} --scale fluancy=1-3")).exits(2).says("did you mean `fluency`?");
}

#[test]
fn a_runs_verdicts_are_checked_with_its_scales_and_texts_and_saved_beside_it() {
    // Case n gets an answer of n + 1 characters, and from the judge 5 - n.
    let server = Server::start(|request| {
        let case = (0..5).find(|case| request.text().contains(&format!("第{case}例"))).unwrap();
        if request.is_for_judge() {
            request.say(&verdict([5 - case; 4]))
        } else {
            request.say(&"字".repeat(usize::from(case) + 1))
        }
    });
    let project = Project::new(&server, 5, 2);
    project.json(RUN);
    project.write("h.csv", "病例,轮次,医学知识专业性\n0,2,5\n1,2,4\n2,2,3\n3,2,2\n4,2,6\n");
    let agreement = project.run("agree --human h.csv --run run --json").exits(0).says("off the scale 1-5").json();
    let result = &agreement["results"][0];
    assert_eq!(result["dimension"], "proficiency");
    assert_eq!(result["n"], 4);
    assert_eq!(result["item"]["spearman"]["value"], 1.0);
    assert_eq!(agreement["baselines"][0]["spearman"]["value"], -1.0);
    assert_eq!(result["verdict"]["label"], "too_few_ratings");
    assert_null(&result["system"]["spearman"], "value");
    assert_ne!(text(&result["system"]["spearman"]["reason"]), "");
    assert_eq!(list(&project.read_json("run/agreement.json")["rated"]).len(), 4);

    project.write("h.csv", "case,proficiency\n0,5\n");
    project.run("agree --human h.csv --run run").exits(2).says("add a `turn` column");
}
