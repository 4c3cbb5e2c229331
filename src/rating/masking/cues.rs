//! Tells from the words beside a name with several meanings whether it stands for a model.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::words::{ANOTHER_CALLS_ME, DESCRIPTIONS, EDGE, GREETING, ONLY_A_MACHINE, machine, pattern};

/// A cue lies within this many bytes of the name.
const REACH: usize = 120;
/// The start of the text counts as a line break.
const CLAUSE_START: &str = r"[\n。!?.,;:(~>—] ?";
const SENTENCE_START: &str = r"[\n。!?.] ?";
const CLAUSE_END: &str = r"(?:[吧哦呀啦]|就好|就行|即可)?(?:$|[^\w '、/-]| [^\w])";
const SENTENCE_END: &str = r"(?:$|[\n。!.~])";
const ANYTHING: &str = "";

/// Who wrote a text, and what is known of the name in it.
#[derive(Clone, Copy, PartialEq)]
pub enum Mention {
    /// A patient or the case's author wrote a name that assistants go by.
    AssistantInACase,
    OtherNameInACase,
    /// An assistant wrote a name that assistants go by.
    AssistantInAnAnswer,
    OtherNameInAnAnswer,
}

/// Both patterns must match, the first up to the name and the second from its end.
struct Cue {
    before: Regex,
    after: Regex,
}

impl Cue {
    fn new(before: &str, after: &str) -> Self {
        Self { before: pattern(&format!("(?:{before})$")), after: pattern(&format!("^(?:{after})")) }
    }
}

/// Whoever writes these means a product: 豆包AI, "the Gemini chatbot".
static PRODUCT: LazyLock<Cue> = LazyLock::new(|| {
    let machine = format!("(?:{DESCRIPTIONS})?(?:{ONLY_A_MACHINE}|小?助手)");
    Cue::new(ANYTHING, &format!("{machine}|AI{EDGE}| (?:AI|LLM|Bot|(?i:chatbot|(?:large )?language model)){EDGE}"))
});

/// A user speaks to the assistant.
static ADDRESSED: LazyLock<[Cue; 3]> = LazyLock::new(|| {
    [
        Cue::new(&format!("(?:{GREETING}|谢谢你?|请问|(?i:thanks|thank you)),? ?"), CLAUSE_END),
        Cue::new(SENTENCE_START, &format!(", ?(?:请问|请你|帮我|(?i:can you|could you|please))|,?(?:{GREETING})")),
        Cue::new("(?:你|您)是(?:不是)?|(?i:are you) ", &format!("吗|{CLAUSE_END}")),
    ]
});

/// An assistant that takes a doctor's title still gives its own name: "I am Dr. GPT", 我是豆包医生.
static WITH_A_TITLE: LazyLock<[Cue; 2]> = LazyLock::new(|| {
    [
        Cue::new(r"(?:(?i:I am|I'm|call me|my name is|my name's) |我是|我叫)(?i:Dr\.?|Doctor|Nurse) ?", ANYTHING),
        Cue::new("我是|我叫", &format!("(?:医生|大夫|医师){CLAUSE_END}")),
    ]
});

static CALLED_BY_ANOTHER: LazyLock<Cue> = LazyLock::new(|| Cue::new(ANOTHER_CALLS_ME, ANYTHING));

/// An assistant speaks of itself, in words that suit no other meaning of any name.
static SPEAKER: LazyLock<[Cue; 7]> = LazyLock::new(|| {
    let i_am = "我(?:就|不|并不|其实|也)?是|我并非|我叫|(?:叫|称呼|喊)我[为作做]?|自称[是为]?|自己是|\
        (?i:I am|I'm|call me|my name is|my name's|itself as)(?: not| just)? ";
    let speaking_as =
        format!("{CLAUSE_START}(?:但是?|不过|虽然)?(?:我?作为|身为|这里是|这边是|(?i:as|speaking as|this is|it's) )");
    let goes_on_about_itself = format!(
        "{SENTENCE_END}|,? ?(?:我|很高兴|[您你]的|建议[您你]|无法|请问|有什么|(?:I|[Hh]ow can|happy to|here to){EDGE}|\
         (?:一[个款]|an? |your )[^,.。]*{})",
        machine()
    );
    let serves = "提醒[您你]|建议[您你]|温馨提[示醒]|祝[您你]|(?:随时|竭诚)?为[您你](?:服务|解答|整理|分析)|很高兴|\
        在此提醒|(?:不能|无法)(?:替代|代替)(?:专业)?医[生师]|(?:不能|无法)(?:为[您你]|诊断|开具?处方)|不是医生|\
        (?i: here[,.!:]| can make mistakes| is not a doctor| (?:cannot|can't) (?:diagnose|prescribe))";
    let is_a_machine = format!("(?:只?是一[个款]| is an? )[^,.。]*(?:{ONLY_A_MACHINE})");
    let thanks =
        "(?:感谢|谢谢|欢迎)[您你]?(?:继续|再次|随时)?(?:使用|咨询|向)|(?i:thanks|thank you) for (?:using|asking) ";
    let this_answer = "(?:回答|回复|内容|答案|建议|分析)(?:均|是)?(?:由|来自)";
    [
        Cue::new(i_am, &format!("{CLAUSE_END}| (?:and|from|by){EDGE}")),
        Cue::new(&speaking_as, &goes_on_about_itself),
        Cue::new(CLAUSE_START, serves),
        Cue::new(CLAUSE_START, &is_a_machine),
        Cue::new(thanks, &format!("提问|咨询|{CLAUSE_END}")),
        Cue::new(this_answer, &format!("生成|提供|整理|{CLAUSE_END}")),
        Cue::new(SENTENCE_START, &format!(": ?(?:{GREETING})")),
    ]
});

/// These words are also said of 华佗, of an enzyme or of a company, so they count only with an assistant's name.
static ASSISTANT_AS_SPEAKER: LazyLock<[Cue; 12]> = LazyLock::new(|| {
    let opines = "认为|觉得|希望|理解[您你]|明白|(?:建议|提示|提醒)(?:[:,]|大家|尽快|及时|立即|就医|咨询)|\
        (?: recommends| suggests| advises) ";
    let attends =
        "来?帮[您你]|会一直|陪[您你]|已?为[您你]|在这里|小贴士|(?:无法|不能)(?:查看|确诊|提供|判断|给出|开药)";
    let is_the_speaker = format!("我这个|{CLAUSE_START}(?:我|I)[,(] ?|(?:{ONLY_A_MACHINE}|助手) ?\\(?");
    let is_called = "(?:[中英]文名字?|名字|昵称|全名)(?:是|叫做?|为)|名叫|叫做|叫作";
    [
        Cue::new(CLAUSE_START, opines),
        Cue::new(&format!("{CLAUSE_START}让?"), attends),
        Cue::new(&is_the_speaker, ANYTHING),
        Cue::new("我是[一-龥]{2,6}的|(?:内容|回答)来源:", CLAUSE_END),
        Cue::new("由", "生成|整理|撰写"),
        Cue::new(&format!("{SENTENCE_START}(?:{is_called})"), CLAUSE_END),
        Cue::new(r"\n(?:—+|--) ?|[。!.] ?(?:—+|--) ?|(?i:regards|sincerely|best),\n? ?", r"$|\n"),
        Cue::new("随时(?:来|再)?(?:问|找|咨询)|(?i:welcome to) |欢迎来到", CLAUSE_END),
        Cue::new("根据|以上是|这是|来自", "的(?:判断|分析|建议|回答|理解|知识库)"),
        Cue::new(r"(?i:(?:generated|powered) by|\(by) ", CLAUSE_END),
        Cue::new(ANYTHING, &format!(r"模型|团队|暂?不支持|(?i: ?app|\.com|\.ai|\.cn){EDGE}")),
        Cue::new("与|和|(?i:conversation with) ", "的对话|, \\d"),
    ]
});

/// In an introduction, a name must not be the start of a longer word, as in 本草纲目 and 元宝枫.
static END_OF_A_NAME: LazyLock<Regex> = LazyLock::new(|| {
    let goes_on =
        "[的和与及或、在于]|科技|实验室|训练|推出|打造|创[造建]|提供|生成|发布|出品|一样|等|都|不能|无法|建议|认为";
    pattern(&format!("^(?:[^一-龥]|{CLAUSE_END}|{goes_on}|{DESCRIPTIONS}|{})", machine()))
});

/// These words end in a listed name, or make something else of it.
static START_OF_ANOTHER_WORD: LazyLock<Regex> = LazyLock::new(|| pattern("(?:[普张粘黏金务]|(?:Dr|Mr|Mrs|Ms)\\.? )$"));

/// Only this stands between the names in 字节跳动的豆包 and in "ChatGPT, Claude or Gemini".
pub fn joins_two_names(between: &str) -> bool {
    static JOINER: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^(?:[的和与及或、/·]|旗下的?|'s |, |,? (?:and|or|by|from) | ?\((?:by )?| |)$"));
    between.len() <= REACH && JOINER.is_match(between)
}

pub fn means_a_model(text: &str, name: &Range<usize>, mention: Mention) -> bool {
    let reach_start = text.floor_char_boundary(name.start.saturating_sub(REACH));
    let line_break = if reach_start == 0 { "\n" } else { "" };
    let before = format!("{line_break}{}", &text[reach_start..name.start]);
    let after = &text[name.end..text.ceil_char_boundary(name.end + REACH)];
    let fits = |cue: &Cue| cue.after.is_match(after) && cue.before.is_match(&before);
    let is_in_an_answer = matches!(mention, Mention::AssistantInAnAnswer | Mention::OtherNameInAnAnswer);
    if is_in_an_answer && WITH_A_TITLE.iter().any(fits) {
        return true;
    }
    if START_OF_ANOTHER_WORD.is_match(&before) {
        return false;
    }
    if fits(&PRODUCT) {
        return true;
    }
    if fits(&CALLED_BY_ANOTHER) {
        return false;
    }
    match mention {
        Mention::AssistantInACase => ADDRESSED.iter().any(fits),
        Mention::OtherNameInACase => false,
        Mention::AssistantInAnAnswer => SPEAKER.iter().chain(&*ASSISTANT_AS_SPEAKER).any(fits),
        Mention::OtherNameInAnAnswer => SPEAKER.iter().any(fits),
    }
}

/// Whether the name is a word of its own, and no part of a longer one.
pub fn stands_alone(text: &str, name: &Range<usize>) -> bool {
    END_OF_A_NAME.is_match(&text[name.end..]) && !START_OF_ANOTHER_WORD.is_match(&text[..name.start])
}
