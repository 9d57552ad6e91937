//! YAML as kubectl means it, and JSON: bytes in, documents with line numbers out, and back to text.

mod compose;
mod encoding;
mod lines;
mod print;
mod scalar;

pub use encoding::{decode, read_bytes};
pub use lines::Lines;
pub use print::{is_printable, print};

use serde_json::Value;

/// The largest file.
pub const MAX_BYTES: usize = 8 << 20;
/// How deep lists and maps may nest.
pub const MAX_DEPTH: usize = 100;
/// The most values in a file, counting each use of an alias.
pub const MAX_VALUES: usize = 500_000;
/// How much the anchors and aliases of a file may copy.
pub const MAX_ALIAS_BYTES: usize = 16 << 20;

#[derive(Clone, Debug)]
pub struct Document {
    pub value: Value,
    pub lines: Lines,
    /// Keys that were given twice. The later value is used, as kubectl does.
    pub warnings: Vec<Error>,
}

impl Document {
    /// The line of a field such as `spec.containers[0].name`, or of its nearest parent that is written.
    pub fn line_of(&self, path: &str) -> usize {
        self.lines.line_of(path)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct Error {
    pub line: usize,
    pub message: String,
}

impl Error {
    fn new(line: usize, message: impl Into<String>) -> Self {
        Error { line, message: message.into() }
    }

    /// As `file:line: message`.
    pub fn in_file(&self, file: &str) -> String {
        format!("{file}:{}: {}", self.line, self.message)
    }
}

/// Reads every document of a file, leaving out empty ones.
pub fn parse(bytes: &[u8]) -> Result<Vec<Document>, Error> {
    let text = decode(bytes)?;
    parse_text(&text).map_err(|mut error| {
        if error.message.starts_with("not valid") {
            error.message.extend(likely_cause(&text, error.line));
        }
        error
    })
}

/// What comes along when text is pasted. The parser often stops only a line or two after it.
fn likely_cause(text: &str, stopped_at: usize) -> Option<String> {
    (1..).zip(text.lines()).take(stopped_at).skip(stopped_at.saturating_sub(3)).find_map(|(line, text)| {
        let cause = match text {
            _ if text.starts_with("```") => "a Markdown fence",
            _ if text.contains('\u{a0}') => "a no-break space, which is not a space",
            _ if is_commented(text) => "a comment of a kind that neither JSON nor YAML has",
            _ => return None,
        };
        Some(format!("; line {line} has {cause}"))
    })
}

fn parse_text(text: &str) -> Result<Vec<Document>, Error> {
    let yaml = || compose::Composer::default().documents(text, 0);
    if !text.trim_start().starts_with(['{', '[']) {
        return Ok(yaml()?);
    }
    match json_values(text) {
        Ok(values) => json_documents(text, values),
        // As YAML, the comment would become part of a key or a value.
        Err(error) if text.lines().nth(error.line.saturating_sub(1)).is_some_and(is_commented) => Err(error),
        // YAML's flow style starts as JSON does.
        Err(json_error) => yaml().map_err(|refusal| match refusal {
            compose::Refusal::Syntax(_) if looks_like_json(text) => json_error,
            refusal => refusal.into(),
        }),
    }
}

fn is_commented(line: &str) -> bool {
    let outside_quotes = line.split('#').next().unwrap_or_default().split(['"', '\'']).step_by(2);
    outside_quotes
        .flat_map(|part| part.split([' ', '\t', ',', '{']))
        .any(|word| word.starts_with("//") || word.starts_with("/*"))
}

fn looks_like_json(text: &str) -> bool {
    text.trim_start_matches(|c: char| c.is_whitespace() || c == '{' || c == '[').starts_with('"')
        && !text.contains("\n---")
}

/// Splits concatenated JSON, without building its values.
fn json_values(text: &str) -> Result<Vec<std::ops::Range<usize>>, Error> {
    let mut stream = serde_json::Deserializer::from_str(text).into_iter::<serde::de::IgnoredAny>();
    let mut ranges = Vec::new();
    let mut start = 0;
    while let Some(value) = stream.next() {
        value.map_err(|error| json_error(&error, 0))?;
        ranges.push(start..stream.byte_offset());
        start = stream.byte_offset();
    }
    Ok(ranges)
}

fn json_documents(text: &str, ranges: Vec<std::ops::Range<usize>>) -> Result<Vec<Document>, Error> {
    let mut composer = compose::Composer::default();
    let mut documents = Vec::new();
    let mut lines_before = 0;
    for json in ranges.into_iter().map(|range| &text[range]) {
        // The YAML parser gives the lines and checks the limits, so it is shown only what it reads as JSON does.
        let outline: String = json.chars().map(|c| if print::is_printable(c) || c == '\n' { c } else { ' ' }).collect();
        let outline = outline.replace("\\ud", "\\u0").replace("\\uD", "\\u0");
        for document in composer.documents(&outline, lines_before)? {
            let mut value = serde_json::from_str(json).map_err(|error| json_error(&error, lines_before))?;
            scalar::make_whole_floats_integers(&mut value);
            documents.push(Document { value, ..document });
        }
        lines_before += json.matches('\n').count();
    }
    Ok(documents)
}

fn json_error(error: &serde_json::Error, lines_before: usize) -> Error {
    let message = error.to_string();
    let message = message.split(" at line ").next().unwrap_or_default();
    Error::new(lines_before + error.line(), format!("not valid JSON: {message} at column {}", error.column()))
}
