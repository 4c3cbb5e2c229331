//! The rules on model-written texts, and what a masker remembers.

use std::sync::Arc;

use proptest::prelude::*;

use super::*;

fn masked(text: &str) -> String {
    Masker::default().mask(text, Search::Everything)
}

fn knowing(entries: &[&str]) -> Masker {
    let mut known = KnownIdentifiers::default();
    for entry in entries {
        assert_eq!(known.list("", entry, None), Listing::Taken, "{entry}");
    }
    Masker::new(Arc::new(known))
}

#[test]
fn the_examples_have_exactly_their_marked_identifiers() {
    let mut wrong = Vec::new();
    for example in include_str!("examples.txt").lines().skip(1) {
        let plain = example.replace(['«', '»'], "");
        let passages: Vec<Passage> = plain.split('¶').map(Passage::new).collect();
        let all = Masker::default().find(&passages, Search::Everything);
        let mut marked = Vec::new();
        for (position, Passage { text, .. }) in passages.iter().enumerate() {
            let mut own: Vec<Replacement> = all.iter().filter(|found| found.passage == position).cloned().collect();
            for found in &mut own {
                found.placeholder = format!("«{}»", &text[found.range.clone()]);
            }
            marked.push(replaced(text, &own));
        }
        if marked.join("¶") != example {
            wrong.push(marked.join("¶"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn one_person_and_one_number_keep_one_placeholder() {
    assert_eq!(
        masked("患者王建国，电话138-0013-8000。王医生告诉王先生和其妻李梅：建国的手机是+86 13800138000。"),
        "患者[姓名1]，电话[电话1]。[姓名3]医生告诉[姓名1]先生和其妻[姓名2]：[姓名1]的手机是[电话1]。"
    );
    assert_eq!(
        masked("Name: SMITH, JOHN\nMr. Smith saw Dr. Smith. John A. Smith left."),
        "Name: [NAME_1]\nMr. [NAME_1] saw Dr. [NAME_2]. [NAME_1] left."
    );
}

#[test]
fn a_masked_text_stays_as_it_is_and_its_numbers_are_not_given_out_again() {
    assert_eq!(masked("[姓名1]在[床号1]床，[电话2]。患者刘芳"), "[姓名1]在[床号1]床，[电话2]。患者[姓名2]");
}

#[test]
fn what_is_in_answers_is_numbered_last() {
    let passages = [Passage { text: "请找刘芳医生", is_numbered_last: true }, Passage::new("我叫赵磊")];
    let found = Masker::default().find(&passages, Search::Everything);
    assert_eq!([&found[0].placeholder, &found[1].placeholder], ["[姓名2]", "[姓名1]"]);
}

#[test]
fn listed_identifiers_are_found_however_they_are_written() {
    let mut masker = knowing(&["常在", "Ayo Bell", "0098231", "1980-03-05"]);
    assert_eq!(
        masker.mask(
            "常 在说００９８-２３１，1980年3月5日；10098231；AYO BELL，Bell's palsy，a bell，Bell",
            Search::Known
        ),
        "[姓名1]说[编号1]，[出生日期1]；10098231；[姓名2]，Bell's palsy，a bell，[姓名2]"
    );
}

#[test]
fn headings_blanks_and_short_entries_are_not_listed() {
    let mut known = KnownIdentifiers::default();
    let listings = ["患者姓名", "不详", "-", "12", "王"].map(|entry| known.list("", entry, None));
    assert_eq!(listings[..3], [Listing::NoIdentifier; 3]);
    assert_eq!(listings[3..], [Listing::TooShort; 2]);
    assert!(known.is_empty());
}

#[test]
fn a_listed_address_is_found_in_parts_and_its_region_stays() {
    let mut known = KnownIdentifiers::default();
    for address in ["李家沟", "幸福里", "北京朝阳区望京西园四区410楼1单元602", "长沙市南京路8号", "上海市"]
    {
        known.list("住址", address, None);
    }
    assert_eq!(
        Masker::new(Arc::new(known))
            .mask("李家沟，幸福里，望京西园四区410楼，望京西园，南京路；北京朝阳区，上海市，1单元", Search::Known),
        "[地址1]，[地址2]，[地址3]，[地址4]，[地址5]；北京朝阳区，上海市，1单元"
    );
}

#[test]
fn a_listed_name_that_is_a_word_too_spoils_no_other_words_and_no_other_case() {
    let mut known = KnownIdentifiers::default();
    for (case, name) in [("1", "高峰"), ("2", "高明"), ("3", "黄连"), ("4", "王华")] {
        known.list("姓名", name, Some(case));
    }
    let known = Arc::new(known);
    let in_case = |case: &str, text: &str| Masker::of_case(known.clone(), case).mask(text, Search::Known);
    assert_eq!(in_case("1", "嘱高峰服药，血压升高明显"), "嘱[姓名1]服药，血压升高明显");
    assert_eq!(in_case("2", "血糖高峰在餐后，血压升高明显"), "血糖高峰在餐后，血压升高明显");
    assert_eq!(in_case("3", "给黄连开黄连素"), "给[姓名1]开黄连素");
    assert_eq!(in_case("3", "高明诉头晕，家属高峰陪同，请王华服药"), "[姓名1]诉头晕，家属[姓名2]陪同，请[姓名3]服药");
    assert_eq!(in_case("not in the list", "嘱高峰服药"), "嘱[姓名1]服药");
}

#[test]
fn headings_and_cells_tell_a_column_of_identifiers() {
    for heading in [
        "姓 名",
        "患者姓名（必填）",
        "主管医生",
        "身份证号",
        "联系电话1",
        "现住址",
        "住院号",
        "Patient Name",
        "phone_number",
        "DOB",
    ] {
        assert!(kind_of_heading(heading).is_some(), "{heading}");
    }
    for heading in ["科室", "病例号", "编号", "name", "drug_name", "model name", "white cell", "图片地址", "患者", "id"]
    {
        assert_eq!(kind_of_heading(heading), None, "{heading}");
    }
    assert!(are_names(&["白雪", "马骏", "扎西顿珠", "欧阳慧敏"]) && are_names(&["Mary Jones", "Xolani Dube"]));
    assert!(!are_names(&["心内科", "康复", "儿保"]) && !are_names(&["高血压", "黄疸", "哮喘"]));
    assert!(!are_names(&["Asthma", "Wilson Disease", "Gout"]) && !are_names(&["黄连", "杜仲", "陈皮"]));
}

proptest! {
    #[test]
    fn any_mixture_of_scraps_gives_stretches_of_the_text(choices in prop::collection::vec(0..10_000usize, 0..12)) {
        let characters: Vec<char> = include_str!("examples.txt").chars().chain("\u{200b}\\u4e0\r".chars()).collect();
        let scrap = |choice: &usize| characters.iter().cycle().skip(*choice).take(1 + choice % 9);
        let text: String = choices.iter().flat_map(scrap).filter(|character| !"«»".contains(**character)).collect();
        let passages: Vec<Passage> = text.split('，').map(Passage::new).collect();
        for found in Masker::default().find(&passages, Search::EverythingAndLongNumbers) {
            prop_assert!(passages[found.passage].text.get(found.range).is_some_and(|stretch| !stretch.is_empty()));
        }
    }
}
