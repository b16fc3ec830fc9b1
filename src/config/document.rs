//! Parses a TOML file into JSON values, and gives each error the file's name and the line of its key.
//!
//! Configs and bot scripts are both read as a `Document`. This module also reads small text files, such as secrets, and
//! suggests a correction for a misspelt name.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde_json::Value;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::encoding::decode_text;
use crate::mode::{SettingError, SettingErrorKind, Table};
use crate::protocol::text;

const MAX_FILE_BYTES: u64 = 1 << 20;
/// The Jaro-Winkler similarity, from 0 to 1, above which a known word is suggested for a misspelt word.
const MIN_SUGGESTION_SIMILARITY: f64 = 0.85;

/// The reason that a config or a bot script cannot be used. The message names the file, the line and the key.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(String);

impl ConfigError {
    /// Makes an error from `message`. A message can quote the file, so it is cut short and cleared of control
    /// characters.
    pub(crate) fn new(message: impl AsRef<str>) -> ConfigError {
        ConfigError(text::clean(message.as_ref(), 1024))
    }
}

/// A parsed TOML file. The source text is kept, so that an error can be traced to its line.
pub(crate) struct Document {
    /// The file's name, as errors show it.
    name: String,
    text: String,
    /// The folder at which the document's relative paths start.
    folder: PathBuf,
    /// The bytes of the document's only map, if the document and its map are built into the program.
    pub(super) built_in_map: Option<&'static [u8]>,
    /// The document's top-level table.
    pub(crate) value: Value,
}

impl Document {
    /// Reads and parses the file at `path`.
    pub(crate) fn load(path: &Path) -> Result<Document, ConfigError> {
        let folder = path.parent().unwrap_or(Path::new(""));
        Ok(Document::parse(&path.display().to_string(), &read_text(path)?)?.within(folder))
    }

    /// Sets the folder at which relative paths start.
    pub(super) fn within(self, folder: &Path) -> Document {
        Document { folder: folder.to_owned(), ..self }
    }

    /// Makes every `map` key of the document load the glTF bytes `map`, in place of a file.
    pub(crate) fn with_map(self, map: &'static [u8]) -> Document {
        Document { built_in_map: Some(map), ..self }
    }

    /// Parses TOML `text`. Errors use `name` as the file's name.
    pub(crate) fn parse(name: &str, text: &str) -> Result<Document, ConfigError> {
        // Text from `include_str!` still has its file's byte-order mark.
        let text = &*decode_text(text.as_bytes()).text;
        let mut document = Document {
            name: name.into(),
            text: text.into(),
            folder: PathBuf::new(),
            built_in_map: None,
            value: Value::Null,
        };
        let table = DeTable::parse(text)
            .map_err(|error| document.syntax_error(error.span().unwrap_or_default(), error.message()))?;
        document.value = document.to_json(&Spanned::new(table.span(), DeValue::Table(table.into_inner())))?;
        Ok(document)
    }

    /// Joins a `path` from the document to the document's folder. An absolute path is unchanged.
    pub(crate) fn resolve(&self, path: &Path) -> PathBuf {
        self.folder.join(path)
    }

    /// Adds the file's name and a line number to `error`. The line is that of the error's key or, if the file lacks
    /// that key, of the nearest table around it.
    pub(crate) fn locate(&self, error: &SettingError) -> ConfigError {
        let message = match error.kind {
            // The problem's text already names the key.
            SettingErrorKind::UnknownKey => error.problem.clone(),
            SettingErrorKind::Invalid | SettingErrorKind::Ineffective => error.to_string(),
        };
        self.error_at_path(&error.path, &message)
    }

    /// Returns an error if `table`, which must hold the whole document, has a key that no reader knows. A `Table`
    /// records the keys of each settings struct that has been read from it.
    pub(crate) fn refuse_unknown(&self, table: &Table) -> Result<(), ConfigError> {
        table.unknown_key().map_or(Ok(()), |(path, known)| Err(self.locate(&unknown_key(path, known))))
    }

    /// Returns `problem` as an error at the line of the key at `path`. The text is parsed again to find that line.
    fn error_at_path(&self, path: &[String], problem: &str) -> ConfigError {
        let Ok(root) = DeTable::parse(&self.text) else { return ConfigError::new(problem) };
        let mut offset = None;
        let mut value = &DeValue::Table(root.into_inner());
        for step in path {
            let found = match value {
                DeValue::Table(table) => {
                    table.iter().find(|(key, _)| key.get_ref() == step).map(|(key, item)| (key.span(), item))
                }
                DeValue::Array(array) => {
                    step.parse().ok().and_then(|index: usize| array.get(index)).map(|item| (item.span(), item))
                }
                _ => None,
            };
            let Some((span, child)) = found else { break };
            offset = Some(span.start);
            value = child.get_ref();
        }
        let line = offset.map(|offset| format!(":{}", self.line_number_at(offset))).unwrap_or_default();
        ConfigError::new(format!("{}{line}: {problem}", self.name))
    }

    /// Returns the number, counted from 1, of the line that holds the byte at `offset`.
    fn line_number_at(&self, offset: usize) -> usize {
        1 + self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
    }

    /// Returns `problem` as an error that quotes the line on which the bytes `span` start. A hint is added if the line
    /// has a character that is easy to miss, such as a curly quote.
    fn syntax_error(&self, span: Range<usize>, problem: &str) -> ConfigError {
        let line = self.line_number_at(span.start);
        let source = self.text.lines().nth(line - 1).unwrap_or_default().trim_matches([' ', '\t']);
        let hint = if source.contains(['“', '”', '‘', '’']) {
            "; use straight quotes"
        } else if source.chars().any(|c| c.is_whitespace() && !c.is_ascii() || c == '\u{200b}' || c == '\u{feff}') {
            "; the line has a non-breaking or invisible space"
        } else if source.contains('\r') {
            "; save the file with LF or CRLF line ends"
        } else {
            ""
        };
        ConfigError::new(format!("{}:{line}: {problem}, in `{}`{hint}", self.name, text::clean(source, 80)))
    }

    /// Converts a TOML `value` to JSON. A whole number that is written as `500.0` becomes the integer 500.
    fn to_json(&self, value: &Spanned<DeValue<'_>>) -> Result<Value, ConfigError> {
        let refuse = |problem| self.syntax_error(value.span(), problem);
        Ok(match value.get_ref() {
            DeValue::String(text) => text.as_ref().into(),
            DeValue::Boolean(flag) => (*flag).into(),
            DeValue::Datetime(time) => time.to_string().into(),
            DeValue::Integer(number) => i64::from_str_radix(number.as_str(), number.radix())
                .map_err(|_| refuse("the number is too large"))?
                .into(),
            DeValue::Float(number) => match number.as_str().parse::<f64>() {
                Ok(whole) if whole.fract() == 0.0 && whole.abs() < 1e15 => (whole as i64).into(),
                Ok(number) if number.is_finite() => number.into(),
                _ => return Err(refuse("the number must be finite")),
            },
            DeValue::Array(array) => array.iter().map(|item| self.to_json(item)).collect::<Result<_, _>>()?,
            DeValue::Table(table) => {
                let entries = table.iter().map(|(key, item)| Ok((key.get_ref().to_string(), self.to_json(item)?)));
                Value::Object(entries.collect::<Result<_, _>>()?)
            }
        })
    }
}

/// Returns the error for the unknown key at `path`, with a suggestion from the `known` keys of the same table.
pub(super) fn unknown_key(path: Vec<String>, known: Vec<&str>) -> SettingError {
    let key = path.last().map_or("", String::as_str);
    let problem = format!("unknown key {key:?}; {}", suggest(key, known));
    SettingError { path, problem, kind: SettingErrorKind::UnknownKey }
}

/// Reads a text file of up to 1 MiB, in any encoding that `decode_text` accepts. Fails if the file is larger,
/// unreadable or not text.
pub(crate) fn read_text(path: &Path) -> Result<String, ConfigError> {
    let refuse = |problem: &dyn std::fmt::Display| ConfigError::new(format!("{}: {problem}", path.display()));
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| refuse(&error))?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(refuse(&"it is over 1 MiB, so it is not the file that was meant"));
    }
    let decoded = decode_text(&bytes);
    if decoded.is_malformed || decoded.text.contains('\0') {
        return Err(refuse(&"it is not UTF-8 text; save it as UTF-8"));
    }
    Ok(decoded.text.into_owned())
}

/// Returns a hint for a `word` that is not among the `known` words. The hint names the most similar word or, if no word
/// is close, lists them all.
pub(crate) fn suggest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    let similarity = |other: &str| strsim::jaro_winkler(&word.to_lowercase(), other);
    match known.iter().max_by(|a, b| similarity(a).total_cmp(&similarity(b))) {
        Some(nearest) if similarity(nearest) > MIN_SUGGESTION_SIMILARITY => format!("did you mean {nearest:?}?"),
        Some(_) => format!("expected one of {}", known.join(", ")),
        None => "none is expected here".into(),
    }
}
