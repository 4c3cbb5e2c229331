//! Hides further names in the answers that a study has already, and in those that it draws later.

use super::masking::{Author, Mask, MaskedNames};
use super::outcome::Outcome;
use super::study::BlindedAnswer;
use super::study_folder::LockedStudy;
use crate::domain::notice::{Listed, Result, kinds};
use crate::settings::blind_names;

const NAMES_LISTED: usize = 8;

pub fn hide(locked: &mut LockedStudy, names: &[String]) -> Result<Outcome> {
    blind_names::add(&mut locked.study.blind_names, names)?;
    let mask = Mask::new(&Vec::from_iter(names.iter().map(String::as_str)), &[]);
    let mut blinded = locked.blinded()?;
    let mut masked = MaskedNames::default();
    for text in blinded.iter_mut().flat_map(texts_of) {
        *text = masked.hide_in(text, Author::Person, &mask);
    }
    // Those were listed when the answers were drawn.
    masked.left.clear();
    locked.save_masked_anew(&blinded, &masked)?;

    let places = masked.hidden.iter().map(|name| name.count).sum();
    let names = Listed::first(NAMES_LISTED, names);
    if places == 0 {
        return Ok(Outcome::saying(FurtherNamesLine::NotMet { names }));
    }
    let mut outcome = Outcome::saying(FurtherNamesLine::Hidden { names, places });
    outcome.warnings.push(FurtherNamesLine::WorkbooksKeepThem.into());
    Ok(outcome)
}

fn texts_of(answer: &mut BlindedAnswer) -> Vec<&mut String> {
    let mut texts = vec![&mut answer.description, &mut answer.question, &mut answer.answer];
    texts.extend(&mut answer.reference);
    texts.extend(&mut answer.passages);
    texts.extend(answer.history.iter_mut().map(|message| &mut message.content));
    texts.extend(answer.points.iter_mut().map(|point| &mut point.criterion));
    texts
}

kinds! {
    enum FurtherNamesLine {
        Hidden { names: Listed, places: usize } => {
            en: "Now hidden from the raters, in {places} places so far: {names}.",
            en_if_one: (places, "Now hidden from the raters, in {places} place so far: {names}."),
            zh: "已对评分者隐去 {names}，目前共 {places} 处。",
        }
        NotMet { names: Listed } => {
            en: "In no answer so far, and hidden in any that is added: {names}.",
            zh: "目前的回答中没有出现 {names}；以后追加的回答中如有出现，会予以隐去。",
        }
        WorkbooksKeepThem => {
            en: "Workbooks that were exported before still show these names; send new ones.",
            zh: "此前导出的表格中仍能看到这些名称；请重新导出后再发。",
        }
    }
}
