//! The command line prints Chinese with `--lang zh`, and English without it whatever the locale.

use crate::support::project::{Output, Project};
use crate::support::server::{Request, Server};

const ASK: &str = "run cmb-clin --data cases.json --model a --model b --judge judge";

/// English sentences cannot do without these, and no flag, name or path in these tests is one of them.
const ENGLISH_WORDS: [&str; 16] = [
    "the", "is", "are", "of", "to", "and", "or", "for", "with", "not", "has", "cannot", "error", "warning", "usage",
    "default",
];

/// A command, with words that it prints in each language.
struct Spoken<'a> {
    command: &'a str,
    exit_code: i32,
    english: &'a str,
    chinese: &'a str,
}

fn succeeds<'a>(command: &'a str, english: &'a str, chinese: &'a str) -> Spoken<'a> {
    Spoken { command, exit_code: 0, english, chinese }
}

fn is_refused<'a>(command: &'a str, english: &'a str, chinese: &'a str) -> Spoken<'a> {
    Spoken { command, exit_code: 2, english, chinese }
}

/// Runs in a Chinese locale, and returns all that was printed.
#[track_caller]
fn printed(project: &Project, arguments: &str, exit_code: i32) -> String {
    let mut command = project.command(arguments);
    command.env("LANG", "zh_CN.UTF-8").env("LC_ALL", "zh_CN.UTF-8").env("LANGUAGE", "zh_CN");
    let output = Output::of(command.spawn().unwrap()).exits(exit_code);
    output.stdout + &output.stderr
}

#[track_caller]
fn assert_has_no_english(text: &str) {
    for word in text.split([' ', '\n', ':', ',', ';', '.', '[', '(', '：', '，', '；', '。', '（']) {
        assert!(!ENGLISH_WORDS.contains(&word.to_lowercase().as_str()), "`{word}` is in:\n{text}");
    }
}

#[track_caller]
fn assert_speaks_both(project: &Project, spoken: &Spoken) {
    let in_english = printed(project, spoken.command, spoken.exit_code);
    assert!(in_english.contains(spoken.english), "`{}` is not in:\n{in_english}", spoken.english);
    assert!(!in_english.contains(spoken.chinese), "`{}` is in:\n{in_english}", spoken.chinese);

    let in_chinese = printed(project, &format!("--lang zh {}", spoken.command), spoken.exit_code);
    assert!(in_chinese.contains(spoken.chinese), "`{}` is not in:\n{in_chinese}", spoken.chinese);
    assert!(!in_chinese.contains(spoken.english), "`{}` is in:\n{in_chinese}", spoken.english);
    assert_has_no_english(&in_chinese);
}

#[test]
fn results_notes_and_warnings_follow_the_flag() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 3, 2);
    project.write("ratings.csv", include_str!("../../examples/demo/ratings.csv"));
    let dry_run = format!("{ASK} --dry-run");
    let run = format!("{ASK} --out run");
    for spoken in [
        succeeds("demo", "To grade real models", "评测真实的模型"),
        succeeds("tasks", "Medical entities", "医学实体"),
        succeeds("doctor", "seconds", "耗时（秒）"),
        succeeds(&dry_run, "Nothing was called", "没有发出任何调用"),
        succeeds(&run, "warning: ", "警告："),
        succeeds("compare run", "a minus b", "a 减 b"),
        succeeds("report run", "Report: ", "报告："),
        succeeds("agree --run runs/demo --human ratings.csv", "The rule: ", "判定规则："),
        succeeds("audit --data cases.json --judge lexical", "Pass rates", "通过率"),
        succeeds("study new run --rater x --size 4", "skipped", "已跳过"),
        succeeds("cache", "replies", "条回复"),
        Spoken {
            command: "compare run --fail-under fluency=9",
            exit_code: 4,
            english: "Gate failed: ",
            chinese: "未通过门槛：",
        },
    ] {
        assert_speaks_both(&project, &spoken);
    }
}

#[test]
fn refusals_follow_the_flag() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 1, 1);
    project.write("broken.json", "[{}]");
    for spoken in [
        is_refused("init", "exists already", "已存在"),
        is_refused("study show nowhere", "no such study", "没有这个评分任务"),
        is_refused("report nowhere", "error: ", "错误："),
        is_refused("fetch nothing", "error: ", "错误："),
        is_refused("doctor --model jduge", "did you mean", "是否想写"),
        is_refused("run cmb-clin --data cases.json --model a", "error: ", "错误："),
        is_refused("run cmb-clin --data missing.json --model a --judge judge", "error: ", "错误："),
        is_refused("run cmb-clin --data broken.json --model a --judge judge", "error: ", "错误："),
    ] {
        assert_speaks_both(&project, &spoken);
    }
}

#[test]
fn mistakes_of_usage_follow_the_flag() {
    let project = Project::empty();
    for spoken in [
        is_refused("reprot", "unrecognized subcommand", "是否想写 `report`"),
        is_refused("demo --ou x", "unexpected argument", "无法识别参数 `--ou`"),
        is_refused("run exam", "required arguments", "缺少必需的参数：`--model <NAME>`"),
        is_refused("demo --out", "a value is required", "`--out <DIR>` 需要一个值"),
        is_refused("demo --out a --out b", "multiple times", "只能使用一次"),
        is_refused("grade exam --limit 1 --sample 1", "cannot be used with", "不能与 `--sample <N>` 同时使用"),
        is_refused("grade exam --jury vote", "possible values", "可选：`mean`、`median`"),
        is_refused("grade exam --explain=1", "no more were expected", "不接受多余的值 `1`"),
        is_refused("grade exam --limit few", "invalid digit", "请写一个非负整数"),
        is_refused("grade exam --budget much", "invalid float", "请写一个数字"),
        is_refused("grade exam --judge-samples 0", "0 is not in 1..=100", "0 不在 1 到 100 之间"),
        is_refused("grade exam --max-unscored 7", "write a percentage", "请写百分比"),
        is_refused("grade exam --fail-under 3", "write a metric", "请写指标和数值"),
        is_refused("agree --run r --scale 5-1", "write the lowest", "请写最低分和最高分"),
        is_refused("study --json", "requires a subcommand", "还需要一个命令"),
    ] {
        assert_speaks_both(&project, &spoken);
    }
}

#[test]
fn help_follows_the_flag() {
    let project = Project::empty();
    for spoken in [
        succeeds("--help", "Usage: ", "用法：clinjudge [OPTIONS] <COMMAND>"),
        succeeds("run -h", "Exams and suites", "考试与任务集："),
        succeeds("agree --help", "Stop at the first", "- refuse：遇到第一个即停止"),
        succeeds("help study new", "[default: 100]", "回答的总数（默认：100）"),
        is_refused("study", "Commands:", "命令："),
    ] {
        assert_speaks_both(&project, &spoken);
    }
}

#[test]
fn the_flag_may_stand_anywhere() {
    let project = Project::empty();
    for command in [
        "--lang zh cache show",
        "cache --lang zh show",
        "cache show --lang=zh",
        "cache --help --lang zh",
        "help cache --lang zh",
    ] {
        assert!(printed(&project, command, 0).contains("回复"), "{command}");
    }
}

#[test]
fn the_flag_still_chooses_the_reports_language_and_leaves_json_alone() {
    let project = Project::empty();
    let without_the_flag = project.run("demo --json").exits(0).stdout;
    assert!(without_the_flag.contains("\"results\""), "{without_the_flag}");
    assert!(project.read("runs/demo/report.html").contains("<html lang=\"zh-CN\""));
    assert_eq!(project.run("--lang en demo --json").exits(0).stdout, without_the_flag);
    assert!(project.read("runs/demo/report.html").contains("<html lang=\"en\""));
    assert_eq!(project.run("demo --json --lang zh").exits(0).stdout, without_the_flag);

    project.write("ratings.csv", include_str!("../../examples/demo/ratings.csv"));
    for command in ["tasks --json", "compare runs/demo --json", "agree --run runs/demo --human ratings.csv --json"] {
        let in_chinese = project.run(&format!("{command} --lang zh")).exits(0).stdout;
        assert!(in_chinese.starts_with(['{', '[']), "{command} printed: {in_chinese}");
        assert_eq!(in_chinese, project.run(command).exits(0).stdout, "{command}");
    }
}

#[test]
fn a_table_with_chinese_headings_lines_up() {
    let width = |line: &str| -> usize {
        // In these tables, every character from the ideographic space upwards takes two columns.
        line.chars().map(|character| if character >= '\u{3000}' { 2 } else { 1 }).sum()
    };
    let project = Project::empty();
    let output = project.run("demo --lang zh").exits(0).stdout;
    let table: Vec<&str> =
        output.lines().skip_while(|line| !line.starts_with('┌')).take_while(|line| !line.starts_with('└')).collect();
    assert!(table[1].contains("流畅性"), "{output}");
    for line in &table {
        assert_eq!(width(line), width(table[0]), "{output}");
    }
}
