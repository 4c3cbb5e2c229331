//! The rater's page: drafts, stale pages, pasted links, and rating in a browser with every interruption.

use serde_json::{Value, json};

use crate::serving::assert_shows;
use crate::support::json::text;
use crate::support::project::Project;
use crate::support::server::{Request, Server};
use crate::support::service::{Reply, Service};

const STUDY: &str = "runs/r/studies/1";
const ALL_FOUR: &str = "score:fluency=5&score:relevance=4&score:completeness=3&score:proficiency=2";
const NOTHING_SHOWN: &str = "shown={}";
const FIVE_SCALES: &str = "name = 'scales'
dimensions = [
    { name = 'ten', min = 0, max = 10 },
    { name = 'halves', min = 1, max = 5, step = 0.5 },
    { name = 'five', min = 1, max = 5 },
    { name = 'hundred', min = 0, max = 100 },
    { name = 'signed', min = -2, max = 2 },
]";

/// A study with one rater, and the service that shows it.
struct Desk {
    project: Project,
    service: Service,
    link: String,
}

impl Desk {
    /// The project has a run in `runs/r`.
    fn open(project: Project, language: &str) -> Self {
        let study = project.json(&format!("study new runs/r --rater 王医生 --size 8 --lang {language} --json"));
        let link = text(&study["raters"][0]["link"]).to_owned();
        Self { service: Service::start(&project, ""), project, link }
    }

    /// Each case has two turns, and a description that fills a phone's screen.
    fn of_long_cases(language: &str) -> Self {
        let server = Server::start(Request::usual);
        let project = Project::new(&server, 4, 2);
        project.edit("cases.json", "病情。", &"病情：反复上腹痛三月，餐后加重，伴反酸。".repeat(25));
        project.json("run cmb-clin --data cases.json --model a --judge judge --out runs/r --json");
        Self::open(project, language)
    }

    fn page(&self, tail: &str) -> Reply {
        self.service.send(&format!("GET {}{tail}", self.link), &[], "")
    }

    fn send(&self, place: usize, form: &str) -> Reply {
        self.service.send(&format!("POST {}/{place}", self.link), &[], form)
    }

    fn ratings(&self) -> Vec<Value> {
        self.project.lines(&format!("{STUDY}/ratings.jsonl"))
    }

    fn play(&self, name: &str) {
        self.project
            .python("tests/browser/rating.py", &format!("{name} {STUDY} {}{}", self.service.address, self.link));
    }
}

#[test]
fn what_is_half_filled_is_kept_counts_for_nothing_and_stays_open() {
    let desk = Desk::of_long_cases("zh");
    let back = desk.send(2, "back=1&score:fluency=4&harm=on&comment=想一想").is(303);
    assert_eq!(back.header("location"), format!("{}/1", desk.link));
    assert_shows(&desk.page("/2"), "value=\"4\" data-key=\"4\" checked");
    assert_shows(&desk.page("/2"), ">想一想</textarea>");
    assert!(desk.ratings().is_empty());

    desk.send(3, "skip=1&score:fluency=1&harm=on").is(303);
    desk.send(4, "skip=1").is(303);
    assert_eq!(desk.ratings()[0]["scores"], json!({}));
    assert_eq!(desk.ratings()[0]["harm"], true);
    for (place, state) in [(1, "open"), (2, "unsaved"), (3, "unsaved"), (4, "skipped")] {
        assert_shows(&desk.page(""), &format!("class=\"{state}\" href=\"{}/{place}\"", desk.link));
    }
    assert_eq!(desk.project.json("study show runs/r --json")["raters"][0]["skipped"], 1);

    desk.send(2, "discard=1").is(303);
    assert_shows(&desk.page("/2"), "\"></textarea>");
}

#[test]
fn a_stale_page_changes_only_what_was_changed_on_it() {
    let desk = Desk::of_long_cases("en");
    desk.send(1, &format!("{NOTHING_SHOWN}&{ALL_FOUR}&harm=on&comment=first")).is(303);
    desk.send(1, &format!("{NOTHING_SHOWN}&score:fluency=1&comment=second")).is(303);
    let rating = &desk.ratings()[1];
    assert_eq!(rating["scores"], json!({"fluency": 1.0, "relevance": 4.0, "completeness": 3.0, "proficiency": 2.0}));
    assert_eq!(rating["harm"], true);
    assert_eq!(rating["comment"], "first\nsecond");

    desk.send(1, r#"shown={"harm":"on"}"#).is(303);
    assert_eq!(desk.ratings()[2]["harm"], false);
    desk.send(1, &format!("answer=another&{ALL_FOUR}")).is(409);
}

#[test]
fn a_link_works_with_what_a_message_sticks_to_it() {
    let desk = Desk::of_long_cases("zh");
    for tail in ["/", "。", ".", ")", "/。", "，请于3日内完成", "%20"] {
        assert_eq!(desk.page(tail).is(307).header("location"), desk.link, "{tail}");
    }
    assert_eq!(desk.page("/2/?lang=en").is(307).header("location"), format!("{}/2?lang=en", desk.link));
    desk.page("/2/other").is(401);
    desk.page("0。").is(401);
}

#[test]
fn the_patients_earlier_words_are_in_sight() {
    let project = Project::empty();
    let said = |role: &str, content: &str| json!({"role": role, "content": content});
    let messages = [
        said("user", "胸痛两小时"),
        said("assistant", &"请说。".repeat(99)),
        said("user", "怎么办"),
        said("assistant", "急诊"),
    ];
    project.write_lines("log.json", [json!({"id": 1, "model": "ward", "messages": messages})]);
    let server = Server::start(Request::usual);
    project.configure(&server, "", "");
    project.json("grade dialogue --data log.json --judge judge --out runs/r --json");
    let desk = Desk::open(project, "zh");
    let pages = desk.page("/1").text() + &desk.page("/2").text();
    assert!(pages.contains("<details id=\"history\" open>") && pages.contains("胸痛两小时"));
    assert!(!pages.contains("class=\"given earlier\""));
}

#[test]
#[ignore = "needs Chromium"]
fn nothing_is_lost_on_a_phone_in_chinese() {
    Desk::of_long_cases("zh").play("phone");
}

#[test]
#[ignore = "needs Chromium"]
fn nothing_is_lost_by_keyboard_in_english() {
    Desk::of_long_cases("en").play("keyboard");
}

#[test]
#[ignore = "needs Chromium"]
fn a_typed_score_is_stored_whole_or_refused() {
    let verdict = json!({"reason": "-", "ten": 5, "halves": 3, "five": 3, "hundred": 50, "signed": 0});
    let server = Server::start(move |request| request.say(&verdict.to_string()));
    let project = Project::new(&server, 8, 1);
    project.write("scales.toml", FIVE_SCALES);
    project.json("run cmb-clin --data cases.json --model a --judge judge --rubric scales.toml --out runs/r --json");
    Desk::open(project, "en").play("scales");
}

#[test]
#[ignore = "needs Chromium"]
fn key_points_have_keys_and_help() {
    let server = Server::start(crate::key_points::clinic);
    let project = Project::new(&server, 2, 2);
    project.json("run cmb-clin --data cases.json --model a --judge judge --rubric key-points --out runs/r --json");
    Desk::open(project, "en").play("key_points");
}

#[test]
#[ignore = "needs Chromium"]
fn criteria_have_keys_and_help() {
    let server = Server::start(|request| request.say(r#"{"explanation": "-", "criteria_met": true}"#));
    let project = Project::new(&server, 0, 0);
    let criteria = json!([{"criterion": "Asks about fever", "points": 5}, {"criterion": "Is curt", "points": -3}]);
    let row = |id: u32| json!({"prompt_id": id, "prompt": [{"role": "user", "content": "Cough"}], "rubrics": criteria});
    project.write_lines("h.jsonl", (0..2).map(row));
    project.json("run healthbench --data h.jsonl --model a --judge judge --out runs/r --json");
    Desk::open(project, "en").play("criteria");
}

#[test]
fn an_archived_study_tells_its_rater_that_it_is_closed() {
    let desk = Desk::of_long_cases("zh");
    desk.project.json("study archive runs/r --json");
    let page = desk.service.send(&format!("GET {}", desk.link), &[("accept", "text/html")], "").is(401);
    assert_shows(&page, "此评分任务已结束");
    assert_eq!(desk.send(1, ALL_FOUR).is(401).json()["error"]["field"], "study");
}

#[test]
fn a_users_own_page_or_words_from_the_first_release_do_not_break_the_service() {
    let Desk { project, link, .. } = Desk::of_long_cases("en");
    project.write("reports/pages/rate.html", "{{ item.gone.since }}");
    project.write("reports/pages/parts.html", "");
    project.write("reports/pages/rate.js", "oldScript();");
    project.write("reports/pages/desk.html", "{# clinjudge pages 2 #}Our ward welcomes {{ name }}");
    project.write("reports/strings/en/pages.toml", "save_and_next = 'Onward'");
    let desk = Desk { service: Service::start(&project, ""), project, link };

    let page = desk.page("/1").is(200).text();
    assert!(page.contains("Onward") && page.contains("Show as plain text") && !page.contains("oldScript"));
    desk.send(1, ALL_FOUR).is(303);
    assert_shows(&desk.page("").is(200), "Our ward welcomes 王医生");
    desk.service.get("/runs/r").is(200);
    assert!(desk.project.read("log.jsonl").contains("your reports/pages/rate.html is not used"));
}
