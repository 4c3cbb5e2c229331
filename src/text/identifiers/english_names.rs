//! Names in the Latin alphabet, pinyin among them: capitalised words that a cue or their own form speaks for.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;

use super::found::{Found, IdentifierKind};
use super::patterns::{GAP, TO_THE_ANSWER, last_character, pattern, tail, words_of};

const CAPITAL: &str = "[A-ZÀ-ÖØ-ÞĀČĐĽŁŐŘŚŞŠŻŽ]";
const SMALL: &str = "[a-zß-öø-ž]";
const PARTICLES: [&str; 14] =
    ["van", "von", "de", "der", "den", "del", "da", "di", "la", "le", "bin", "al", "dos", "ten"];
const RELATIVES: &str = concat!(
    "wife|husband|spouse|partner|son|daughter|mother|father|mom|mum|dad|sister|brother|",
    "grand(?:son|daughter|mother|father|ma|pa)|",
    "aunt|uncle|niece|nephew|cousin|friend|neighbou?r|caregiver|carer|guardian|child|kid|baby|girlfriend|boyfriend",
);
const STAFF_TITLES: &str = "dr|doctor|prof|professor|nurse";
const STAFF_FIELDS: &str =
    "attending|physician|surgeon|provider|resident|consultant|pcp|author|(?:signed|dictated|seen|reviewed) by";
const SYLLABLE: &str = "(?i-u:(?:[zcs]h|[bpmfdtnlgkhjqxrzcsyw])[iu]?(?:[aeio]ng|[aeiu]n|a[io]|ei|ou|[aeiou]))";

const MOST_WORDS: usize = 4;
const LONGEST_CUE: usize = 48;

static FIRST_NAMES: LazyLock<FxHashSet<&str>> = LazyLock::new(|| words_of(include_str!("words/first_names.txt")));
static SURNAMES: LazyLock<FxHashSet<&str>> = LazyLock::new(|| words_of(include_str!("words/surnames_english.txt")));
static ORDINARY: LazyLock<FxHashSet<&str>> = LazyLock::new(|| words_of(include_str!("words/ordinary_english.txt")));
static EPONYMS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| words_of(include_str!("words/eponyms.txt")));

/// A capitalised word, or an initial.
static WORD: LazyLock<Regex> = LazyLock::new(|| {
    let word = format!("(?:[OD]'|Mc|Mac|De|Di|La|Le)?{CAPITAL}{SMALL}+");
    pattern(&format!(r"{word}(?:-{CAPITAL}?{SMALL}+)?|\b[A-Z]\b\.?"))
});

fn at_the_end(words: &str) -> Regex {
    pattern(&format!(r"\b(?i-u:{words})$"))
}

/// Capitals count here: MR is a leaking valve, and ms are milliseconds.
static TITLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\b(?:(?:Mrs?|Ms|Mx|Dr|Prof)(?:\. ?| )|(?:mrs?|dr)\.? |(?:Miss|Doctor|Professor|Nurse|Sir|Madam) )$")
});
static NAMING: LazyLock<Regex> = LazyLock::new(|| {
    let whose = format!("my|his|her|patient|pt|first|last|full|given|family|maiden|middle|{RELATIVES}");
    pattern(&format!(
        r"(?:\b(?i-u:(?:{whose})(?:'s)?[ _]?name(?: is|'s)?|surname){GAP}|姓名{GAP}|我叫 ?|name\?{TO_THE_ANSWER})$"
    ))
});
static RELATIVE: LazyLock<Regex> =
    LazyLock::new(|| at_the_end(&format!(r"(?:my|his|her|their|your|our|'s|by|with) (?:{RELATIVES})(?:, | \(| )")));
static FIELD: LazyLock<Regex> = LazyLock::new(|| {
    let fields = format!("name|patient|pt|contact|kin|re|cc|{RELATIVES}|{STAFF_FIELDS}");
    let introductions = "i'm|i am|(?:hi|hello),? this is|dear|regards|sincerely|spoke (?:to|with)";
    pattern(&format!(r"(?:\b(?i-u:{fields}|{introductions})|患者|医生),?{GAP}$"))
});
/// A service or a drug can stand here too, so these count only for words that do not look like terms.
static MET_WITH: LazyLock<Regex> = LazyLock::new(|| {
    let with = "(?:follow(?:ed)?[ -]up|discussed|met|speak(?:ing)?|appointment) with";
    let by = "(?:referred|accompanied|witnessed|performed|verified|examined|interpreted|approved|directed|written) by";
    let roles = "interpreter|social worker|pharmacist|midwife|physiotherapist|cosigned";
    pattern(&format!(r"\b(?i-u:{with}|{by}|{roles}|on behalf of|ask for|we saw|the patient,)\??{GAP}$"))
});
static DOES_AS_A_PERSON: LazyLock<Regex> = LazyLock::new(|| {
    let verbs = "was (?:admitted|discharged|born)|denies|complains|attended|lives (?:at|on|in|with|alone)";
    pattern(&format!(r"^ (?:{verbs})\b"))
});
static CALLED: LazyLock<Regex> = LazyLock::new(|| at_the_end("(?:s?he goes by|i go by|calls? me|named (?:him|her)) "));
static TERM_FORM: LazyLock<Regex> = LazyLock::new(|| {
    let endings = "[ts]ions?|ments?|ology|itis|osis|emia|pathy|ics?|[cnrt]al|ous|\
                   ives?|[a-z]{3}ing|[ao]ry|ity|[ae]nce|ases?|ists?|ness|ent";
    pattern(&format!("(?:{endings})$"))
});
static PINYIN_GIVEN_NAME: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"\b{SYLLABLE}{{1,2}}$")));
static GREETING: LazyLock<Regex> = LazyLock::new(|| at_the_end("(?:i'm|i am|dear|hi|hello|thanks) "));
static OF_STAFF: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"\b(?i-u:{STAFF_TITLES}|{STAFF_FIELDS})\.?{GAP}$")));
static DEGREE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^,? (?:M\.?D|D\.?O|RN|NP|PA-C|PhD|PharmD|MBBS|FRCP|APRN)\b"));
static AGE: LazyLock<Regex> = LazyLock::new(|| {
    let age = r"\d{1,3}[ -]?(?:years?[ -]old|y/?o\b|y\.o\.|[MF]\b)";
    pattern(&format!(r"^(?:,| is| was|) \(?(?:an? |aged? )?(?:pleasant )?{age}|^,? \(?DOB"))
});
/// What is named after a person.
static NAMED_AFTER: LazyLock<Regex> = LazyLock::new(|| {
    let things = concat!(
        "stag(?:e|ing)|disease|syndrome|sign|test|score|scale|criteria|index|reflex|palsy|lymphoma|sarcoma|",
        "tumou?r|ulcer|fracture|cyst|",
        "triad|phenomenon|maneuver|manoeuvre|procedure|catheter|stain|virus|cells?|bod(?:y|ies)|nodes?|classification|",
        "thyroiditis|o?esophagus|angina|disorder|",
        "wort|hospital|clinic|university|medical|institute|foundation|cent(?:er|re)",
    );
    pattern(&format!(r"^(?:'s?)? ?(?:(?i-u:{things})\b|氏|病|征|综合征|评分|分级|分期|分型|试验)"))
});
static SURNAME_FORM: LazyLock<Regex> = LazyLock::new(|| {
    let endings = "sson|[nrdlkt]son|sen|sk[iy]|ska|[oe]va?|[eo]z|berg|stein|mann|escu|enko|ini|elli|etti|\
                   [oe]vi(?:c|ch)|wicz|czyk|shvili|[ai]dze|oglu|poulos|akis|[aoi]nen|strom|[qk]vist|gaard|\
                   yama|moto|kawa|mura|guchi|zaki|raman|swamy";
    let accented_letter = "[^a-zA-Z'-]";
    pattern(&format!("^(?:Mc|O')|{accented_letter}|..(?:{endings})$"))
});
static PINYIN: LazyLock<Regex> = LazyLock::new(|| {
    let surnames = concat!(
        "Wang|Li|Zhang|Liu|Chen|Yang|Huang|Zhao|Wu|Zhou|Xu|Sun|Ma|Zhu|Hu|Guo|Lin|Gao|Luo|Zheng|",
        "Liang|Xie|Song|Tang|Han|",
        "Feng|Deng|Cao|Peng|Zeng|Xiao|Tian|Dong|Yuan|Pan|Yu|Jiang|Cai|Wei|Du|Ye|Cheng|",
        "Su|Lu|Ding|Ren|Shen|Yao|Cui|Zhong",
    );
    let given_name = format!("{SYLLABLE}(?:-?{SYLLABLE})?");
    pattern(&format!("^(?:(?:{surnames}) {given_name}|{given_name} (?:{surnames}))$"))
});
/// Names that have no capitals, or nothing else, count only after a label.
static IN_ONE_CASE: LazyLock<Regex> = LazyLock::new(|| {
    let capitals =
        format!(r"(?i-u:name|patient|signed by|attending):{GAP}([A-Z'-]{{2,}},? [A-Z'-]{{2,}}(?: [A-Z]\b\.?)?)\b");
    let surname_first = format!(r"(?i-u:name|patient|pt|re|by|attending):{GAP}([A-Z'-]{{2,}}, {CAPITAL}{SMALL}+)\b");
    let surname_last = format!(r"(?i-u:name|patient|pt|re|by|attending):{GAP}({CAPITAL}{SMALL}+ [A-Z'-]{{4,}})\b");
    let titled = r"(?:Mrs?|Dr|MRS|DR|Ms)\. ([A-Z'-]{3,})\b";
    let small = r"(?i-u:my name is) ([a-z]+(?: [a-z]+)?)\b";
    pattern(&format!(r"\b(?:{capitals}|{surname_first}|{surname_last}|{titled}|{small})"))
});

pub fn find(text: &str, found: &mut Vec<Found>) {
    let mut words: Vec<Range<usize>> = Vec::new();
    for word in WORD.find_iter(text) {
        let is_inside_a_word = last_character(&text[..word.start()]).is_ascii_alphanumeric();
        let goes_on = words.last().is_some_and(|last| joins(text, last, word.start()));
        let is_ordinary = is_ordinary(word.as_str());
        if is_inside_a_word || is_ordinary || !goes_on {
            found.extend(name_of(text, &words));
            words.clear();
        }
        if !is_inside_a_word && !is_ordinary {
            words.push(word.range());
        }
    }
    found.extend(name_of(text, &words));

    for groups in IN_ONE_CASE.captures_iter(text) {
        let Some(words) = groups.iter().skip(1).flatten().next() else { continue };
        let of_the_name = words.as_str().split_inclusive(' ').take_while(|word| !is_ordinary(word.trim_end()));
        let length: usize = of_the_name.map(str::len).sum();
        let name = words.as_str()[..length].trim_end();
        // `Patient: NPO, Awaiting` has lost its second word, or has a term for it.
        let is_a_remark = name.ends_with(',') || (name.contains(',') && ends_like_a_term(name));
        if !name.is_empty() && !is_a_remark {
            found.push(Found::new(words.start()..words.start() + name.len(), IdentifierKind::Name));
        }
    }
}

/// Whether the name stands for a disease or a sign here, as in `Wilson's disease`.
pub fn is_an_eponym(name: &str, after: &str) -> bool {
    EPONYMS.contains(name) && NAMED_AFTER.is_match(after)
}

pub fn is_ordinary(word: &str) -> bool {
    ORDINARY.contains(word.to_lowercase().as_str())
}

fn joins(text: &str, last: &Range<usize>, start: usize) -> bool {
    let between = &text[last.end..start];
    if between == ", " {
        // A form has `Name: Smith, John`.
        let before = tail(&text[..last.start], LONGEST_CUE);
        return before.trim_end().ends_with(':') && FIELD.is_match(before);
    }
    let Some(inner) = between.strip_prefix(' ') else { return false };
    inner.is_empty() || (inner.ends_with(' ') && inner.trim_end().split(' ').all(|word| PARTICLES.contains(&word)))
}

fn ends_like_a_term(words: &str) -> bool {
    TERM_FORM.is_match(words) && !PINYIN_GIVEN_NAME.is_match(words)
}

/// Several pills have a woman's name.
fn has_a_dose(after: &str) -> bool {
    let after_the_number =
        after.trim_start_matches(|character: char| character.is_ascii_digit() || " .".contains(character));
    after_the_number.starts_with("mg") || after_the_number.starts_with("mcg")
}

fn is_an_initial(word: &str) -> bool {
    word.trim_end_matches('.').len() == 1
}

/// Tells whether a row of capitalised words is a name.
fn name_of(text: &str, mut ranges: &[Range<usize>]) -> Option<Found> {
    // `I` and `A` are words, and a letter at the end is mostly a vitamin or a type.
    while let [first, rest @ ..] = ranges
        && first.len() == 1
    {
        ranges = rest;
    }
    while let [rest @ .., last] = ranges
        && last.len() == 1
    {
        ranges = rest;
    }
    let range = ranges.first()?.start..ranges.last()?.end;
    let words: Vec<&str> = ranges.iter().map(|word| &text[word.clone()]).collect();
    let full_words = words.iter().filter(|word| !is_an_initial(word)).count();
    if full_words == 0 {
        return None;
    }
    let (before, after) = (tail(&text[..range.start], LONGEST_CUE), &text[range.end..]);
    let name = |range| Found {
        range,
        kind: IdentifierKind::Name,
        is_staff: OF_STAFF.is_match(before) || DEGREE.is_match(after),
    };
    if TITLE.is_match(before) || NAMING.is_match(before) || CALLED.is_match(before) {
        return Some(name(range));
    }
    // On a form the next field may be `Medical Record`.
    let fills_a_field = full_words > 1 && FIELD.is_match(before);
    let names_a_thing = NAMED_AFTER.is_match(after) && !fills_a_field;
    let are_all_eponyms = words.iter().all(|word| EPONYMS.contains(word));
    if names_a_thing || (are_all_eponyms && !FIRST_NAMES.contains(words[0])) {
        return None;
    }

    let first_name = words.iter().position(|word| FIRST_NAMES.contains(word.split('-').next().unwrap_or(word)));
    let is_several = full_words > 1 && words.len() <= MOST_WORDS;
    let ends_a_clause = after.is_empty() || after.starts_with([',', '.', '!']) || after.starts_with(" and ");
    let may_be_a_full_name = is_several && !words.iter().any(|word| ends_like_a_term(word));
    let is_cued = RELATIVE.is_match(before)
        || (may_be_a_full_name && (MET_WITH.is_match(before) || DOES_AS_A_PERSON.is_match(after)))
        || (GREETING.is_match(before) && ends_a_clause)
        || DEGREE.is_match(after)
        || (AGE.is_match(after) && is_several)
        || (FIELD.is_match(before) && (is_several || first_name.is_some()));
    let has_a_middle_initial =
        words.len() == 3 && full_words == 2 && is_an_initial(words[1]) && words[1].ends_with('.');
    let has_particles = text[range.clone()].split(' ').count() > words.len();
    let last_word = words[words.len() - 1];
    let has_a_usual_surname = may_be_a_full_name && SURNAMES.contains(last_word) && !EPONYMS.contains(words[0]);
    let has_a_surname = has_a_usual_surname || (!has_particles && SURNAME_FORM.is_match(last_word));
    let has_the_form = is_several && (has_a_middle_initial || has_a_surname || PINYIN.is_match(&text[range.clone()]));
    if is_cued || has_the_form {
        return Some(name(range));
    }
    // A word before a first name is more likely to begin the sentence than the name.
    let first_name = first_name?;
    let stands_alone = first_name + 1 == words.len();
    if stands_alone
        && (EPONYMS.contains(words[first_name])
            || has_a_dose(after)
            || before.ends_with("St. ")
            || before.ends_with("St "))
    {
        return None;
    }
    Some(name(ranges[first_name].start..range.end))
}
