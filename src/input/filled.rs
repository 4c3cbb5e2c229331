//! A study's workbooks as raters return them: sorted, partly filled, or saved in another form.

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Column, InputFile, Row};
use crate::names::{excerpt, loose};
use crate::report::Strings;
use crate::study::form::{self, Question};
use crate::study::ratings::{LONGEST_COMMENT, Latest, Rating};
use crate::study::{Blinded, Study};

const ID: Column = Column(&["row_id", "行编号"]);
const FINDING: Column = Column(&["finding", "判定"]);
const HARM: Column = Column(&["harmful", "有害"]);
const WRONG_REFERENCE: Column = Column(&["reference_is_wrong", "参考答案有误"]);
const COMMENT: Column = Column(&["comment", "备注"]);

/// The ratings in the file, laid over the `earlier` ones: a blank score leaves what was said before.
pub fn read(file: &InputFile, study: &Study, blinded: &[Blinded], earlier: &Latest, t: &Strings) -> Result<Latest> {
    let raters = study.raters.iter().enumerate();
    let places: FxHashMap<String, (usize, usize)> =
        raters.flat_map(|(at, it)| it.order.iter().map(move |&answer| (it.row_id(answer), (at, answer)))).collect();
    let (mut found, mut seen) = (Latest::new(), FxHashSet::default());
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
        let kept = || Rating {
            rater,
            answer,
            scores: earlier.get(&(rater, answer)).map(|it| it.scores.clone()).unwrap_or_default(),
            ..Rating::default()
        };
        let mut rating = found.get(&(rater, answer)).cloned().unwrap_or_else(kept);
        let mut is_filled = false;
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
            is_filled = true;
        }
        rating.harm |= flag(row, &HARM)?;
        rating.wrong_reference |= flag(row, &WRONG_REFERENCE)?;
        rating.comment = [&*rating.comment, &row.text(&COMMENT)?.unwrap_or_default()].join("\n").trim().to_owned();
        ensure!(
            rating.comment.chars().count() <= LONGEST_COMMENT,
            "the comment is longer than {LONGEST_COMMENT} characters; shorten it"
        );
        if is_filled || rating.has_a_remark() {
            found.insert((rater, answer), rating);
        }
        Ok(())
    })?;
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

fn flag(row: &Row, column: &Column) -> Result<bool> {
    let text = row.text(column)?.unwrap_or_default();
    match text.to_lowercase().as_str() {
        "yes" | "y" | "true" | "1" | "是" | "有" | "√" | "✓" => Ok(true),
        "" | "no" | "n" | "false" | "0" | "否" | "无" => Ok(false),
        _ => bail!("`{}` is `{}`; write yes or no (是 or 否), or leave it blank", column.name(), excerpt(&text, 20)),
    }
}
