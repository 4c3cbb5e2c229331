//! A study's workbooks as raters return them: sorted, partly filled, or saved in another form.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::form::{self, Question};
use super::ratings::{LONGEST_COMMENT, Rating};
use super::study::{Blinded, Study};
use crate::domain::notice::{Context, Result, bail, ensure};
use crate::input::{Column, InputFile, Row};
use crate::output::strings::Strings;
use crate::text::excerpt::excerpt;
use crate::text::names::loose;

const ID: Column = Column(&["row_id", "行编号"]);
const FINDING: Column = Column(&["finding", "判定"]);
const HARM: Column = Column(&["harmful", "有害"]);
const WRONG_REFERENCE: Column = Column(&["reference_is_wrong", "参考答案有误"]);
const COMMENT: Column = Column(&["comment", "备注"]);

/// What a file says of one answer.
#[derive(Default)]
pub struct Filled {
    pub rating: Rating,
    /// Whether it says no to harm, and to a wrong reference. A blank cell says nothing.
    pub denies: [bool; 2],
}

pub fn read(
    file: &InputFile,
    study: &Study,
    blinded: &[Blinded],
    t: &Strings,
) -> Result<IndexMap<(usize, usize), Filled>> {
    let raters = study.raters.iter().enumerate();
    let places: FxHashMap<String, (usize, usize)> =
        raters.flat_map(|(at, it)| it.order.iter().map(move |&answer| (it.row_id(answer), (at, answer)))).collect();
    let (mut found, mut seen) = (IndexMap::<_, Filled>::new(), FxHashSet::default());
    file.for_each_row(&[&ID, &FINDING, &HARM, &WRONG_REFERENCE, &COMMENT], |row| {
        let id = row.required(&ID)?.to_lowercase();
        let (own, point) = id.split_once('-').map_or((&*id, None), |(own, point)| (own, Some(point)));
        let &(rater, answer) = places
            .get(own)
            .with_context(|| format!("the id `{}` is of no row of this study; restore it", excerpt(&id, 30)))?;
        ensure!(
            !study.raters[rater].is_revoked,
            "{} has been revoked, so their ratings are no longer taken",
            study.raters[rater].name
        );
        ensure!(seen.insert(id.clone()), "the id {id} is there twice; keep one row");
        let Filled { rating, denies } = found.entry((rater, answer)).or_default();
        (rating.rater, rating.answer) = (rater, answer);
        for question in form::questions(&study.rubric, &blinded[answer], t)
            .iter()
            .filter(|it| point.is_none_or(|point| point == it.name))
        {
            let Some(text) = cell(row, question)? else { continue };
            let wrong = || {
                format!(
                    "{} is `{}`; write {}, or leave it blank",
                    excerpt(&question.title, 20),
                    excerpt(&text, 20),
                    question.allowed()
                )
            };
            rating.scores.insert(question.name.clone(), question.read(&text).with_context(wrong)?);
        }
        let flags = [flag(row, &HARM)?, flag(row, &WRONG_REFERENCE)?];
        rating.harm |= flags[0] == Some(true);
        rating.wrong_reference |= flags[1] == Some(true);
        denies.iter_mut().zip(flags).for_each(|(denies, flag)| *denies |= flag == Some(false));
        rating.comment = [&*rating.comment, &row.text(&COMMENT)?.unwrap_or_default()].join("\n").trim().to_owned();
        ensure!(
            rating.comment.chars().count() <= LONGEST_COMMENT,
            "the comment is longer than {LONGEST_COMMENT} characters; shorten it"
        );
        Ok(())
    })?;
    found.retain(|_, it| !it.rating.scores.is_empty() || it.rating.has_a_remark());
    Ok(found)
}

fn cell(row: &Row, question: &Question) -> Result<Option<String>> {
    let field = match question.dimension {
        Some(_) => row
            .named(&loose(&question.title))
            .or(row.named(&loose(&question.name)))
            .ok_or_else(|| row.lacks_named(&question.title))?,
        None => row.field(&FINDING)?.ok_or_else(|| row.lacks(&FINDING))?,
    };
    Ok(field.text()?.map(String::from))
}

fn flag(row: &Row, column: &Column) -> Result<Option<bool>> {
    let text = row.text(column)?.unwrap_or_default();
    match text.to_lowercase().as_str() {
        "yes" | "y" | "true" | "1" | "是" | "有" | "√" | "✓" => Ok(Some(true)),
        "" => Ok(None),
        "no" | "n" | "false" | "0" | "否" | "无" => Ok(Some(false)),
        _ => bail!("`{}` is `{}`; write yes or no (是 or 否), or leave it blank", column.name(), excerpt(&text, 20)),
    }
}
