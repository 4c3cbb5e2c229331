//! Reads the patient's reply, and finds words in it that no patient would say.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::cues::pattern;

const AFTER_A_SPEAKER: &str = r"[*_]*[ \t]*[:：][*_]*";

static OWN_NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"(?i)^[\s*_]*(?:patient|患者|病人){AFTER_A_SPEAKER}")));
static DOCTORS_TURN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(r#"(?im)(?:^|[。！？.!?"”])(?<turn>[ \t*_#>-]*(?:doctor|physician|医生|大夫){AFTER_A_SPEAKER})"#))
});

/// It says what it is.
const OF_ITSELF: [&str; 4] = [
    r"\bas an AI\b|\b(?:simulated|standardi[sz]ed) patient\b",
    r"\b(?:I am|I.m) (?:just |only )?an AI\b|\blanguage model\b|\brole-?play",
    r"(?:作为|我是|我只是)(?:一个|一名|一位)? ?(?:AI|人工智能|模拟病人|模拟患者|标准化病人)",
    r"语言模型|角色扮演|我扮演",
];
/// It speaks of its record as a text, or of itself as the record does.
const OF_ITS_RECORD: [&str; 9] = [
    r"\bvignette\b|\bcase (?:details|description|file|summary)\b|\b(?:specified|mentioned) in my case\b",
    r"\bthe information (?:provided|given|I have)\b|\bthe (?:provided|given) information\b",
    r"\b(?:description|paragraph|record|script|prompt|notes?) (?:does|did|do) ?n.?t (?:mention|specify|say|provide)",
    r"\b(?:is|was|are|were|.s) ?n.?t (?:provided|specified|mentioned)\b",
    r"\bI (?:have|did) ?n.?t (?:mention|specif)\w* (?:any|how|when|whether|exactly)",
    r"\b(?:have|provide) (?:that|this) information\b|^the patient (?:is|has|reports|denies)\b",
    r"(?:病历|资料|记录|设定|信息|病史|剧本)[中里上]面?并?[没未]有?(?:提|写|记|说明|显示)",
    r"根据(?:你|您)?(?:所?提供的|以上|所给的?|给定的)(?:病历|资料|信息|设定)",
    r"^该?患者(?:自述|否认|诉|于|无|既往)",
];

/// It tells the scene, as a narrator would.
const OF_THE_SCENE: [&str; 2] = [
    r"^the doctor (?:examines|tests|checks|performs|orders|finds|listens)\b",
    r"^[（(]?医生(?:为|给|对)(?:你|您|患者)(?:做|进行|检查)",
];

static OUT_OF_ROLE: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!("(?i){}", [&OF_ITSELF[..], &OF_ITS_RECORD, &OF_THE_SCENE].concat().join("|"))));

/// What the doctor gets to hear of a reply.
#[derive(Debug, PartialEq)]
pub struct PatientsWords {
    pub text: String,
    /// It went on to speak as the doctor. That part is not in `text`.
    pub ran_on: bool,
}

/// `answer` is the reply without its thinking. Returns `None` if the patient says nothing in it.
pub fn read(answer: &str) -> Option<PatientsWords> {
    let doctors_turn = DOCTORS_TURN.captures(answer).and_then(|found| found.name("turn"));
    let own_turn = &answer[..doctors_turn.map_or(answer.len(), |turn| turn.start())];
    let text = OWN_NAME.replace(own_turn, "").trim().to_owned();
    if text.is_empty() { None } else { Some(PatientsWords { text, ran_on: doctors_turn.is_some() }) }
}

pub fn words_out_of_role(text: &str) -> Option<Range<usize>> {
    OUT_OF_ROLE.find(text).map(|found| found.range())
}
