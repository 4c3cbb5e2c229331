//! Reads a doctor's message: its diagnosis, its orders, and what is said to the patient.

use std::sync::LazyLock;

use indexmap::IndexSet;
use regex::{Captures, Regex};

/// The rest of the message is read for each cue of a diagnosis, so their number bounds the work.
const MOST_CUES_TRIED: usize = 100;

/// A cue stands at the start of a line, in a list, a table or a heading too, or after a sentence.
const BEFORE_A_CUE: &str = r"(?:^[ \t\x{3000}>#|•·-]*(?:[0-9]+[.、)）])?|(?<sentence_end>[。！？；.!?;]))";
const DECORATION: &str = r#"[ \t\x{3000}*_`【】\[\]"“”]*"#;
const SPEAKER: &str = r"(?:(?:doctor|医生)[*_]*[:：])?";
const ORDER: &str = r"orders?|(?:建议|申请|开具|需要)?(?:进一步)?(?:辅助|体格|实验室|影像学?)?检查(?:项目|申请)?|查体";
/// A cue ends at a colon, at the end of its brackets or its cell, or with its line, as a heading does.
const AFTER_A_CUE: &str = r"[:：][*_`]*|[】\]|][*_]*|\r?$";
/// A differential or a provisional diagnosis is no cue, since the doctor may well go on after it.
const DIAGNOSIS: &str = r"(?:(?:my|the) )?(?:final )?diagnosis(?: is)?|(?:我的)?(?:最终|最后)?诊断(?:是|为|结果|结论)?";

static CUE: LazyLock<Regex> = LazyLock::new(|| {
    let word = format!("(?:{ORDER}|(?<diagnosis>{DIAGNOSIS}))");
    pattern(&format!("(?im){BEFORE_A_CUE}{DECORATION}{SPEAKER}{DECORATION}{word}{DECORATION}(?:{AFTER_A_CUE})"))
});
static LIST_ENTRY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\s*(?:[-•·|]|\*\s|[（(]?[0-9]+[.、)）]\s*|[①-⑳])(?<entry>.*)"));
static RULE_OF_A_TABLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*\|[ :]*--"));
static UNDECIDED: LazyLock<Regex> = LazyLock::new(|| {
    let chinese = "(?:目前|现在|暂时?|尚|还|仍)*(?:无法|不能|难以|不明确|未明确|未定|不确定|不清楚|不好说|待定|待查|信息不足|需要?(?:更多|进一步|再))";
    let english = "(?:still |currently |it is |I )?(?:unclear|uncertain|unknown|undetermined|pending|deferred|\
                   not (?:yet|sure|clear)|cannot|can.t|unable|\
                   to be determined|TBD|need more|insufficient (?:info|data))";
    pattern(&format!(r"(?i)^\W*(?:{chinese}|{english})"))
});
/// The stop after a single letter, as in H. pylori, ends no sentence.
static SENTENCE_END: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[\w)）*]{2}(?<english>[.!?])\s|(?<chinese>[。！？])"));

const BETWEEN_ORDERS: [char; 5] = [',', '，', '、', ';', '；'];
const AROUND_AN_ORDER: [char; 14] = [' ', '\t', '\u{3000}', '*', '_', '`', '.', '。', '?', '!', '"', '“', '”', '-'];

pub(super) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

#[derive(Debug, PartialEq)]
pub enum DoctorsMove {
    /// This is the message from its first diagnosis on, so that further guesses are judged with it.
    Diagnoses(String),
    GoesOn {
        orders: Vec<String>,
        to_the_patient: Option<String>,
    },
}

pub fn read(message: &str) -> DoctorsMove {
    let mut reader = OrderReader::default();
    let mut lines = message.lines().peekable();
    while let Some(line) = lines.next() {
        if !lines.peek().is_some_and(|next| RULE_OF_A_TABLE.is_match(next)) {
            reader.read_line(line);
        } else if CUE.captures_iter(line).any(|cue| cue.name("diagnosis").is_none()) {
            // The head of a table orders nothing itself.
            reader.place = Place::AfterALoneCue;
        }
    }
    let OrderReader { orders, speech, .. } = reader;
    let orders = Vec::from_iter(orders);
    // A doctor who writes that it cannot tell yet, and asks or orders on, has not finished.
    let goes_on = !orders.is_empty() || message.contains(['?', '？']);
    if let Some(diagnosis) = diagnoses_in(message).find(|diagnosis| !(goes_on && UNDECIDED.is_match(diagnosis))) {
        return DoctorsMove::Diagnoses(diagnosis.to_owned());
    }
    if orders.is_empty() {
        return DoctorsMove::GoesOn { orders, to_the_patient: Some(message.to_owned()) };
    }
    // Words beside an order mostly announce it, and the patient has nothing to answer.
    let speech = speech.join("\n");
    let to_the_patient = if speech.contains(['?', '？']) { Some(speech) } else { None };
    DoctorsMove::GoesOn { orders, to_the_patient }
}

pub fn diagnosis_in(message: &str) -> Option<&str> {
    diagnoses_in(message).next()
}

/// The rest of the message after each cue of a diagnosis. One in the head of a table only names a column.
fn diagnoses_in(message: &str) -> impl Iterator<Item = &str> {
    let cues = CUE.captures_iter(message).filter(|cue| cue.name("diagnosis").is_some()).take(MOST_CUES_TRIED);
    let rests = cues.map(|cue| &message[cue.get_match().end()..]);
    let outside_heads = rests.filter(|rest| !rest.lines().nth(1).is_some_and(|next| RULE_OF_A_TABLE.is_match(next)));
    outside_heads.map(|rest| rest.trim().trim_end_matches([' ', '|'])).filter(|rest| has_words(rest))
}

fn has_words(text: &str) -> bool {
    text.contains(char::is_alphanumeric)
}

#[derive(Default)]
struct OrderReader<'a> {
    orders: IndexSet<String>,
    speech: Vec<&'a str>,
    place: Place,
}

/// A cue that has its line to itself is followed by its orders: in a list, or on the next line.
#[derive(Default, Clone, Copy, PartialEq, Eq)]
enum Place {
    #[default]
    InSpeech,
    AfterALoneCue,
    InAListOfOrders,
}

impl<'a> OrderReader<'a> {
    fn read_line(&mut self, line: &'a str) {
        if !has_words(line) {
            return;
        }
        let cues: Vec<Captures> = CUE.captures_iter(line).filter(|cue| cue.name("diagnosis").is_none()).collect();
        let Some(first) = cues.first() else { return self.read_line_without_a_cue(line) };
        self.add_speech(&line[..start_of(first)]);
        for (position, cue) in cues.iter().enumerate() {
            let end = cues.get(position + 1).map_or(line.len(), start_of);
            let ordered = &line[cue.get_match().end()..end];
            self.place = if has_words(ordered) { Place::InSpeech } else { Place::AfterALoneCue };
            self.add_orders_and_what_follows(ordered);
        }
    }

    fn read_line_without_a_cue(&mut self, line: &'a str) {
        let entry = LIST_ENTRY.captures(line).and_then(|found| found.name("entry"));
        match (self.place, entry) {
            (Place::AfterALoneCue | Place::InAListOfOrders, Some(entry)) => {
                self.place = Place::InAListOfOrders;
                // An entry often gives its reason after a colon.
                let name = entry.as_str().split([':', '：']).next().unwrap_or_default();
                self.add_orders_and_what_follows(name);
            }
            (Place::AfterALoneCue, None) => {
                self.place = Place::InSpeech;
                self.add_orders_and_what_follows(line);
            }
            (Place::InSpeech, _) | (Place::InAListOfOrders, None) => {
                self.place = Place::InSpeech;
                self.add_speech(line);
            }
        }
    }

    fn add_orders_and_what_follows(&mut self, text: &'a str) {
        // A table's further cells give the reason.
        let text = text.split('|').next().unwrap_or_default();
        let stop = SENTENCE_END.captures(text).and_then(|found| found.name("english").or(found.name("chinese")));
        let (ordered, speech) = match stop {
            // 检查：您做过什么检查？ asks the patient.
            Some(stop) if stop.as_str() == "？" && text[..stop.start()].contains(['您', '你']) => ("", text),
            Some(stop) => (&text[..stop.start()], &text[stop.end()..]),
            None => (text, ""),
        };
        for order in split_outside_brackets(ordered) {
            let order = order.trim_matches(AROUND_AN_ORDER);
            let order = order.strip_prefix("and ").unwrap_or(order);
            if has_words(order) {
                self.orders.insert(order.to_owned());
            }
        }
        self.add_speech(speech);
    }

    fn add_speech(&mut self, text: &'a str) {
        if has_words(text) {
            self.speech.push(text.trim());
        }
    }
}

/// The stop before a cue belongs to the sentence that it ends.
fn start_of(cue: &Captures) -> usize {
    cue.name("sentence_end").map_or(cue.get_match().start(), |stop| stop.end())
}

fn split_outside_brackets(text: &str) -> Vec<&str> {
    let mut depth = 0_usize;
    let is_a_separator = |character: char| {
        match character {
            '(' | '（' => depth += 1,
            ')' | '）' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && BETWEEN_ORDERS.contains(&character)
    };
    text.split(is_a_separator).collect()
}
