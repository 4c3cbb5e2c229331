//! One refusal, worded for each front end and language.

use super::*;

kinds! {
    enum Example {
        NeedsAJudge { task: &'static str } => {
            settings: [Judge, Rubric],
            en: "{task} needs {Judge} for its {Rubric}",
            zh: "{task} 的 {Rubric} 需要 {Judge}",
        }
        NoAnswers => {
            settings: [Answers],
            en: "add {Answers}, or use `run`",
            zh: "请添加 {Answers}，或改用 `run`",
            service: {
                settings: [Answers, Model],
                en: "add {Answers} or {Model}",
                zh: "请添加 {Answers} 或 {Model}",
            },
        }
        Names { model: String, ids: Listed, id: i64, file: std::path::PathBuf, rater: String, cause: Refusal } => {
            en: "{model} {ids} {id} {file} {rater} {cause}",
            zh: "{model} {ids} {id} {file} {rater} {cause}",
        }
        Rows { count: usize } => {
            settings: [Data],
            en: "{count} rows of {Data} are blank",
            en_if_one: (count, "{count} row of {Data} is blank"),
            zh: "{Data} 中有 {count} 行为空",
        }
        Quotes { text: CaseText, share: f64 } => {
            en: "{share:.1}% say {text}",
            zh: "{share:.1}% 写着 {text}",
        }
    }
}

fn wording(language: Language, front_end: FrontEnd) -> Wording {
    Wording::new(language, front_end)
}

#[test]
fn a_setting_is_a_flag_a_field_or_a_label_by_the_front_end() {
    let notice = Notice::from(Example::NeedsAJudge { task: "t" });
    assert_eq!(notice.english(), "t needs --judge for its --rubric");
    assert_eq!(notice.words(wording(Language::English, FrontEnd::Api)), "t needs `judges` for its `rubric`");
    assert_eq!(notice.words(wording(Language::Chinese, FrontEnd::CommandLine)), "t 的 --rubric 需要 --judge");
    assert_eq!(notice.words(wording(Language::Chinese, FrontEnd::Page)), "t 的 “评分标准” 需要 “评审”");
    assert_eq!(notice.setting(), Some(Setting::Judge));
}

#[test]
fn the_service_can_have_advice_of_its_own() {
    assert_eq!(Example::NoAnswers.english(), "add --answers, or use `run`");
    assert_eq!(Example::NoAnswers.words(wording(Language::English, FrontEnd::Api)), "add `answers` or `models`");
}

#[test]
fn a_refusal_reads_from_the_outside_in_and_keeps_its_kind() {
    let refusal = Refusal::new(Example::NoAnswers).context(Verbatim("a.csv".to_owned()));
    assert_eq!(refusal.english(), "a.csv: add --answers, or use `run`");
    assert!(matches!(refusal.find(), Some(Example::NoAnswers)));
    assert_eq!(refusal.setting(), Some(Setting::Answers));
    assert_eq!(refusal.blaming(Setting::Data).setting(), Some(Setting::Answers));
}

#[test]
fn the_blame_nearest_to_the_cause_stands() {
    let refusal = Refusal::new(Verbatim("bad row".to_owned()));
    assert_eq!(refusal.setting(), None);
    assert_eq!(refusal.blaming(Setting::Key).blaming(Setting::Data).setting(), Some(Setting::Key));
}

#[test]
fn a_usual_error_of_the_system_has_chinese_words() {
    let missing: std::io::Result<()> = Err(std::io::ErrorKind::NotFound.into());
    let refusal = missing.context(Common::CannotRead { path: "a.csv".into() }).unwrap_err();
    assert_eq!(refusal.words(wording(Language::Chinese, FrontEnd::Api)), "无法读取 a.csv：文件或文件夹不存在");
}

#[test]
fn a_kept_notice_has_both_languages_and_can_leave_out_case_text() {
    let notice = Notice::from(Example::Quotes { text: CaseText::new("胸痛三天", 2), share: 12.34 });
    let stored = serde_json::to_string(&KeptNotice::new(&notice, FrontEnd::CommandLine)).unwrap();
    let kept: KeptNotice = serde_json::from_str(&stored).unwrap();
    assert_eq!(kept.name(), "Quotes");
    assert_eq!(kept.english(), "12.3% say 胸痛…");
    let shareable = Wording { language: Language::Chinese, quoting: Quoting::WithoutCaseText, ..Wording::default() };
    assert_eq!(kept.words(shareable), "12.3% 写着 …");
}

#[test]
fn only_a_count_of_one_is_in_the_singular() {
    let sentences = [0, 1, 11].map(|count| Example::Rows { count }.english());
    assert_eq!(sentences, ["0 rows of --data are blank", "1 row of --data is blank", "11 rows of --data are blank"]);
}

#[test]
fn a_long_list_counts_its_rest() {
    let listed: Listed = Listed::first(2, ["a", "b", "c", "d"]);
    assert_eq!(listed.english(), "a, b and 2 more");
    assert_eq!(listed.words(wording(Language::Chinese, FrontEnd::Page)), "a、b，另有 2 个");
}

fn without_case_text() -> Wording {
    Wording { quoting: Quoting::WithoutCaseText, ..Wording::default() }
}

#[test]
fn only_the_facts_that_are_declared_shareable_are_shared() {
    let notice = Notice::from(Example::Names {
        model: "qwen".to_owned(),
        ids: Listed::all(["住院号1", "住院号2"]),
        id: 910,
        file: "张三.csv".into(),
        rater: "王医生".to_owned(),
        cause: Refusal::new(Verbatim("胸痛".to_owned())).context(Example::NoAnswers),
    });
    let expected = "qwen … … … … add --answers, or use `run`: …";
    assert_eq!(notice.words(without_case_text()), expected);
    assert_eq!(KeptNotice::new(&notice, FrontEnd::CommandLine).words(without_case_text()), expected);
    assert!(notice.english().starts_with("qwen 住院号1, 住院号2 910 张三.csv 王医生 "));
}

#[test]
fn a_sentence_whose_facts_are_not_known_is_withheld_whole() {
    let kept: KeptNotice = serde_json::from_str(r#"{"kind": "Old", "en": "case 910", "zh": "病例 910"}"#).unwrap();
    for notice in [Notice::from(kept), Notice::from(Verbatim("case 910".to_owned()))] {
        assert_eq!([notice.english(), notice.words(without_case_text())], ["case 910", "…"]);
    }
}
