//! The parts of a listed address, which a note seldom repeats in full.

use std::sync::LazyLock;

use regex::Regex;

use super::chinese_addresses::PROVINCES;
use super::patterns::pattern;
use crate::text::characters::is_han;

const MOST_PIECES: usize = 8;
const SHORTEST_PART: usize = 3;

/// The province, the city and the county at the start.
static REGION: LazyLock<Regex> = LazyLock::new(|| {
    let district = "[一-鿿]{1,4}?[一-鿿&&[^小社园一二三四五六七八九十东西南北]]区|[一-鿿]{1,2}[东西南北]区";
    pattern(&format!(
        "^(?:(?:{PROVINCES})(?:省|市|[一-鿿]{{0,3}}自治区)?)?(?:[一-鿿]{{2,6}}?[市县旗州]){{0,2}}(?:{district})?"
    ))
});
static STREET_NEXT: LazyLock<Regex> = LazyLock::new(|| pattern("^[东西南北中]?(?:路|街|大道)"));
static END_OF_A_PIECE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"街道|大道|胡同|号楼|号院|单元|公寓|大厦|[镇乡村屯路街巷弄园苑区号楼栋幢座室组]+"));
static NUMBERED: LazyLock<Regex> =
    LazyLock::new(|| pattern("^(?:[0-9A-Za-z -]|[一二三四五六七八九十]+[区期号楼栋组单])"));

/// What is smaller than a county. It is empty for a region alone, which stays.
pub fn below_the_county(address: &str) -> &str {
    let rest = &address[REGION.find(address).map_or(0, |region| region.end())..];
    // 南京 and 北京 are streets' names too.
    if STREET_NEXT.is_match(rest) { address } else { rest.trim_start() }
}

/// Each stretch of whole pieces that begins with a name: 桐梓坡路 and 桐梓坡路138号 of 长沙市桐梓坡路138号5栋.
pub fn parts_of(address: &str) -> Vec<&str> {
    if !address.contains(is_han) {
        let is_a_street = |line: &&str| line.contains(char::is_numeric) && line.split(' ').count() > 2;
        return address.split(',').map(str::trim).filter(is_a_street).collect();
    }
    let local = below_the_county(address);
    let mut borders = vec![0];
    borders.extend(END_OF_A_PIECE.find_iter(local).take(MOST_PIECES).map(|ending| ending.end()));
    borders.push(local.len());
    borders.dedup();

    let mut parts = Vec::new();
    for (position, &start) in borders.iter().enumerate() {
        if !NUMBERED.is_match(&local[start..]) {
            parts.extend(borders[position + 1..].iter().map(|&end| &local[start..end]));
        }
    }
    parts.retain(|part| part.chars().count() >= SHORTEST_PART);
    parts
}
