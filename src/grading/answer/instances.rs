//! Reads entities, relations, events and terms from a reply, with either width of punctuation and no need of a lead-in.

use std::sync::LazyLock;

use regex::Regex;

use super::texts::undecorated;
use super::{Instance, Reading};
use crate::domain::task::Parser;
use crate::text::characters::half_width;

pub const EVENT_FIELDS: [&str; 4] = ["主体词", "发生状态", "描述词", "解剖部位"];
pub const CAUSE_KINDS: [&str; 3] = ["因果关系", "条件关系", "上下位关系"];
pub const TERM: &str = "normalization";
pub const EVENT: &str = "event";

/// Joins the values of an event's field that has several.
pub const LIST_JOINER: &str = "，";

static RELATION: LazyLock<Regex> = LazyLock::new(|| pattern(r"具有(.+?)关系的头尾实体对"));
static PAIR: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[\s:：]*(?:头实体为)?(.*?)[，,]\s*尾实体为(.*?)[.\s]*$"));
static CAUSE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[；;]?\s*(?:尾三元组[：:]\s*头实体|头实体|尾实体|关系)[：:]"));

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// `None` if nothing in the reply has the task's form, not even a statement that there is nothing to find.
pub fn read(reading: Reading, reply: &str) -> Option<Vec<Instance>> {
    let lines: Vec<String> =
        reply.lines().map(undecorated).filter(|line| !line.is_empty() && !line.starts_with("```")).collect();
    let mut instances = match reading.parser {
        Parser::Entities => entities(reading, &lines),
        Parser::Spans => {
            return entities(reading, &lines).map(|mentions| spans(reading, &mentions)).or_else(|| says_none(&lines));
        }
        Parser::Relations => relations(&lines),
        Parser::Triples => return triples(&lines).or_else(|| says_none(&lines)),
        Parser::Terms => terms(reading, &lines),
        Parser::Diagnoses => {
            return says_none(&lines[..]).filter(|_| lines.len() == 1).or_else(|| diagnoses(reading, &lines));
        }
        Parser::Events => events(&lines),
        Parser::Findings => findings(reading, &lines),
        _ => causes(&lines),
    };
    instances.iter_mut().flatten().for_each(normalise);
    instances.or_else(|| says_none(&lines))
}

/// Makes the width of punctuation, and the order of an event's values, no part of an instance.
pub fn normalise(instance: &mut Instance) {
    let is_event = instance.kind == EVENT;
    for (at, part) in instance.parts.iter_mut().enumerate() {
        // The publisher's parser leaves the start of the inner triple on a condition.
        *part = narrow(part.trim().trim_end_matches("；尾三元组："));
        if is_event && at >= 2 {
            let mut values: Vec<&str> =
                part.split([',', '、']).map(str::trim).filter(|value| !value.is_empty()).collect();
            values.sort_unstable();
            *part = values.join(LIST_JOINER);
        }
    }
    instance.kind = narrow(&instance.kind);
}

fn narrow(text: &str) -> String {
    text.chars().map(half_width).collect()
}

fn says_none(lines: &[String]) -> Option<Vec<Instance>> {
    let says = |line: &String| {
        is_none(line)
            || ["没有", "未发现", "不存在"].iter().any(|words| line.contains(words))
            || line.ends_with(['：', ':'])
    };
    (lines.len() == 1 && says(&lines[0])).then(Vec::new)
}

fn is_none(text: &str) -> bool {
    matches!(text.trim_end_matches(['。', '.']), "" | "无" | "没有" | "暂无")
}

fn entities(reading: Reading, lines: &[String]) -> Option<Vec<Instance>> {
    let offered = reading.key.choices.iter().map(|name| (name, name));
    let kinds: Vec<(&String, &String)> = offered.chain(reading.task.labels.iter()).collect();
    let mut found: Option<Vec<Instance>> = None;
    for (head, list) in lines.iter().filter_map(|line| line.split_once(['：', ':'])) {
        let head = head.trim();
        let Some((kind, _)) = kinds.iter().find(|(_, name)| head == *name || head.strip_suffix("实体") == Some(name))
        else {
            continue;
        };
        let mentions = list.split('，').flat_map(|piece| split_further(piece.trim(), reading.source_text()));
        found
            .get_or_insert_default()
            .extend(mentions.filter(|mention| !is_none(mention)).map(|mention| Instance::new(kind, [mention])));
    }
    found
}

/// Splits at other commas, keeping together the longest pieces that stand so in the text, such as 1,25-二羟维生素D.
fn split_further<'a>(mut piece: &'a str, text: &str) -> Vec<&'a str> {
    let mut mentions = Vec::new();
    while !piece.is_empty() {
        let ends: Vec<usize> =
            piece.match_indices([',', '、', ';', '；', '。']).map(|(at, _)| at).take(20).chain([piece.len()]).collect();
        let end = ends.iter().rfind(|&&end| ends.len() == 1 || text.contains(piece[..end].trim())).unwrap_or(&ends[0]);
        mentions.push(piece[..*end].trim());
        let mut rest = piece[*end..].chars();
        rest.next();
        piece = rest.as_str();
    }
    mentions
}

/// Every place where a mention stands. One that stands nowhere is kept, as spurious.
fn spans(reading: Reading, mentions: &[Instance]) -> Vec<Instance> {
    let text = reading.source_text();
    let (chars, narrowed): (Vec<char>, String) = (text.chars().collect(), narrow(text));
    let mut spans = Vec::new();
    for mention in mentions {
        let (wanted, before) = (narrow(&mention.parts[0]), spans.len());
        for (at, _) in narrowed.match_indices(&wanted) {
            let first = narrowed[..at].chars().count();
            let last = first + wanted.chars().count() - 1;
            spans.push(Instance {
                kind: mention.kind.clone(),
                parts: vec![chars[first..=last].iter().collect()],
                span: Some((first, last)),
            });
        }
        spans.extend((spans.len() == before).then(|| mention.clone()));
    }
    spans
}

fn relations(lines: &[String]) -> Option<Vec<Instance>> {
    let (mut found, mut predicate) = (Vec::new(), None);
    for line in lines {
        let mut pairs = line.as_str();
        if let Some(heading) = RELATION.captures(line) {
            predicate = Some(heading[1].trim().to_owned());
            pairs = line[heading.get_match().end()..].trim_start_matches("如下");
        }
        for pair in
            pairs.split('。').flat_map(|sentence| sentence.split("头实体为")).filter_map(|pair| PAIR.captures(pair))
        {
            found.extend(
                predicate
                    .as_ref()
                    .map(|predicate| Instance::new(predicate, [&pair[1], pair[2].trim_end_matches(['；', ';'])])),
            );
        }
    }
    predicate.map(|_| found)
}

/// Lines of `subject | predicate | object`.
fn triples(lines: &[String]) -> Option<Vec<Instance>> {
    let triple =
        |line: &String| match line.trim_matches(['|', '｜']).split(['|', '｜']).map(str::trim).collect::<Vec<_>>()[..]
        {
            [_, "关系", _] => None,
            [subject, predicate, object] if predicate.chars().any(char::is_alphanumeric) => {
                Some(Instance::new(predicate, [subject, object]))
            }
            _ => None,
        };
    Some(lines.iter().filter_map(triple).collect::<Vec<_>>()).filter(|found| !found.is_empty())
}

/// The offered terms that stand in the reply as items of a list.
fn terms(reading: Reading, lines: &[String]) -> Option<Vec<Instance>> {
    let offered: Vec<String> =
        reading.key.choices.iter().map(|term| narrow(term)).filter(|term| !term.is_empty()).collect();
    let is_break = |c: char| ",、;:。 “”\"".contains(c);
    let mut found = Vec::new();
    for line in lines.iter().map(|line| narrow(line)) {
        let mut rest = line.as_str();
        while !rest.is_empty() {
            let fits = |term: &&String| {
                rest.strip_prefix(*term)
                    .is_some_and(|after| after.is_empty() || after.starts_with(is_break) || after == ".")
            };
            let term = offered.iter().filter(fits).max_by_key(|term| term.len());
            found.extend(term.map(|term| Instance::new(TERM, [term])));
            rest = rest[term.map_or(0, String::len)..].split_once(is_break).map_or("", |(_, after)| after);
        }
    }
    Some(found).filter(|found| !found.is_empty())
}

/// A term on each line, offered or not.
fn diagnoses(reading: Reading, lines: &[String]) -> Option<Vec<Instance>> {
    let mut found = Vec::new();
    let offered = |text: &str| reading.key.choices.iter().find(|term| narrow(term) == narrow(text.trim()));
    for line in lines.iter().flat_map(|line| line.split("##")).filter(|line| !line.ends_with(['：', ':'])) {
        let line = line.trim_end_matches('。');
        let listed = line.rsplit('：').next().unwrap_or_default().split(['，', '、', '；']);
        match offered(line).map(|term| vec![term]).or_else(|| listed.map(offered).collect()) {
            Some(terms) => found.extend(terms.into_iter().map(|term| Instance::new(TERM, [term]))),
            None => found.push(Instance::new(TERM, [line.trim()])),
        }
    }
    Some(found).filter(|found| !found.is_empty())
}

fn events(lines: &[String]) -> Option<Vec<Instance>> {
    let event = |line: &String| {
        let fields: Vec<(&str, &str)> =
            line.split(['；', ';']).filter_map(|field| field.split_once(['：', ':'])).collect();
        let values = EVENT_FIELDS.map(|name| fields.iter().rfind(|field| field.0.trim() == name).map(|field| field.1));
        values[0].map(|_| Instance::new(EVENT, values.map(Option::unwrap_or_default)))
    };
    Some(lines.iter().filter_map(event).collect::<Vec<_>>()).filter(|found| !found.is_empty())
}

/// Lines of `finding：status`. A status that is not on offer is wrong, not a reason to drop the finding.
fn findings(reading: Reading, lines: &[String]) -> Option<Vec<Instance>> {
    let finding = |line: &String| {
        let (name, status) = line.rsplit_once(['：', ':'])?;
        let status = status.trim().trim_end_matches(['。', '.']);
        let is_offered = reading.key.choices.iter().any(|choice| narrow(choice) == narrow(status));
        (!status.is_empty() && (is_offered || name.chars().count() <= 20)).then(|| Instance::new(status, [name]))
    };
    Some(lines.iter().filter_map(finding).collect::<Vec<_>>()).filter(|found| !found.is_empty())
}

/// Headings name the relation. A condition has three parts: itself, and the cause and effect that it governs.
fn causes(lines: &[String]) -> Option<Vec<Instance>> {
    let (mut found, mut kind) = (Vec::new(), None);
    for line in lines {
        let parts: Vec<&str> = CAUSE.split(line).skip(1).collect();
        match (kind, &parts[..]) {
            (Some(kind), [head, cause, effect, ..]) if line.contains("尾三元组") => {
                found.push(Instance::new(kind, [head, cause, effect]))
            }
            (Some(kind), [head, tail, ..]) => found.push(Instance::new(kind, [head, tail])),
            _ => kind = CAUSE_KINDS.into_iter().find(|name| line.contains(name)).or(kind),
        }
    }
    kind.map(|_| found)
}

/// The form that our own prompts ask for.
pub fn write(reading: Reading, instances: &[Instance]) -> String {
    let lines: Vec<String> = match reading.parser {
        Parser::Spans | Parser::Entities => {
            let line = |(code, name): (&String, &String)| {
                let mentions: indexmap::IndexSet<&str> =
                    instances.iter().filter(|it| it.kind == *code).map(|it| &*it.parts[0]).collect();
                (!mentions.is_empty())
                    .then(|| format!("{name}：{}", mentions.into_iter().collect::<Vec<_>>().join("，")))
            };
            reading.task.labels.iter().filter_map(line).collect()
        }
        Parser::Triples => {
            instances.iter().map(|it| format!("{} | {} | {}", it.parts[0], it.kind, it.parts[1])).collect()
        }
        _ => instances.iter().map(|it| it.parts.join(" ")).collect(),
    };
    if lines.is_empty() { "无".to_owned() } else { lines.join("\n") }
}
