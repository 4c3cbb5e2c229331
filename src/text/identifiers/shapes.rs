//! Identifiers that their shape gives away: emails, and the numbers of ID cards, phones and bank cards.
//!
//! No checksum is tested, since a mistyped number still identifies.

use std::sync::LazyLock;

use regex::Regex;

use super::found::{Found, IdentifierKind};
use super::labelled::{is_a_hotline, is_an_amount};
use super::patterns::{first_character, last_character, pattern, tail};

const FEWEST_DIGITS: usize = 7;
const LONGEST_NUMBER: usize = 40;
const LONGEST_MAILBOX: usize = 64;
const LONGEST_PREFIX: usize = 4;

const REGION: &str = r"[1-8]\d{5}";
const DAY_OF_BIRTH: &str = r"(?:19|20)\d\d[ -]?[01]\d[ -]?[0-3]\d";
const CHINA: &str = r"(?:(?:\(\+?86\)|\+86|0086|86)[ -]?)?";

/// The letters before these numbers name a trial, a paper, a gene variant or a standard.
const PUBLIC_PREFIXES: [&str; 9] = ["NCT", "PMID", "PMC", "ISBN", "CTR", "CRD", "GB", "CN", "COSM"];

struct Shape {
    kind: IdentifierKind,
    pattern: Regex,
}

/// The first shape that fits decides.
static SHAPES: LazyLock<Vec<Shape>> = LazyLock::new(|| {
    let shape =
        |kind, forms: &[&str]| Shape { kind, pattern: pattern(&format!(r"^({})(?:[^0-9]|$)", forms.join("|"))) };
    let id_cards = [
        &format!(r"{REGION}[ -]?{DAY_OF_BIRTH}[ -]?\d{{3}}[ -]?[0-9Xx×]"),
        // One digit too many or too few.
        &format!(r"{REGION}(?:19|20)\d{{8,11}}[Xx]?"),
        r"\d{17}[0-9Xx]",
        r"\d{4}[ -]\d{4}[ -]\d{4}[ -]\d{4}[ -]\d[0-9Xx]",
        r"\d{3}[ -]\d{3}[ -]\d{4}[ -]\d{4}[ -]\d{3}[0-9Xx]",
        r"\d{6}[ -]\d{8}[ -]\d{3}[0-9Xx]",
        // The cards of before 1999.
        &format!(r"{REGION}[ -]?\d\d[01]\d[0-3]\d[ -]?\d{{3}}"),
        r"\d{3,14}\*{4,12}\d{3}[0-9Xx]",
        // A social security number of the United States.
        r"\d{3}-\d{2}-\d{4}",
    ];
    let mobiles = [
        &format!(r"{CHINA}1[3-9]\d(?:[ .-]{{0,3}}\d{{4}}[ .-]{{0,3}}\d{{4}}|\d[ -]\d{{3}}[ -]?\d{{4}}|\*{{4}}\d{{4}})"),
        &format!(r"{CHINA}1[3-9]\d\d[ -]\d{{4}}[ -]\d{{3}}"),
        r"1 [3-9](?: \d){9}",
    ];
    let other_phones = [
        &format!(r"{CHINA}(?:\(0\d{{2,3}}\)|0[1-9]\d{{1,2}})[ -]?[2-9]\d{{2,3}}[ -]?\d{{4}}(?:(?:-|转)\d{{1,5}})?"),
        r"(?:(?:\+|00)?1[ .-]?)?(?:\([2-9]\d\d\) ?\d{3}[ .-]?|[2-9]\d\d-\d{3}-|[2-9]\d\d\.\d{3}\.)\d{4}(?:x\d{1,5})?",
        r"\+[1-9]\d{0,2}[ .-]?(?:\(\d{1,4}\)[ .-]?)?\d(?:[ -]?\d){6,11}",
        r"0[1-9]\d{0,3}(?:[ -]\d{2,4}){2,4}",
        r"0[1-9]\d{3} \d{6}",
    ];
    let bank_cards = [r"[3-6]\d{14,18}", r"[3-6]\d{3}(?:[ -]\d{4}){3}(?:[ -]\d{3})?"];
    vec![
        shape(IdentifierKind::Phone, &mobiles),
        shape(IdentifierKind::Id, &id_cards),
        shape(IdentifierKind::Phone, &other_phones),
        shape(IdentifierKind::Record, &bank_cards),
    ]
});

static DOMAIN: LazyLock<Regex> = LazyLock::new(|| pattern(r"^ ?(?:[A-Za-z0-9-]{1,63}\.){1,5}[A-Za-z]{2,24}"));
static DATE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[0-3]\d[ -][0-3]\d[ -]\d{2,4}(?:[ -]\d\d)?$"));

pub fn find(text: &str, found: &mut Vec<Found>) {
    for at in memchr::memchr_iter(b'@', text.as_bytes()) {
        found.extend(email_around(text, at));
    }
    let bytes = text.as_bytes();
    let mut position = 0;
    while position < bytes.len() {
        if !matches!(bytes[position], b'0'..=b'9' | b'+' | b'(') {
            position += 1;
        } else if let Some(number) = number_at(text, position) {
            position = number.range.end;
            found.push(number);
        } else {
            position += leading_digits(&text[position..]).max(1);
        }
    }
}

fn leading_digits(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_digit).count()
}

fn email_around(text: &str, at: usize) -> Option<Found> {
    let end = at + 1 + DOMAIN.find(&text[at + 1..])?.end();
    let before = text[..at].strip_suffix(' ').unwrap_or(&text[..at]);
    let is_of_a_mailbox = |byte: &u8| byte.is_ascii_alphanumeric() || b"._%+-".contains(byte);
    let length = before.bytes().rev().take(LONGEST_MAILBOX).take_while(is_of_a_mailbox).count();
    if length == 0 {
        return None;
    }
    Some(Found::new(before.len() - length..end, IdentifierKind::Email))
}

fn number_at(text: &str, start: usize) -> Option<Found> {
    let (before, rest) = text.split_at(start);
    let number_like = rest.bytes().take(LONGEST_NUMBER).take_while(|byte| b"0123456789 -.()+*".contains(byte));
    if number_like.filter(u8::is_ascii_digit).count() < FEWEST_DIGITS {
        return None;
    }
    // A list's `1.` may stand before a phone number, but the digits after `0.` are a fraction.
    let is_a_fraction = before.ends_with("0.");
    let is_inside_a_code = rest.starts_with('0') && last_character(before).is_ascii_lowercase();
    if is_a_fraction || is_inside_a_code {
        return None;
    }
    for Shape { kind, pattern } in SHAPES.iter() {
        let Some(number) = pattern.captures(rest).and_then(|groups| groups.get(1)) else { continue };
        let digits = number.as_str().bytes().filter(u8::is_ascii_digit).count();
        let is_a_short_row = number.as_str().starts_with('0') && digits < 9;
        let is_something_else = is_a_short_row || DATE.is_match(number.as_str()) || is_a_hotline(number.as_str());
        if !is_something_else && !is_an_amount(&rest[number.end()..]) {
            return Some(Found::new(start..start + number.end(), *kind));
        }
    }
    lettered_number(before, rest)
}

/// A few capitals before many digits, as in `ZY20240312`, are a record's number even without a label.
fn lettered_number(before: &str, rest: &str) -> Option<Found> {
    let digits = leading_digits(rest);
    let before_a_dash = before.strip_suffix('-').unwrap_or(before);
    let before_letters = before_a_dash.trim_end_matches(|letter: char| letter.is_ascii_uppercase());
    let letters = &before_a_dash[before_letters.len()..];
    let is_inside_a_word = last_character(before_letters).is_ascii_alphanumeric()
        || matches!(last_character(before_letters), '/' | '_')
        || first_character(&rest[digits..]).is_ascii_alphabetic();
    let is_a_drug_approval = ["准字", "批号", "文号"].iter().any(|word| tail(before_letters, 6).contains(word));
    let is_public = PUBLIC_PREFIXES.contains(&letters) || is_a_drug_approval;
    if digits < FEWEST_DIGITS || !(1..=LONGEST_PREFIX).contains(&letters.len()) || is_inside_a_word || is_public {
        return None;
    }
    Some(Found::new(before_letters.len()..before.len() + digits, IdentifierKind::Record))
}
