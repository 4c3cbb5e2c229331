//! Damaged text files, each given to every reader: it gives a result, or a refusal that names the file.

use std::slice;

use proptest::prelude::{TestCaseError, proptest};
use proptest::sample::select;

use super::effort::scaled_cases;
use super::mutation::{edits, mutated, text_like};
use super::support::{FILE_NAME, TASKS, check_outcome};
use crate::analysis::agreement::{Ratings, Scales, Vocabulary};
use crate::domain::case::{Case, Turn};
use crate::domain::notice::Result;
use crate::domain::rubric::Rubric;
use crate::domain::task::Task;
use crate::input::answers::{AnswerFile, SuppliedAnswers};
use crate::input::dialogues::{self, Turns};
use crate::input::promptcblue::{self, OtherTasks};
use crate::input::slices::SliceReader;
use crate::input::{InputFile, cases, consultations, exams, key_points, keyed, labels, parse_toml, passages, ratings};
use crate::settings::config::Config;

const FILES: &[&str] = &[
    r#"[{"id": 1, "description": "发热", "QA_pairs": [{"question": "诊断？", "answer": "肺炎"}]}]"#,
    "题目表\n编号,轮次,病例描述,问题,答案\n1,1,\"发热,\n三天\",诊断？,肺炎\n1,2,,治疗？,休息\n",
    concat!(
        r#"{"id": 1, "messages": [{"role": "user", "content": "咳"}, "#,
        r#"{"role": "assistant", "content": [{"text": "水"}]}]}"#,
    ),
    "case;turn;model;rater;fluency;准确性\n1;1;a;r1;4,5;５分\n2;1;a;r2;;n/a\n",
    r#"{"case": 1, "rater": "r", "repeat": 0, "scores": {"a": 4}} {"case": 2, "dimension": "a", "score": 3}"#,
    concat!(
        r#"{"data": [{"id": 1, "question": "题", "question_type": "多项", "#,
        r#""option": {"B": "乙", "A": "甲"}, "answer": ["A"]}]}"#,
    ),
    "Question,Options,Answer\n题,\"A 甲\nB 乙\",B\n题,（A）甲；Ｂ、乙,甲\n",
    "id\t题目\tA\tB\t答案\tmodel_answer\n1\t题\t甲\t乙\tB\tA\n2.0\t题\t甲\t乙\tA\tB\n",
    r#"{"text": "肺炎", "entities": [{"start_idx": 0, "end_idx": 1, "type": "dis", "entity": "肺炎"}]}"#,
    concat!(
        r#"{"text": "他说他", "label": "true", "#,
        r#""target": {"span1_index": 0, "span1_text": "他", "span2_index": 2, "span2_text": "他"}}"#,
    ),
    r#"{"sample_id": "s1", "task_dataset": "CHIP-STS", "input": "问", "target": "是的", "answer_choices": ["是的"]}"#,
    r#"{"paragraphs": [{"context": "文", "qas": [{"id": 1, "question": "问", "answers": [{"text": "文"}]}]}]}"#,
    r#"{"content": ["他#idiom1#了"], "candidates": ["一心一意", "三心二意"]}"#,
    r#"{"id": 1, "complaint": "咳", "history": "三天", "findings": {"胸片": "阴影"}, "diagnosis": "肺炎"}"#,
    r#"[{"id": 1, "title": "肺炎", "description": "主诉\n咳\n现病史\n三天\n体格检查\n啰音\n辅助检查\n（1）胸片：阴影"}]"#,
    r#"[[["文"], [{"question": "问", "choice": ["甲", "乙"], "answer": "乙"}], "1"]]"#,
    r##"{"#idiom1#": 1, "1": 0, "CHIP-STS": [{"sample_id": "s1", "answer": "是的"}]}"##,
];

const TOML: &[&str] = &[
    include_str!("../../rubrics/tasks/cblue/cmeee.toml"),
    "name = '床旁'\n[[dimensions]]\nname = 'a'\nmin = 1\nmax = 5\nstep = 0.5\nweight = 2\naliases = ['甲']\n",
    "[endpoints.lab]\nbase_url = 'http://127.0.0.1:8000/v1'\nrpm = 600\ntimeout_s = 1\n\
     [models.m]\nendpoint = 'lab'\nmodel = 'm'\n",
];

fn task(name: &str) -> &'static Task {
    TASKS.iter().find(|task| task.name == name).unwrap()
}

fn slices() -> SliceReader {
    SliceReader::new(["id", "question", "messages.role"].map(str::to_owned))
}

fn read_as_side_file(file: &InputFile) -> Result<(), TestCaseError> {
    let one_case = Case { id: "1".to_owned(), turns: vec![Turn::default()], ..Case::default() };
    check_outcome(&key_points::add_key_points(file, &mut [one_case]))?;
    let scales = Scales { rubric: None, fallback_names: crate::domain::rubric::tests::cmb(), given: Vec::new() };
    let vocabulary = Vocabulary::for_humans(&scales, &Ratings::default());
    check_outcome(&ratings::read(file, "rater", &vocabulary, &mut Ratings::default()))?;
    check_outcome(&labels::read(file))?;
    check_outcome(&labels::read_terms(file))?;
    check_outcome(&dialogues::read_answered(file, Turns::Last, &mut slices()))?;
    check_outcome(&dialogues::read_answered(file, Turns::Whole, &mut slices()))?;
    check_outcome(&passages::read_chid(file, Some(file)))
}

fn read_as_data_and_answers(file: &InputFile) -> Result<(), TestCaseError> {
    let rows = |name| keyed::read_rows(file, task(name), &mut slices()).map(|(cases, _)| cases);
    let prompts =
        promptcblue::read(file, slice::from_ref(task("promptcblue/chip-sts")), OtherTasks::Refused, &mut slices());
    for (name, cases) in [
        ("cmb-clin", cases::read(file, &mut slices())),
        ("dialogue", dialogues::read_questions(file, Turns::All, &mut slices())),
        ("consultation", consultations::read(file, &mut slices())),
        ("exam", exams::read_questions(file, task("exam"), &mut slices())),
        ("cmb-exam", exams::read_keys(file, task("cmb-exam"), &mut slices())),
        ("cblue/cmeee", rows("cblue/cmeee")),
        ("clue/cluewsc2020", rows("clue/cluewsc2020")),
        ("promptcblue/chip-sts", prompts.map(|prompts| prompts.by_task.concat())),
        ("clue/cmrc2018", passages::read_cmrc(file)),
        ("clue/chid", passages::read_chid(file, None)),
        ("clue/c3", passages::read_c3(file, 0)),
    ] {
        let tasks = slice::from_ref(task(name));
        // A submission is often the data itself, with its answers filled in.
        let answers = AnswerFile::read(file, tasks, Some(0), "m");
        check_outcome(&cases)?;
        check_outcome(&answers)?;
        if let Ok(cases) = cases
            && let Ok(answers) = answers
            && !cases.is_empty()
        {
            check_outcome(&SuppliedAnswers::default().join(answers, tasks, &cases, &[Some(0)]))?;
        }
    }
    Ok(())
}

proptest! {
    #![proptest_config(scaled_cases(500))]

    #[test]
    fn text_files(sample in select(FILES), edits in edits()) {
        let file = InputFile::from_bytes(FILE_NAME, mutated(sample.as_bytes(), &edits));
        read_as_side_file(&file)?;
        read_as_data_and_answers(&file)?;
    }

    /// Of the checks that follow the parsing it is only asked that they do not panic.
    #[test]
    fn toml_files(text in text_like(TOML)) {
        check_outcome(&Config::parse(FILE_NAME, &text))?;
        check_outcome(&parse_toml::<Rubric>(FILE_NAME, &text).map(Rubric::checked))?;
        check_outcome(&parse_toml::<Task>(FILE_NAME, &text).map(|task| task.check()))?;
    }
}
