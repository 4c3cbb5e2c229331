//! Files past a limit, and files that do not fit under a cap on memory.

use std::fs::File;

use parquet::data_type::Int32Type;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

use crate::support::project::{Output, Project};

const CASES: &str = "inspect input --as cases --json";
/// 1 GiB.
const CAP: &str = "-v 1048576";

fn project_with(input: impl AsRef<[u8]>) -> Project {
    let project = Project::empty();
    project.write("input", input);
    project
}

fn under_the_cap(project: &Project, arguments: &str) -> Output {
    Output::of(project.command_under_limit(CAP, arguments).spawn().unwrap())
}

#[test]
fn a_row_of_a_table_may_have_sixteen_mebibytes() {
    let with_a_note = |bytes: usize| project_with(format!("question,note\na,b\nc,{}\nd,e\n", "n".repeat(bytes)));
    // The rows before and after the long one do not count towards it, and none is lost.
    assert_eq!(with_a_note(15 << 20).json(CASES)["count"], 3);
    with_a_note(17 << 20).run(CASES).exits(2).says("the row that begins at line 3 is longer than 16 MiB");
}

#[test]
fn a_row_may_have_as_many_empty_cells_as_a_spreadsheet_saves() {
    let padding = ",".repeat(16_383);
    let quoted = format!("\"a \"\"b\"\"\n{}\"", ",".repeat(20_000));
    assert_eq!(project_with(format!("question{padding}\n{quoted}{padding}\nc{padding}\n")).json(CASES)["count"], 2);

    for delimiter in [",", ";", "\t"] {
        let cells = delimiter.repeat(20_000);
        project_with(format!("{cells}\n1\n")).run(CASES).exits(2).says("line 1 has more than 16384 cells");
        let in_a_later_row = project_with(format!("id{delimiter}question\n1{delimiter}a\n\n2{delimiter}b{cells}\n"));
        in_a_later_row.run(CASES).exits(2).says("line 4 has more than 16384 cells").says("2000 columns");
    }
}

#[test]
fn a_refusal_names_what_is_wrong_with_the_file() {
    project_with("[0, 1.5]").run(CASES).exits(2).says("a number stands where a row should");
    project_with(r#"[{"question": []}]"#).run(CASES).exits(2).says("(line 1): `question` holds a list");
    let refused = project_with("甲,乙\n1,头痛\n").run(&format!("{CASES} --lang zh")).exits(2);
    refused.says("、问题、参考回答").says("--column data.question=SOURCE");
}

#[test]
fn a_list_that_is_parsed_may_have_a_million_values() {
    let with_a_list =
        |name: &str| project_with(format!(r#"{{"question": "a", "{name}": [{}0]}}"#, "0,".repeat(1_000_000)));
    with_a_list("QA_pairs").run(CASES).exits(2).says("line 1: `QA_pairs` holds more than 1000000 values");
    with_a_list("QA_pairs").run(&format!("{CASES} --lang zh")).exits(2).says("包含的值超过 1000000 个");
    assert_eq!(with_a_list("unused").json(CASES)["count"], 1);

    let commas_in_a_text =
        format!(r#"{{"description": "", "QA_pairs": [{{"question": "\"{}"}}]}}"#, "a,".repeat(1_000_001));
    assert_eq!(project_with(commas_in_a_text).json(CASES)["count"], 1);
}

#[test]
fn an_object_may_have_a_million_members() {
    let object = format!(r#"{{{}"question": "a"}}"#, r#""":0,"#.repeat(1_000_000));
    project_with(object).run(CASES).exits(2).says("line 1: this object has more than 1000000 members");
}

#[test]
fn a_file_may_have_five_million_rows() {
    let schema = parse_message_type("message m { optional int32 question; }").unwrap();
    let mut writer = SerializedFileWriter::new(Vec::new(), schema.into(), Default::default()).unwrap();
    let mut group = writer.next_row_group().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<Int32Type>().write_batch(&[], Some(&vec![0; 5_000_001]), None).unwrap();
    column.close().unwrap();
    group.close().unwrap();
    project_with(writer.into_inner().unwrap()).run(CASES).exits(2).says("input: it has more than 5000000 rows");
}

#[test]
fn a_config_may_not_have_a_quarter_of_a_million_values() {
    let config = format!("blind_names = [{}]", "'a',".repeat(250_000));
    project_with(config).run("tasks --config input").exits(2).says("input has more than 250000 keys");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "a cap on memory is heeded only on Linux")]
fn what_does_not_fit_under_a_cap_on_memory_is_refused() {
    let project = project_with(format!("question,A,B,answer\n{}", "q,a,b,A\n".repeat(300)));
    project.write("clinjudge.toml", "[endpoints.e]\nbase_url = 'http://127.0.0.1:9'\n[models.m]\nendpoint = 'e'\n");
    let run = "run exam --data input --model m --dry-run";
    under_the_cap(&project, run).exits(0);
    // An item and its call count as 2 kB, against half of the cap.
    under_the_cap(&project, &format!("{run} --repeats 1000")).exits(2).says("300000 items");

    File::create(project.path("input")).unwrap().set_len(600 << 20).unwrap();
    under_the_cap(&project, CASES).exits(2).says("input: it is too large for the 1024 MiB of memory");
}
