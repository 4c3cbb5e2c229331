//! Turns bytes into text, whatever the machine's locale.
//!
//! chardetng alone chooses the encoding. It always names one, even for damaged text, so what it cannot mean is refused.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{DecoderResult, Encoding, GBK, UTF_8, WINDOWS_1252};

use super::limits::MEBIBYTE;
use super::memory;
use super::plain_text::{count_line_ends, line_at, plain_line_ends};
use crate::domain::notice::{Refusal, Result, bail, ensure, kinds};

/// Files that are often named in place of the data, by how they begin.
const NOT_THE_DATA: [(&[u8], DecodingRefusal); 4] = [
    (b"\x1f\x8b", DecodingRefusal::Packed { packer: "gzip" }),
    (b"\x28\xb5\x2f\xfd", DecodingRefusal::Packed { packer: "zstd" }),
    (b"version https://git-lfs", DecodingRefusal::GitLfsPointer),
    (b"\xff\xfe\0\0", DecodingRefusal::Utf32),
];

/// The detector is slow, so it sees this much, from the first byte that is not ASCII.
const SAMPLE_LENGTH: usize = MEBIBYTE / 4;
/// The decoder is given room for at least this many bytes at a time.
const PIECE_LENGTH: usize = 1 << 16;
/// The decoder reserves room for the longest text that the bytes could be.
const MOST_UTF8_PER_BYTE: u64 = 3;
/// A file is taken for binary if one in eight of its first bytes is NUL.
const BINARY_WITHIN: usize = 4096;
const BYTES_PER_NUL_IN_BINARY: usize = 8;
/// Without the hint of a Western domain, the detector takes a lone `µg` for Big5. Chinese text outweighs the hint.
const WESTERN_DOMAIN: &[u8] = b"fr";

pub fn text(bytes: &[u8]) -> Result<Cow<'_, str>> {
    for (start, refusal) in NOT_THE_DATA {
        ensure!(!bytes.starts_with(start), refusal);
    }
    let encoding = match Encoding::for_bom(bytes) {
        Some((marked, _)) => marked,
        None => {
            check_for_nul(bytes)?;
            if let Ok(text) = simdutf8::basic::from_utf8(bytes) {
                return Ok(Cow::Borrowed(text));
            }
            detected_encoding(bytes)?
        }
    };
    if encoding != UTF_8 {
        memory::ensure_room_for(bytes.len() as u64 * MOST_UTF8_PER_BYTE)?;
    }
    let (text, _, has_bad_bytes) = encoding.decode(bytes);
    if has_bad_bytes {
        return Err(bad_bytes(bytes, encoding));
    }
    Ok(text)
}

/// Gives the detector's answer if it is an encoding that is promised and that the bytes can be in.
fn detected_encoding(bytes: &[u8]) -> Result<&'static Encoding> {
    if is_mostly_utf8(bytes) {
        return Err(bad_bytes(bytes, UTF_8));
    }
    let sample_end = bytes.len().min(Encoding::ascii_valid_up_to(bytes) + SAMPLE_LENGTH);
    let is_whole_file = sample_end == bytes.len();
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes[..sample_end], is_whole_file);
    let encoding = detector.guess(Some(WESTERN_DOMAIN), Utf8Detection::Allow);
    // GBK's decoder reads all of GB18030. Windows-1252 is also the detector's answer when nothing fits.
    let is_accepted =
        encoding == UTF_8 || encoding == GBK || (encoding == WINDOWS_1252 && has_mostly_lone_bytes(bytes));
    ensure!(is_accepted, unknown_encoding(bytes));
    Ok(encoding)
}

/// One bad byte makes the detector rule UTF-8 out, and name an encoding that turns the whole file into nonsense.
fn is_mostly_utf8(bytes: &[u8]) -> bool {
    let mut good_characters = 0;
    let mut bad_bytes = 0;
    for chunk in bytes.utf8_chunks() {
        good_characters += chunk.valid().chars().filter(|character| !character.is_ascii()).count();
        bad_bytes += chunk.invalid().len();
    }
    good_characters > bad_bytes
}

/// Western accents and signs mostly stand alone, while a Chinese character or sign takes two bytes or more.
fn has_mostly_lone_bytes(bytes: &[u8]) -> bool {
    let run_lengths = bytes.split(u8::is_ascii).map(<[u8]>::len);
    let lone_bytes = run_lengths.clone().filter(|&length| length == 1).count();
    2 * lone_bytes >= run_lengths.sum()
}

/// Only UTF-16 has NUL bytes in its text, and that is known by its byte-order mark.
fn check_for_nul(bytes: &[u8]) -> Result<()> {
    let Some(offset) = memchr::memchr(0, bytes) else { return Ok(()) };
    let start = &bytes[..bytes.len().min(BINARY_WITHIN)];
    let has_few = memchr::memchr_iter(0, start).count() * BYTES_PER_NUL_IN_BINARY < start.len();
    ensure!(has_few && str::from_utf8(bytes).is_ok(), DecodingRefusal::NotText);
    bail!(DecodingRefusal::NulByte { line: line_at(bytes, offset) })
}

fn bad_bytes(bytes: &[u8], encoding: &'static Encoding) -> Refusal {
    let line = first_bad_line(bytes, encoding).unwrap_or(1);
    Refusal::new(DecodingRefusal::BadBytes { line, encoding: encoding.name() })
}

/// Which encoding was meant is not known, so this says where each fails. Any bytes at all are Windows-1252.
fn unknown_encoding(bytes: &[u8]) -> DecodingRefusal {
    let utf8_line = first_bad_line(bytes, UTF_8).unwrap_or(1);
    match first_bad_line(bytes, GBK) {
        Some(gbk_line) => DecodingRefusal::NeitherEncoding { utf8_line, gbk_line },
        None => DecodingRefusal::UnknownEncoding { utf8_line },
    }
}

/// The line at which the decoder stops, if it does.
fn first_bad_line(mut bytes: &[u8], encoding: &'static Encoding) -> Option<usize> {
    let mut decoder = encoding.new_decoder_with_bom_removal();
    let mut good_text = String::new();
    loop {
        good_text.reserve(PIECE_LENGTH);
        let is_the_last_input = true;
        let (outcome, read) = decoder.decode_to_string_without_replacement(bytes, &mut good_text, is_the_last_input);
        match outcome {
            DecoderResult::InputEmpty => return None,
            DecoderResult::OutputFull => bytes = &bytes[read..],
            DecoderResult::Malformed(..) => return Some(count_line_ends(plain_line_ends(&good_text).as_bytes()) + 1),
        }
    }
}

kinds! {
    enum DecodingRefusal {
        Packed { packer: &'static str } => {
            en: "it is packed with {packer}; unpack it",
            zh: "它是用 {packer} 压缩的；请先解压",
        }
        GitLfsPointer => {
            en: "it is a Git LFS pointer, not the file itself; run `git lfs pull`",
            zh: "它是 Git LFS 指针，而不是文件本身；请运行 `git lfs pull`",
        }
        Utf32 => {
            en: "it is in UTF-32; save it as UTF-8",
            zh: "它的编码是 UTF-32；请另存为 UTF-8",
        }
        NulByte { line: usize } => {
            en: "line {line} has a NUL byte, which text never has; remove it",
            zh: "第 {line} 行含有 NUL 字节，文本中不应出现；请删除",
        }
        NotText => {
            en: "it is not text, or is UTF-16 without a byte-order mark; save it as JSON, JSON Lines or CSV in UTF-8, \
                 or as XLSX",
            zh: "它不是文本，或是没有字节顺序标记的 UTF-16；请另存为 UTF-8 编码的 JSON、JSON Lines 或 CSV，或另存为 XLSX",
        }
        BadBytes { line: usize, encoding: &'static str } => {
            en: "line {line} has bytes that are not {encoding}; mend that line or save the file again as UTF-8",
            zh: "第 {line} 行含有不属于 {encoding} 的字节；请修正该行，或把文件重新保存为 UTF-8",
        }
        NeitherEncoding { utf8_line: usize, gbk_line: usize } => {
            en: "it is not in UTF-8, which first fails at line {utf8_line}, nor in GB18030 (GBK), which first fails at \
                 line {gbk_line}. It is damaged, mixes encodings or is in another; mend it there, or save it as UTF-8",
            zh: "它既不是 UTF-8 编码（按 UTF-8 读，第 {utf8_line} 行首先出错），也不是 GB18030（GBK）编码\
                 （按 GB18030 读，第 {gbk_line} 行首先出错）。文件已损坏、混用了几种编码，或用的是其他编码；\
                 请修正出错的行，或另存为 UTF-8",
        }
        UnknownEncoding { utf8_line: usize } => {
            en: "it is not in UTF-8, which first fails at line {utf8_line}. It is damaged, in an encoding that is not \
                 read, or too short for its encoding to be told; save it as UTF-8",
            zh: "它不是 UTF-8 编码（按 UTF-8 读，第 {utf8_line} 行首先出错），而且已损坏、编码不受支持，\
                 或内容太短而无法判断编码；请另存为 UTF-8",
        }
    }
}
