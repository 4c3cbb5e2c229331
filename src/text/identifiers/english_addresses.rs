//! Addresses in the Latin alphabet. A town or a country alone stays.

use std::sync::LazyLock;

use regex::Regex;

use super::found::{Found, IdentifierKind};
use super::patterns::{GAP, pattern};

const WORD: &str = "[A-ZÀ-ÖØ-ÞĀ-ž][A-Za-zÀ-ÖØ-öø-ž'-]+";
const ANY_WORD: &str = r"[A-Za-zÀ-ÖØ-öø-žΑ-ώ][A-Za-zÀ-ÖØ-öø-žΑ-ώ'-]*\.?";
const STREETS: &str = concat!(
    "Street|St|Avenue|Ave|Road|Rd|Boulevard|Blvd|Lane|Ln|Drive|Dr|Court|Ct|Way|Place|Pl|Terrace|Circle|Highway|Hwy|",
    "Parkway|Pkwy|Square|Sq|Close|Crescent|Gardens|Grove|Trail|Loop|Row|Alley|Plaza|Mews|Hill|Walk|Pike",
);
const FLAT: &str = r"(?:(?i-u:apt|apartment|suite|ste|unit|flat)\.? ?#?|#)\d{1,5}[A-Za-z]?\b";
const POSTCODE: &str = r"(?:\d{5}(?:-\d{4})?|[A-Z]{1,2}\d[0-9A-Z]? \d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d)\b";
const HOUSE: &str = r"\b\d{1,6}[A-Za-z]?";
const BREAK: &str = r"(?: ?[,\n][ ,\n>]{0,5})";
/// In other languages the word for a street stands before its name, is joined to it, or is cut short after it.
const STREETS_BEFORE: &str = r"Rue|Rua|Viale|Avenida|Avda\.?|Av\.|Calle|Paseo|Piazza|Strada|Chemin|Jalan|ul\.";
const STREETS_JOINED: &str =
    "stra(?:ss|ß)e|gasse|platz|weg|gatan?|vägen|vej|veien|gade|katu|kuja|ntie|straat|laan|str(?:ae|æ)ti|braut";
const STREETS_AFTER: &str = r"u\.|utca|útja|tér|[Ss]tr\.|Stra(?:ss|ß)e";
const INSIDE_A_BUILDING: &str =
    r"(?:(?:Room|Rm|Building|Bldg|Block|Floor|Unit|Flat|Lane)\.? \d{1,5}[A-Z]?, ){0,3}(?:No\. ?)?";

/// The flat, the town, the state and the postcode, as far as they are there. On a new line a town counts only with a
/// postcode, since the next field of a form looks the same.
fn after_the_street() -> String {
    let town = format!("{WORD}(?: {WORD}){{0,2}}");
    let with_postcode = format!(r"(?:\.?(?:{BREAK}| ){town}){{0,3}}(?:{BREAK}| ){POSTCODE}");
    format!(r"(?:\.?(?:{BREAK}| ){FLAT})?(?:{with_postcode}|(?:, {town}){{1,2}})?")
}

static UNLED: LazyLock<Regex> = LazyLock::new(|| {
    let name = format!(r"(?:{WORD}|[NSEW]\.?|\d{{1,3}}(?:st|nd|rd|th))");
    let street = format!(r"{HOUSE},? (?:{name} ){{1,4}}(?:{STREETS})\b(?: [NS]?[EW]\b)?");
    // CT is a scan far more often than a court.
    let streets_in_capitals = STREETS.to_uppercase().replace("|CT|", "|");
    let in_capitals = format!(r"{HOUSE},? (?:[A-Z0-9'-]+\.? ){{1,4}}(?:{streets_in_capitals})\b(?: [NS]?[EW]\b)?");
    let words = format!("(?: [a-z]{{1,3}}){{0,2}} {WORD}(?:(?: [a-z]{{1,3}})? {WORD}){{0,2}}");
    let number = r" \d{1,4}[a-z]?\b";
    let abroad = [
        format!("{HOUSE},? (?:{STREETS_BEFORE}|Via|Avenue){words}(?:{number})?"),
        format!(r"\b(?:{STREETS_BEFORE}){words},?{number}"),
        format!("{WORD}(?:{STREETS_JOINED}){number}"),
        format!("(?:{WORD} ){{1,2}}(?:{STREETS_AFTER}){number}"),
    ]
    .join("|");
    let any_street = format!(r"{HOUSE} (?:\d{{1,5}} )?{WORD}\.?(?: {ANY_WORD}){{0,4}}(?: \d{{1,4}}\.?)?");
    let with_a_flat = format!(r"{any_street}(?:{BREAK}| )(?:Apt|Suite)\.? \d{{1,5}}");
    let military = r"(?:(?:PSC|Unit) \d{1,4},? Box \d{1,4}|US[A-Z]{1,2} [A-Za-z]+)[,\s]{1,3}[AFD]PO A[AEP] \d{5}";
    let post_box = r"\bP\.? ?O\.? Box \d{1,6}";
    let before = format!(r"{INSIDE_A_BUILDING}(?:{FLAT},? )?(?:\b\d{{1,6}} )?");
    let streets = format!("{with_a_flat}|{street}|{in_capitals}|{abroad}|{post_box}");
    pattern(&format!("{military}|{before}(?:{streets}){}", after_the_street()))
});

/// After a lead the street may be of any language, with its number before or after it.
static LED: LazyLock<Regex> = LazyLock::new(|| {
    let lead = format!(r"\b(?i-u:address(?: is| to| with)?|(?:lives?|living|lived|resides?|residing|located) at){GAP}");
    let number_first = format!(r"{HOUSE} (?:\d{{1,5}} )?{WORD}(?: (?:[a-z]{{1,3}} )?{WORD}){{0,3}}(?: \d{{1,5}}\b)?");
    let in_lower_case = format!(r"{HOUSE}(?: [a-z]+){{1,3}} (?:{})\b", STREETS.to_lowercase());
    let number_last = format!(r"{WORD}(?: {WORD}){{0,2}} \d{{1,5}}\b");
    pattern(&format!("{lead}((?:{number_first}|{in_lower_case}|{number_last}){})", after_the_street()))
});

static LABELLED_POSTCODE: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"\b(?i-u:zip(?: ?code)?|post(?:al)? ?code)(?: is)?{GAP}({POSTCODE})")));

pub fn find(text: &str, found: &mut Vec<Found>) {
    if !text.bytes().any(|byte| byte.is_ascii_digit()) {
        return;
    }
    for address in UNLED.find_iter(text) {
        // `12 Monday Dr. Lee` has a doctor, and no drive.
        let is_a_doctor = address.as_str().ends_with(" Dr") && text[address.end()..].starts_with(". ");
        if !is_a_doctor {
            found.push(Found::new(address.range(), IdentifierKind::Address));
        }
    }
    for pattern in [&LED, &LABELLED_POSTCODE] {
        for address in pattern.captures_iter(text).filter_map(|groups| groups.get(1)) {
            found.push(Found::new(address.range(), IdentifierKind::Address));
        }
    }
}
