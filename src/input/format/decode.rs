//! Turns bytes into text: UTF-8, UTF-16 or GB18030, whatever the machine's locale.

use std::borrow::Cow;

use encoding_rs::{Encoding, GB18030, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::domain::notice::{Result, anyhow, bail};

/// Files that are often named in place of the data, by how they begin.
const NOT_THE_DATA: [(&[u8], &str); 4] = [
    (b"\x1f\x8b", "packed with gzip; unpack it"),
    (b"\x28\xb5\x2f\xfd", "packed with zstd; unpack it"),
    (b"version https://git-lfs", "a Git LFS pointer, not the file itself; run `git lfs pull`"),
    (b"\xff\xfe\0\0", "in UTF-32; save it as UTF-8"),
];

pub fn text(bytes: &[u8]) -> Result<Cow<'_, str>> {
    if let Some((_, what)) = NOT_THE_DATA.iter().find(|(start, _)| bytes.starts_with(start)) {
        bail!("it is {what}");
    }
    if let Some((encoding, mark)) = Encoding::for_bom(bytes) {
        return strictly(encoding, &bytes[mark..]);
    }
    if let Some(at) = memchr::memchr(0, bytes)
        && bytes.iter().take(4096).filter(|&&byte| byte == 0).count() * 8 < bytes.len().min(4096)
        && let Ok(text) = str::from_utf8(bytes)
    {
        bail!("line {} has a NUL byte, which text never has; remove it", text[..at].matches('\n').count() + 1);
    }
    let start = &bytes[..bytes.len().min(4096)];
    if start.contains(&0) {
        // Text has zero bytes only as the upper half of UTF-16's ASCII.
        let zeros_at = |offset: usize| start.iter().skip(offset).step_by(2).filter(|&&byte| byte == 0).count();
        let text = strictly(if zeros_at(0) > zeros_at(1) { UTF_16BE } else { UTF_16LE }, bytes);
        return text
            .ok()
            .filter(|text| !text.contains('\0'))
            .ok_or_else(|| anyhow!("it is not text; save it as JSON, JSON Lines, CSV or XLSX"));
    }
    strictly(UTF_8, bytes).or_else(|damage| {
        // UTF-8 with a few bad bytes often decodes as GB18030 too, into nonsense.
        let (good, bad) = bytes.utf8_chunks().fold((0, 0), |(good, bad), chunk| {
            (good + chunk.valid().chars().filter(|c| c.len_utf8() > 2).count(), bad + chunk.invalid().len())
        });
        if good > bad {
            return Err(damage);
        }
        if is_western(bytes) {
            return strictly(WINDOWS_1252, bytes);
        }
        // Big5 and its like decode as GB18030 too, but into private-use characters.
        let is_private = |c: char| ('\u{e000}'..='\u{f8ff}').contains(&c);
        match strictly(GB18030, bytes) {
            Ok(text)
                if text.chars().filter(|&c| is_private(c)).count() * 50
                    <= text.chars().filter(|c| !c.is_ascii()).count() =>
            {
                Ok(text)
            }
            _ => bail!("it is not in UTF-8, UTF-16 or GB18030; save it as UTF-8"),
        }
    })
}

/// Western text has most of its non-ASCII bytes one at a time; GB18030's common characters take two.
fn is_western(bytes: &[u8]) -> bool {
    let runs = bytes.split(u8::is_ascii).filter(|run| !run.is_empty());
    let (single, all) = runs.fold((0, 0), |(single, all), run| (single + usize::from(run.len() == 1), all + run.len()));
    // Letters, typographic marks, and the signs of units: ° ± ² ³ µ.
    let plausible = bytes.iter().filter(|byte| matches!(byte, 0x80..=0xa0 | 0xb0..=0xb5 | 0xc0..)).count();
    single * 3 >= all && plausible * 5 >= all * 4
}

fn strictly<'a>(encoding: &'static Encoding, bytes: &'a [u8]) -> Result<Cow<'a, str>> {
    encoding.decode_without_bom_handling_and_without_replacement(bytes).ok_or_else(|| {
        let (lossy, _) = encoding.decode_without_bom_handling(bytes);
        let line = lossy.split('\u{fffd}').next().unwrap_or_default().matches('\n').count() + 1;
        anyhow!(
            "line {line} has bytes that are not {}; mend that line or save the file again as UTF-8",
            encoding.name()
        )
    })
}
