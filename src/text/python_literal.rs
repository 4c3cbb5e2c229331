//! Reads a list as Python prints it, which is what pandas leaves in a cell of a CSV file or a workbook.

use std::iter::Peekable;
use std::str::Chars;

use serde_json::Value;

/// Takes lists, dicts, texts, numbers and constants, and gives `None` for anything else. An object that is printed
/// with named arguments, as LangChain's `Document(page_content='…')` is, becomes a dict. Nothing is evaluated.
pub fn parse(literal: &str) -> Option<Value> {
    let mut json = String::with_capacity(literal.len());
    let mut characters = literal.chars().peekable();
    while let Some(character) = characters.next() {
        let is_an_exponent = json.ends_with(|last: char| last.is_ascii_digit());
        match character {
            '\'' | '"' => {
                // NumPy prints no comma between the entries of an array.
                if json.ends_with('"') {
                    json.push(',');
                }
                json.push_str(&Value::from(text_until(character, &mut characters)?).to_string());
            }
            letter if letter.is_ascii_alphabetic() && !is_an_exponent => {
                json.push_str(&word_from(letter, &mut characters)?);
            }
            ')' => json.push('}'),
            space if space.is_whitespace() => {}
            other => json.push(other),
        }
    }
    serde_json::from_str(&json).ok()
}

fn word_from(first: char, characters: &mut Peekable<Chars>) -> Option<String> {
    let mut word = String::from(first);
    while let Some(letter) = characters.next_if(|&next| next.is_ascii_alphabetic() || next == '_') {
        word.push(letter);
    }
    match (word.as_str(), characters.next_if(|&next| next == '(' || next == '=')) {
        (_, Some('(')) => Some("{".to_owned()),
        (name, Some(_)) => Some(format!(r#""{name}":"#)),
        ("True" | "False", None) => Some(word.to_lowercase()),
        ("None" | "nan", None) => Some("null".to_owned()),
        _ => None,
    }
}

fn text_until(quote: char, characters: &mut Peekable<Chars>) -> Option<String> {
    let mut text = String::new();
    loop {
        match characters.next()? {
            '\\' => text.push(escaped(characters)?),
            closing if closing == quote => return Some(text),
            other => text.push(other),
        }
    }
}

fn escaped(characters: &mut Peekable<Chars>) -> Option<char> {
    let digits = match characters.next()? {
        'n' => return Some('\n'),
        'r' => return Some('\r'),
        't' => return Some('\t'),
        itself @ ('\\' | '\'' | '"') => return Some(itself),
        'x' => 2,
        'u' => 4,
        'U' => 8,
        _ => return None,
    };
    let code: String = characters.take(digits).collect();
    char::from_u32(u32::from_str_radix(&code, 16).ok()?)
}
