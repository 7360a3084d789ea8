//! Front matter. Each key is parsed alone, so one bad line costs one value.

use std::ops::Range;

use super::{Doc, Problem, Role};

const MAX_DEPTH: usize = 64;
const MAX_ITEMS: usize = 20_000;
/// How many times its own size a value may become through aliases. With a bound in bytes, many
/// small values would add up to gigabytes.
const MAX_GROWTH: usize = 8;

enum Unreadable {
    Syntax,
    OverLimit,
}

#[derive(Clone, Debug)]
pub(crate) struct Key {
    /// Lower case, with `_` between words.
    pub name: String,
    pub lines: Range<usize>,
    values: Vec<String>,
    is_list: bool,
}

pub(super) fn keys(lines: &[&str], roles: &[Role], problems: &mut Vec<Problem>) -> Vec<Key> {
    let mut keys: Vec<Key> = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let content = line.trim();
        if roles[index] != Role::Front || content.is_empty() || content.starts_with('#') {
            continue;
        }
        let continues = line.starts_with([' ', '\t', '-', ']']);
        match (keys.last_mut(), line.split_once(':')) {
            (Some(key), _) if continues => key.lines.end = index + 1,
            (_, Some((name, _))) if !name.trim().is_empty() => {
                let name = name.trim().trim_matches(['"', '\'']);
                keys.push(Key {
                    name: name.to_lowercase().replace(['-', ' '], "_"),
                    lines: index..index + 1,
                    values: Vec::new(),
                    is_list: false,
                });
            }
            _ => problems.push(Problem::at(index, "bad YAML: expected `key: value`")),
        }
    }
    for key in &mut keys {
        let source = lines[key.lines.clone()].join("\n");
        let raw = source.split_once(':').map_or("", |(_, raw)| raw);
        match value(raw) {
            Ok((values, is_list)) => (key.values, key.is_list) = (values, is_list),
            Err(cause) => {
                let name = &key.name;
                let message = match cause {
                    Unreadable::Syntax => format!("bad YAML in the value of `{name}`"),
                    Unreadable::OverLimit => format!(
                        "the value of `{name}` is over the limit of {MAX_DEPTH} levels, {MAX_ITEMS} \
                         items or {MAX_GROWTH} times its size through aliases"
                    ),
                };
                problems.push(Problem::at(key.lines.start, message));
                key.values = vec![raw.trim().to_owned()];
            }
        }
    }
    keys
}

/// The value of the key `v`.
fn parse<T: serde::de::DeserializeOwned>(yaml: &str) -> Result<Option<T>, Unreadable> {
    use serde_saphyr::Error;

    #[derive(serde::Deserialize)]
    struct Wrapped<T> {
        v: Option<T>,
    }
    let grown = yaml.len() * MAX_GROWTH;
    let options = serde_saphyr::options! {
        with_snippet: false,
        budget: serde_saphyr::budget! {
            max_depth: MAX_DEPTH,
            max_nodes: grown.min(MAX_ITEMS),
            max_total_scalar_bytes: grown,
        },
    };
    match serde_saphyr::from_str_with_options::<Wrapped<T>>(yaml, options) {
        Ok(wrapped) => Ok(wrapped.v),
        Err(Error::Budget { .. } | Error::AliasError { .. }) => Err(Unreadable::OverLimit),
        // The scanner looks ahead, and so may meet a limit of its own first.
        Err(error) if error.to_string().contains("recursion limit") => Err(Unreadable::OverLimit),
        Err(_) => Err(Unreadable::Syntax),
    }
}

/// The value's texts, and whether they were a list. A nested value has none.
fn value(raw: &str) -> Result<(Vec<String>, bool), Unreadable> {
    if is_plain(raw.trim_matches(' ')) {
        return Ok((vec![raw.trim().to_owned()], false));
    }
    let yaml = format!("v: {raw}\n");
    if let Ok(text) = parse::<String>(&yaml) {
        Ok((text.into_iter().collect(), false))
    } else if let Ok(list) = parse::<Vec<String>>(&yaml) {
        Ok((list.unwrap_or_default(), true))
    } else {
        parse::<serde::de::IgnoredAny>(&yaml).map(|_| (Vec::new(), false))
    }
}

/// Whether YAML reads `text` as itself, which spares both quotes and the parser.
fn is_plain(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphanumeric() || c == '.' || c == '_')
        && !text.ends_with([':', ' '])
        && !text.contains(": ")
        && !text.contains(" #")
        && !text.contains(|c: char| c.is_control() || (c.is_whitespace() && c != ' '))
        && !text.eq_ignore_ascii_case("null")
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string() // a JSON string is a YAML string
}

/// The comment that ends a one-line value, with the space before it.
fn trailing_comment(line: &str) -> &str {
    let raw = line.split_once(':').map_or("", |(_, raw)| raw);
    // Each try parses the line up to there.
    let mut starts = raw.match_indices(" #").map(|(at, _)| at).take(100);
    let start = starts.find(|&at| value(&raw[..at]).is_ok());
    start.map_or("", |at| &raw[raw[..at].trim_end().len()..])
}

impl Doc {
    pub(crate) fn keys(&self) -> &[Key] {
        &self.keys
    }

    fn key(&self, name: &str) -> Option<&Key> {
        self.keys.iter().find(|key| key.name == name)
    }

    /// The index of the line that sets `name`, or 0.
    pub fn key_line(&self, name: &str) -> usize {
        self.key(name).map_or(0, |key| key.lines.start)
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        let value = self.key(name)?.values.first()?;
        (!value.trim().is_empty()).then_some(value)
    }

    /// Every key with its value as one text. A nested value is given as it is written.
    pub fn fields(&self) -> impl Iterator<Item = (String, String)> {
        self.keys.iter().map(|key| {
            let value = if key.values.is_empty() && !key.is_list {
                let source = self.lines(key.lines.clone()).collect::<Vec<_>>().join("\n");
                let (_, raw) = source.split_once(':').unwrap_or_default();
                raw.trim().to_owned()
            } else {
                key.values.join(", ")
            };
            (key.name.clone(), value)
        })
    }

    /// A YAML list, or one text with commas.
    pub fn list(&self, name: &str) -> Vec<String> {
        match self.key(name) {
            Some(key) if key.is_list => key.values.clone(),
            _ => super::items::split_list(self.get(name).unwrap_or_default()),
        }
    }

    /// Sets a key. An empty value removes it.
    pub fn set(&mut self, name: &str, value: &str) {
        if self.get(name).unwrap_or_default() == value {
            return;
        }
        let yaml = if is_plain(value) {
            value.to_owned()
        } else {
            quoted(value)
        };
        self.put(name, (!value.is_empty()).then_some(yaml));
    }

    pub fn set_list(&mut self, name: &str, values: &[String]) {
        if self.list(name) == values {
            return;
        }
        let in_flow = |v: &String| {
            if is_plain(v) && !v.contains([',', '[', ']', '{', '}']) {
                v.clone()
            } else {
                quoted(v)
            }
        };
        let items: Vec<String> = values.iter().map(in_flow).collect();
        let yaml = (!items.is_empty()).then(|| format!("[{}]", items.join(", ")));
        self.put(name, yaml);
    }

    fn put(&mut self, name: &str, yaml: Option<String>) {
        let Some(yaml) = yaml else {
            while let Some(key) = self.key(name) {
                self.splice(key.lines.clone(), Vec::new());
            }
            return;
        };
        if let Some(key) = self.key(name) {
            let old = self.line(key.lines.start);
            let spelling = old.split_once(':').map_or(name, |(name, _)| name);
            let line = format!("{spelling}: {yaml}{}", trailing_comment(old));
            return self.splice(key.lines.clone(), vec![line]);
        }
        let mut new = vec![format!("{name}: {yaml}")];
        let mut at = self.body_start();
        if at == 0 {
            new.insert(0, "---".to_owned());
            new.push("---".to_owned());
            new.extend((self.len() > 0 && self.role(0) != Role::Blank).then(String::new));
        } else if self.roles.iter().filter(|&&r| r == Role::FrontEdge).count() == 2 {
            at -= 1;
        }
        self.splice(at..at, new);
    }

    /// The index of the first line after the front matter.
    pub(crate) fn body_start(&self) -> usize {
        let is_front = |role: &Role| matches!(role, Role::Front | Role::FrontEdge);
        self.roles.iter().rposition(is_front).map_or(0, |i| i + 1)
    }
}
