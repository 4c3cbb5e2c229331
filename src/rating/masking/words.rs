//! The names of models and makers, and the words that stand around them. Each list is a pattern for a `PlainText`.

use std::sync::LazyLock;

use regex::Regex;

/// This is a boundary of an English word, also beside a Chinese character.
pub const EDGE: &str = r"(?-u:\b)";

/// These names mean nothing but a model or its maker.
pub const UNMISTAKABLE: &str = "通义千问|文心一言|智谱清言|智谱华章|讯飞星火|讯飞晓医|讯飞医疗|科大讯飞|星火认知|\
    深度求索|月之暗面|零一万物|阶跃星辰|面壁智能|百川智能|稀宇科技|昆仑万维|商汤科技|商汤日日新|商汤商量|\
    腾讯混元|腾讯元宝|百度文心|百度灵医|灵医智惠|阿里通义|华为盘古|字节豆包|京医千询|蚂蚁阿福|夸克健康|\
    书生·?浦语|360智脑|百小应|华佗GPT|阿里云|阿里巴巴|字节跳动|火山引擎|智谱|\
    chat ?gpt|openai|deepseek|qwen|qwq|tongyi ?qianwen|chatglm|zhipu|baichuan|internlm|huatuo ?gpt|doubao|\
    mixtral|medgemma|med-?gemini|med-?palm|deepmind|meditron|openbiollm|disc-medllm|medgpt|minicpm|tigerbot|\
    ernie ?bot|bytedance|iflytek|sensetime|sensechat|stepfun|alibaba cloud|bing chat|new bing|\
    google (?:gemini|gemma|bard)|meta llama|microsoft (?:copilot|bing)|\
    (?-i:MiniMax|MiMo|LLaMA|ERNIE|PaLM|xAI)";

/// Assistants go by these names, and so do foods, people, trials and devices.
pub const ASSISTANTS: &str = "通义|千问|豆包|元宝|混元|百川|文心|星火|天工|盘古|讯飞|晓医|夸克|小爱同学|小艺|必应|\
    claude|gemini|gemma|llama|kimi|grok|mistral|minimax|ernie|copilot|bing|mimo|tongyi|qianwen|hunyuan|yuanbao|\
    huatuo|bianque|anthropic";

/// Makers and models go by these names, but medicine speaks of their other meanings in its own right.
pub const OTHER_NAMES: &str = "华佗|扁鹊|仲景|本草|神农|岐黄|岐伯|孙思邈|灵枢|悟空|海螺|\
    百度|腾讯|阿里|华为|谷歌|微软|小米|商汤|京东|蚂蚁|字节|\
    gpt|glm|yi|phi|palm|moss|nova|titan|falcon|spark|sonar|aquila|belle|vicuna|alpaca|orca|apollo|atlas|iris|\
    bard|watson|moonshot|google|meta|microsoft|amazon|alibaba|baidu|tencent|huawei|xiaomi|nvidia|cohere";

/// No operation, study or person is described with these words.
pub const ONLY_A_MACHINE: &str = concat!(
    "大(?:型|规模)?语言模型|语言(?:大)?模型|大模型|对话模型|人工智能|智能体|(?:聊天|对话|问答)机器人|",
    "(?:智能|虚拟|聊天|健康|医疗|医学|问诊)小?(?:助手|助理)|",
    r"(?-u:\b)(?:AI|LLM|(?i:language model|chat ?bot|artificial intelligence|",
    r"(?:virtual|digital|helpful|health) assistant))(?-u:\b)",
);

/// These words mean a machine once the speaker says that it is one.
pub const MAYBE_A_MACHINE: &str = r"模型|助手|助理|机器人|程序|管家|顾问|(?-u:\b)(?i:model|assistant|bot)(?-u:\b)";

/// These words say what kind of machine or maker it is, and are no part of its name.
pub const DESCRIPTIONS: &str = "医疗|医学|医药|健康|智能|问诊|导诊|咨询|问答|对话|聊天|语言|语音|认知|推理|多模态|\
    专业|专属|私人|个人|家庭|虚拟|在线|线上|数字|通用|开源|生成式|预训练|超大规模|大型|临床|诊断|辅助|管理|科普|\
    中医|中文|用药|营养|心理|睡眠|康复|护理|育儿|减重|戒烟|计算机|电脑|系统|平台|系列|\
    公司|集团|团队|旗下|自主|独立|联合|共同|精心|最新|研究|技术|开发|研发";

/// These verbs are said of a product only. 训练 is said of patients too.
pub const MAKES: &str = "开发|研发|自研|研制|推出|打造|创造|创建|发布|构建|出品";
pub const MADE: &str = "developed|trained|created|built|made|designed|powered|fine-tuned|released";

/// Words with capitals or digits, such as "Med-PaLM 2" and "University of Oslo".
pub const CAPITALISED: &str =
    concat!(r"(?-u:\b)(?:[a-z]?[A-Z]|[a-z]+\d)[0-9A-Za-z.&+-]*", "(?: (?:(?:of|and|&) )?[0-9A-Z][0-9A-Za-z.&+-]*)*",);
/// Chinese assistants like names such as 小医仙.
pub const PET_NAME: &str = "小[一-龥]{1,3}";

/// This follows a name in 仁心小助手为您解答.
pub const AT_YOUR_SERVICE: &str = concat!(
    "小?(?:助手|助理|管家|AI医生)",
    "(?:(?:很高兴|竭诚|随时|正在)?为[您你](?:服务|解答)|(?:温馨)?提[醒示][您你]|祝[您你])",
);

pub const GREETING: &str = "你好|您好|大家好|嗨|哈喽|(?i:hello|hi|hey)(?: there)?";

/// What follows is a pet name that someone else gave to a person, as in 他叫我元宝.
pub const ANOTHER_CALLS_ME: &str = concat!(
    "(?:[他她妈爸奶爷婆哥姐]|家里?人|朋友|同[学事]|老[公师伴]|孩子|儿子|女儿)",
    "(?:都|就|也|总是?|一直|常常?|喜欢|爱)*(?:叫|称呼|喊)我[为作做]?",
);

/// A number before one of these is a measure or names a trial, and is no version.
pub static MEASURE: LazyLock<Regex> = LazyLock::new(|| {
    let units = "i?u|[mμunk]?g|[md]?l|[cm]m|[mμu]mol|years?|y|months?|weeks?|days?|hours?|times|trials?|study|studies";
    let chinese = "[岁个次天日周月年克两斤倍只枚片粒期号型级度]|单位|毫|厘米|小时|分钟|公斤|试验|研究|临床|基因";
    pattern(&format!(r"^(?:[.~/:-]?\d|[ -]?(?:(?i:{units}){EDGE}|%|{chinese})| and \d)"))
});

pub fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// Matches any word for a machine.
pub fn machine() -> String {
    format!("(?:{ONLY_A_MACHINE}|{MAYBE_A_MACHINE})")
}

/// Whether the text has no English word or number that runs across this position.
pub fn is_an_edge(text: &str, position: usize) -> bool {
    let is_in_a_word = |character: char| character.is_ascii_alphanumeric();
    !(text[..position].ends_with(is_in_a_word) && text[position..].starts_with(is_in_a_word))
}
