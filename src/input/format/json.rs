//! Rows from JSON: an array, one object per line, an object that wraps the array, or an object of named rows.

use std::borrow::Cow;

use super::column::KnownColumns;
use super::field::{Field, ObjectFields, RawCell};
use super::limits::MOST_VALUES;
use super::non_finite;
use super::place::Place;
use super::plain_text::count_line_ends;
use super::row::{Row, VisitRow};
use crate::domain::notice::{Refusal, Result, Verbatim, kinds};

/// Files that are joined end to end keep their byte-order marks, and DOS's mark for the end of a file.
const BETWEEN_ROWS: [char; 6] = [' ', '\n', '\r', '\t', '\u{feff}', '\u{1a}'];

/// In an object of named rows, each row has its name in this column. No header has such a key.
pub const ROW_NAME: &str = "(row name)";

pub fn is_json(text: &str) -> bool {
    let mut text = text.trim_start();
    while is_a_comment(text) {
        let (_comment, rest) = text.split_once('\n').unwrap_or_default();
        text = rest.trim_start();
    }
    match text.strip_prefix('[') {
        // A table's title may begin with a bracket too.
        Some(inside) => inside.trim_start().starts_with(['{', '[', ']', '"']) || closes_a_list_of_numbers(inside),
        None => text.starts_with('{'),
    }
}

fn closes_a_list_of_numbers(text: &str) -> bool {
    let Some(entries) = text.trim_end().strip_suffix(']') else { return false };
    entries.bytes().all(|byte| byte.is_ascii_digit() || byte.is_ascii_whitespace() || b",.-+eE".contains(&byte))
}

fn is_a_comment(text: &str) -> bool {
    text.starts_with('#') || text.starts_with("//")
}

pub fn read(text: &str, known: KnownColumns, visit: VisitRow) -> Result<()> {
    read_from_line(text, 1, known, visit)
}

/// For a text that begins on the file's `line`.
pub fn read_from_line(text: &str, line: usize, known: KnownColumns, visit: VisitRow) -> Result<()> {
    let text = &*non_finite::as_null(text);
    let mut cursor = JsonCursor { text, offset: 0, line };
    let mut is_first_object = true;
    while let Some(next) = cursor.next_byte() {
        if next == b'[' {
            cursor.read_list(visit)?;
            continue;
        }
        let mut at_row = cursor.clone();
        let row = Row::new(Place::Line { line: cursor.line }, cursor.read_object()?);
        let is_the_whole_file = is_first_object && cursor.next_byte().is_none();
        is_first_object = false;
        if let Some(list) = wrapped_list(&row, known) {
            at_row.move_to(list);
            at_row.read_list(visit)?;
        } else if is_the_whole_file && holds_named_rows(&row, known) {
            at_row.read_named_rows(&row, visit)?;
        } else {
            visit(row)?;
        }
    }
    Ok(())
}

fn is_known(field: &Field, known: KnownColumns) -> bool {
    known.iter().any(|names| names.contains(&&*field.key))
}

/// Whether an object is like `{"0": {"prediction": …}, "1": {"prediction": …}}`.
fn holds_named_rows(object: &Row, known: KnownColumns) -> bool {
    if object.fields.iter().any(|field| is_known(field, known) || !field.raw().starts_with('{')) {
        return false;
    }
    let mut rows = object.fields.iter().filter_map(Field::members);
    let Some(first) = rows.next() else { return false };
    let second = rows.next();
    let is_shared = |field: &Field| second.as_ref().is_none_or(|row| row.iter().any(|other| other.key == field.key));
    first.iter().any(|field| is_known(field, known) && is_shared(field))
}

/// The only list of objects in an object that is no row itself, such as `{"version": 1, "data": [{…}]}`.
fn wrapped_list<'a>(row: &Row<'a>, known: KnownColumns) -> Option<&'a str> {
    if row.fields.iter().any(|field| is_known(field, known)) {
        return None;
    }
    let mut lists = row.fields.iter().map(Field::raw).filter(|json| is_a_list_of_objects(json));
    let first = lists.next()?;
    if lists.next().is_none() { Some(first) } else { None }
}

fn is_a_list_of_objects(json: &str) -> bool {
    json.strip_prefix('[').is_some_and(|inside| inside.trim_start().starts_with('{'))
}

/// Steps from row to row, so that a large file is never held in parsed form.
#[derive(Clone)]
struct JsonCursor<'a> {
    text: &'a str,
    offset: usize,
    line: usize,
}

impl<'a> JsonCursor<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.offset..]
    }

    fn advance(&mut self, bytes: usize) {
        self.line += count_line_ends(&self.rest().as_bytes()[..bytes]);
        self.offset += bytes;
    }

    /// `part` is a slice of the text after the cursor, so the two addresses give its offset.
    fn move_to(&mut self, part: &str) {
        self.advance(part.as_ptr().addr() - self.rest().as_ptr().addr());
    }

    fn read_named_rows(&mut self, object: &Row, visit: VisitRow) -> Result<()> {
        for (member, number) in object.fields.iter().zip(1..) {
            self.move_to(member.raw());
            let place = Place::ListEntry { number, line: self.line };
            let mut fields = self.read_object()?;
            fields.push(Field::with_key(Cow::Borrowed(ROW_NAME), Cow::Borrowed(ROW_NAME), RawCell::Text(&member.name)));
            visit(Row::new(place, fields))?;
        }
        Ok(())
    }

    /// Moves to the next byte that means something, and gives it.
    fn next_byte(&mut self) -> Option<u8> {
        let rest = self.rest();
        let trimmed = rest.trim_start_matches(BETWEEN_ROWS);
        self.advance(rest.len() - trimmed.len());
        trimmed.bytes().next()
    }

    fn read_list(&mut self, visit: VisitRow) -> Result<()> {
        self.advance("[".len());
        for number in 1.. {
            match self.next_byte() {
                Some(b']') => break,
                Some(_) => {
                    let place = Place::ListEntry { number, line: self.line };
                    visit(Row::new(place, self.read_object()?))?;
                }
                None => return Err(self.refuse(JsonRefusal::ListNeverCloses)),
            }
            match self.next_byte() {
                Some(b',') => self.advance(",".len()),
                Some(b']') | None => {}
                Some(_) => return Err(self.refuse(JsonRefusal::CommaMissing { row: number })),
            }
        }
        self.advance("]".len());
        Ok(())
    }

    fn read_object(&mut self) -> Result<Vec<Field<'a>>> {
        let mut objects = serde_json::Deserializer::from_str(self.rest()).into_iter::<ObjectFields>();
        match objects.next() {
            Some(Ok(ObjectFields(fields))) => {
                self.advance(objects.byte_offset());
                Ok(fields)
            }
            Some(Err(error)) => Err(self.refuse(self.explain(&error))),
            None => Ok(Vec::new()),
        }
    }

    /// The error counts its lines and columns from the cursor.
    fn explain(&self, error: &serde_json::Error) -> JsonRefusal {
        // Well-formed JSON is turned down only for being no object, or too large a one.
        if error.is_data() && self.rest().starts_with('{') {
            return JsonRefusal::TooManyMembers { most: MOST_VALUES };
        }
        if error.is_data() && self.rest().starts_with(|first: char| first.is_ascii_digit() || first == '-') {
            return JsonRefusal::NumberForARow;
        }
        let lines_down = error.line().saturating_sub(1);
        let faulty_line = self.rest().split('\n').nth(lines_down).unwrap_or_default();
        let from_fault = faulty_line.get(error.column().saturating_sub(1)..).unwrap_or_default();
        let fix = if is_a_comment(from_fault) { JsonFix::RemoveComment } else { JsonFix::Mend };
        let cause = without_position(error);
        if lines_down == 0 {
            JsonRefusal::InvalidRow { cause, fix }
        } else {
            JsonRefusal::InvalidRowFurtherDown { cause, line: self.line + lines_down, fix }
        }
    }

    fn refuse(&self, cause: JsonRefusal) -> Refusal {
        Refusal::new(cause).context(Place::Line { line: self.line })
    }
}

/// serde_json ends its words with a position, which would mislead because it is not counted from the top of the file.
fn without_position(error: &serde_json::Error) -> Verbatim {
    let position = format!(" at line {} column {}", error.line(), error.column());
    Verbatim(error.to_string().trim_end_matches(&position).to_owned())
}

kinds! {
    enum JsonRefusal {
        ListNeverCloses => {
            en: "the list never closes, so the file may be cut short",
            zh: "列表没有闭合，文件可能不完整",
        }
        CommaMissing { row: usize } => {
            en: "a comma is missing after row {row}",
            zh: "第 {row} 条记录之后缺少逗号",
        }
        TooManyMembers { most: usize } => {
            en: "this object has more than {most} members; write a list, or one object on each line",
            zh: "这个对象的成员超过 {most} 个；请改写成列表，或每行写一个对象",
        }
        NumberForARow => {
            en: "a number stands where a row should; each row must be an object that names its columns",
            zh: "这里应是一条记录，却是一个数字；每条记录都必须是写明列名的 JSON 对象",
        }
        InvalidRow { cause: Verbatim, fix: JsonFix } => {
            en: "this row is not valid JSON ({cause}); {fix}",
            zh: "这条记录不是有效的 JSON（{cause}）；{fix}",
        }
        InvalidRowFurtherDown { cause: Verbatim, line: usize, fix: JsonFix } => {
            en: "this row is not valid JSON ({cause}, noticed at line {line}); {fix}",
            zh: "这条记录不是有效的 JSON（{cause}，在第 {line} 行发现）；{fix}",
        }
    }
}

kinds! {
    enum JsonFix {
        RemoveComment => {
            en: "JSON has no comments, so remove it",
            zh: "JSON 不允许注释，请删除",
        }
        Mend => {
            en: "mend or remove it",
            zh: "请修正或删除",
        }
    }
}
