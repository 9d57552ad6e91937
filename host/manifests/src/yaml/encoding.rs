//! Bytes to text.

use super::{Error, MAX_BYTES};
use anyhow::Context;
use std::io::Read;
use std::path::Path;

/// Reads a file, or standard input for `-`. It stops just past the size limit, which [`decode`] then reports.
pub fn read_bytes(path: &Path) -> anyhow::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let limit = MAX_BYTES as u64 + 1;
    let read = if path == Path::new("-") {
        std::io::stdin().take(limit).read_to_end(&mut bytes)
    } else {
        std::fs::File::open(path).and_then(|file| file.take(limit).read_to_end(&mut bytes))
    };
    read.with_context(|| format!("cannot read {}", path.display()))?;
    Ok(bytes)
}

/// Reads UTF-8 or UTF-16, with or without a byte order mark. Every line of the result ends in `\n`.
pub fn decode(bytes: &[u8]) -> Result<String, Error> {
    if bytes.len() > MAX_BYTES {
        return Err(Error::new(1, format!("the file is over the limit of {} MiB; split it", MAX_BYTES >> 20)));
    }
    let text = match bytes {
        [0xff, 0xfe, ..] | [1..=0x7f, 0, ..] => utf16(bytes, u16::from_le_bytes)?,
        [0xfe, 0xff, ..] | [0, 1..=0x7f, ..] => utf16(bytes, u16::from_be_bytes)?,
        _ => std::str::from_utf8(bytes).map_err(|error| not_text(&bytes[..error.valid_up_to()]))?.into(),
    };
    if let Some(nul) = text.find('\0') {
        return Err(not_text(&text.as_bytes()[..nul]));
    }
    // Joining files leaves their marks at the starts of lines.
    let text = text.replace("\r\n", "\n").replace('\r', "\n").replace("\n\u{feff}", "\n");
    Ok(text.trim_start_matches('\u{feff}').into())
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, Error> {
    let (pairs, rest) = bytes.as_chunks::<2>();
    let mut text = String::new();
    for character in char::decode_utf16(pairs.iter().copied().map(unit)) {
        text.push(character.map_err(|_| not_text(text.as_bytes()))?);
    }
    if rest.is_empty() { Ok(text) } else { Err(not_text(text.as_bytes())) }
}

fn not_text(before: &[u8]) -> Error {
    let line = 1 + before.iter().filter(|byte| **byte == b'\n').count();
    Error::new(line, "this is not UTF-8 or UTF-16 text; save the file as UTF-8")
}
