//! Reads named entities, and finds where they stand in the case's text.

use super::nothing::is_word_for_none;
use crate::grading::answer::instance::Instance;
use crate::grading::answer::reading::Reading;
use crate::grading::answer::texts::narrow;

/// These part mentions as the full-width comma does, but can also stand inside one.
const OTHER_SEPARATORS: [char; 5] = [',', '、', ';', '；', '。'];

/// A mention's end is looked for at this many separators.
const MOST_SEPARATORS_TRIED: usize = 20;

/// Reads lines such as `药物实体：钙剂，维生素D`.
pub fn mentions(reading: Reading, lines: &[String]) -> Option<Vec<Instance>> {
    let mut entities = Vec::new();
    let mut has_a_heading = false;
    for line in lines {
        let Some((heading, list)) = line.split_once(['：', ':']) else { continue };
        let Some(kind) = kind_named_by(heading.trim(), reading) else { continue };
        has_a_heading = true;
        for piece in list.split('，') {
            for mention in split_further(piece.trim(), reading.source_text()) {
                if !is_word_for_none(mention) {
                    entities.push(Instance::new(kind, [mention]));
                }
            }
        }
    }
    if has_a_heading { Some(entities) } else { None }
}

/// A type that the case offers goes by its name, and one of the task's by its code.
fn kind_named_by<'a>(heading: &str, reading: Reading<'a>) -> Option<&'a str> {
    let is_named = |name: &str| heading == name || heading.strip_suffix("实体") == Some(name);
    if let Some(offered) = reading.key.choices.iter().find(|name| is_named(name)) {
        return Some(offered);
    }
    let (code, _) = reading.task.labels.iter().find(|(_, name)| is_named(name))?;
    Some(code)
}

/// Splits at other commas, keeping together the longest pieces that stand so in the text, such as 1,25-二羟维生素D.
fn split_further<'a>(piece: &'a str, source_text: &str) -> Vec<&'a str> {
    let mut mentions = Vec::new();
    let mut rest = piece;
    while !rest.is_empty() {
        let (mention, from_separator) = rest.split_at(end_of_first_mention(rest, source_text));
        mentions.push(mention.trim());
        rest = from_separator.strip_prefix(OTHER_SEPARATORS).unwrap_or_default();
    }
    mentions
}

fn end_of_first_mention(list: &str, source_text: &str) -> usize {
    let separators = list.match_indices(OTHER_SEPARATORS).take(MOST_SEPARATORS_TRIED);
    let mut ends: Vec<usize> = separators.map(|(position, _)| position).collect();
    let Some(&shortest) = ends.first() else { return list.len() };
    ends.push(list.len());
    ends.into_iter().rfind(|&end| source_text.contains(list[..end].trim())).unwrap_or(shortest)
}

/// Gives every place where a mention stands. One that stands nowhere is kept, as spurious.
pub fn spans(reading: Reading, lines: &[String]) -> Option<Vec<Instance>> {
    let mentions = mentions(reading, lines)?;
    let characters: Vec<char> = reading.source_text().chars().collect();
    let narrow_text = narrow(reading.source_text());
    let mut spans = Vec::new();
    for mention in mentions {
        let wanted = narrow(&mention.parts[0]);
        let count_before = spans.len();
        for (position, _) in narrow_text.match_indices(&wanted) {
            let first = narrow_text[..position].chars().count();
            let last = first + wanted.chars().count() - 1;
            let as_written = characters[first..=last].iter().collect();
            spans.push(Instance { kind: mention.kind.clone(), parts: vec![as_written], span: Some((first, last)) });
        }
        if spans.len() == count_before {
            spans.push(mention);
        }
    }
    Some(spans)
}
