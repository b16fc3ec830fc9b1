//! A TOML file as plain values, with the line of every key kept for errors. Configs and bot scripts both use it.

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

/// A config or a bot script that cannot be used. It names the file, the line and the key.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(String);

impl ConfigError {
    pub(crate) fn new(message: impl AsRef<str>) -> ConfigError {
        ConfigError(text::clean(message.as_ref(), 1024))
    }
}

pub(crate) struct Document {
    name: String,
    text: String,
    /// Where its relative paths start.
    folder: PathBuf,
    /// For one that is part of the binary, the one map that it names.
    pub(super) built_in_map: Option<&'static [u8]>,
    pub(crate) value: Value,
}

impl Document {
    pub(crate) fn load(path: &Path) -> Result<Document, ConfigError> {
        let folder = path.parent().unwrap_or(Path::new(""));
        Ok(Document::parse(&path.display().to_string(), &read_text(path)?)?.within(folder))
    }

    pub(super) fn within(self, folder: &Path) -> Document {
        Document { folder: folder.to_owned(), ..self }
    }

    pub(crate) fn with_map(self, map: &'static [u8]) -> Document {
        Document { built_in_map: Some(map), ..self }
    }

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
        document.value = document.plain(&Spanned::new(table.span(), DeValue::Table(table.into_inner())))?;
        Ok(document)
    }

    pub(crate) fn resolve(&self, path: &Path) -> PathBuf {
        self.folder.join(path)
    }

    /// `error` with the file and the line of its key, or of the nearest table around it.
    pub(crate) fn locate(&self, error: &SettingError) -> ConfigError {
        let message = match error.kind {
            // The problem's text already names the key.
            SettingErrorKind::UnknownKey => error.problem.clone(),
            SettingErrorKind::Invalid | SettingErrorKind::Ineffective => error.to_string(),
        };
        self.at(&error.path, &message)
    }

    /// An error if `table`, which is the whole file, has a key that nothing has read.
    pub(crate) fn refuse_unknown(&self, table: &Table) -> Result<(), ConfigError> {
        table.unknown_key().map_or(Ok(()), |(path, known)| Err(self.locate(&unknown_key(path, known))))
    }

    fn at(&self, path: &[String], problem: &str) -> ConfigError {
        let (Ok(root), mut offset) = (DeTable::parse(&self.text), None) else { return ConfigError::new(problem) };
        let mut value = &DeValue::Table(root.into_inner());
        for step in path {
            let found = match value {
                DeValue::Table(table) => {
                    table.iter().find(|(key, _)| key.get_ref() == step).map(|(key, it)| (key.span(), it))
                }
                DeValue::Array(array) => {
                    step.parse().ok().and_then(|index: usize| array.get(index)).map(|it| (it.span(), it))
                }
                _ => None,
            };
            let Some((span, below)) = found else { break };
            (offset, value) = (Some(span.start), below.get_ref());
        }
        let line = offset.map(|offset| format!(":{}", self.line_of(offset))).unwrap_or_default();
        ConfigError::new(format!("{}{line}: {problem}", self.name))
    }

    fn line_of(&self, offset: usize) -> usize {
        1 + self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
    }

    fn syntax_error(&self, span: Range<usize>, problem: &str) -> ConfigError {
        let line = self.line_of(span.start);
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

    /// A whole number written as `500.0` becomes 500.
    fn plain(&self, value: &Spanned<DeValue<'_>>) -> Result<Value, ConfigError> {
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
            DeValue::Array(array) => array.iter().map(|item| self.plain(item)).collect::<Result<_, _>>()?,
            DeValue::Table(table) => {
                let entries = table.iter().map(|(key, item)| Ok((key.get_ref().to_string(), self.plain(item)?)));
                Value::Object(entries.collect::<Result<_, _>>()?)
            }
        })
    }
}

pub(super) fn unknown_key(path: Vec<String>, known: Vec<&str>) -> SettingError {
    let key = path.last().map_or("", String::as_str);
    let problem = format!("unknown key {key:?}; {}", suggest(key, known));
    SettingError { path, problem, kind: SettingErrorKind::UnknownKey }
}

/// A small text file, in UTF-8 or, as Windows shells write it, UTF-16 with a byte-order mark.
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

/// The nearest of `known` to a word that is not among them, or else all of them.
pub(crate) fn suggest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    let likeness = |other: &str| strsim::jaro_winkler(&word.to_lowercase(), other);
    match known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(nearest) if likeness(nearest) > 0.85 => format!("did you mean {nearest:?}?"),
        Some(_) => format!("expected one of {}", known.join(", ")),
        None => "none is expected here".into(),
    }
}
