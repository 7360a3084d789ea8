//! YAML edits that change only their own lines.
//!
//! No maintained library edits YAML and keeps its comments. So lines are found by their indentation
//! and spliced, and a real parser then has to read exactly the intended value, or nothing is written.

use std::ops::Range;

use serde_json::{Map, Value};

use super::split_bom;
use crate::install::Problem;

const STEP: usize = 2;

/// The value that these keys lead to, or null.
pub fn get(text: &str, keys: &[&str]) -> Result<Value, Problem> {
    let top = parse(text)?;
    Ok(keys.iter().fold(&top, |value, key| &value[key]).clone())
}

/// Sets or removes the value that these keys lead to. Mappings that a removal empties go too.
pub fn set(text: &str, keys: &[&str], value: Option<Value>) -> Result<String, Problem> {
    let before = parse(text)?;
    let mut wanted = before.clone();
    change(&mut wanted, keys, value, "the top")?;
    if wanted == before {
        return Ok(text.to_owned());
    }
    let (bom, body) = split_bom(text);
    let mut lines = Lines {
        newline: if body.contains("\r\n") { "\r\n" } else { "\n" },
        all: body.split_inclusive('\n').map(str::to_owned).collect(),
    };
    lines.update(0..lines.all.len(), keys, &wanted);
    let edited = format!("{bom}{}", lines.all.concat());
    match parse(&edited) {
        Ok(read) if read == wanted => Ok(edited),
        _ => Err(Problem::Shape {
            key: format!("`{}`", keys.join(".")),
            expected: "plain indented YAML, without anchors or aliases,",
        }),
    }
}

fn parse(text: &str) -> Result<Value, Problem> {
    let parsed = serde_saphyr::from_str::<Option<Map<String, Value>>>(split_bom(text).1);
    let top = parsed.map_err(|error| Problem::Syntax {
        format: "YAML",
        // Its own report quotes the line, which may hold a token.
        cause: error.without_snippet().to_string(),
    })?;
    Ok(top.unwrap_or_default().into())
}

fn change(holder: &mut Value, keys: &[&str], new: Option<Value>, at: &str) -> Result<(), Problem> {
    let Some((&key, rest)) = keys.split_first() else {
        *holder = new.unwrap_or_default();
        return Ok(());
    };
    if holder.is_null() {
        *holder = Map::new().into();
    }
    let fields = holder.as_object_mut().ok_or_else(|| Problem::Shape {
        key: at.to_owned(),
        expected: "a mapping",
    })?;
    let child = fields.entry(key).or_insert(Value::Null);
    change(child, rest, new, &format!("`{key}`"))?;
    if child.is_null() || child.as_object().is_some_and(Map::is_empty) {
        fields.shift_remove(key);
    }
    Ok(())
}

struct Lines {
    /// Each with its line end.
    all: Vec<String>,
    newline: &'static str,
}

impl Lines {
    /// Makes the mapping in `block` agree with `wanted` along `keys`.
    fn update(&mut self, block: Range<usize>, keys: &[&str], wanted: &Value) {
        let Some((&key, rest)) = keys.split_first() else {
            return;
        };
        let content = self.content(block.clone());
        let indent = content.first().map_or(0, |&at| indent_of(&self.all[at]));
        let siblings = content.iter().copied().filter(|&at| {
            let line = &self.all[at];
            indent_of(line) <= indent && !is_item(line)
        });
        let mut from_key = siblings.skip_while(|&at| after_key(&self.all[at], key).is_none());
        let (Some(start), next) = (from_key.next(), from_key.next()) else {
            let end = content.last().map_or(block.end, |last| last + 1);
            return self.splice(end..end, render(key, &wanted[key], indent));
        };
        let inner = self.content(start + 1..next.unwrap_or(block.end));
        let end = inner.last().unwrap_or(&start) + 1;
        let is_block = !inner.is_empty()
            && after_key(&self.all[start], key).is_some_and(|rest| !is_content(rest));
        match &wanted[key] {
            Value::Object(_) if is_block && !rest.is_empty() => {
                self.update(start + 1..end, rest, &wanted[key]);
            }
            Value::Array(items) if is_block && is_item(&self.all[inner[0]]) => {
                self.update_list(&inner, items);
            }
            value => {
                let mut new = render(key, value, indent);
                if let (Some(first), Some(comment)) = (new.first_mut(), comment(&self.all[start])) {
                    *first += comment;
                }
                self.splice(start..end, new);
            }
        }
    }

    /// Drops the lines of items that are not wanted, and adds the missing ones at the end.
    fn update_list(&mut self, lines: &[usize], wanted: &[Value]) {
        let read = |&at: &usize| {
            let list = serde_saphyr::from_str::<Value>(self.all[at].trim()).ok()?;
            Some((at, list.get(0)?.clone()))
        };
        let items: Vec<_> = lines.iter().filter_map(read).collect();
        let (Some(&first), Some(&last)) = (lines.first(), lines.last()) else {
            return;
        };
        let indent = " ".repeat(indent_of(&self.all[first]));
        let missing = wanted
            .iter()
            .filter(|item| items.iter().all(|(_, known)| known != *item));
        let added = missing.map(|item| format!("{indent}- {item}")).collect();
        self.splice(last + 1..last + 1, added);
        for (at, _) in items.iter().rev().filter(|(_, it)| !wanted.contains(it)) {
            self.all.remove(*at);
        }
    }

    fn content(&self, block: Range<usize>) -> Vec<usize> {
        block.filter(|&at| is_content(&self.all[at])).collect()
    }

    /// Replaces `old`, but for its comment lines.
    fn splice(&mut self, old: Range<usize>, new: Vec<String>) {
        if let Some(previous) = self.all[..old.start].last_mut()
            && !previous.ends_with('\n')
        {
            *previous += self.newline;
        }
        let mut kept = self.all[old.clone()].to_vec();
        kept.retain(|line| line.trim_start().starts_with('#'));
        let new = new.into_iter().map(|line| line + self.newline);
        self.all.splice(old, new.chain(kept));
    }
}

/// Mappings are indented. Anything else is written as JSON, which YAML includes.
fn render(key: &str, value: &Value, indent: usize) -> Vec<String> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    let head = match key.chars().all(is_plain) {
        true => format!("{:indent$}{key}:", ""),
        false => format!("{:indent$}{}:", "", Value::from(key)),
    };
    match value {
        Value::Null => Vec::new(),
        Value::Object(fields) if !fields.is_empty() => {
            let inner = fields.iter();
            let inner = inner.flat_map(|(key, value)| render(key, value, indent + STEP));
            [head].into_iter().chain(inner).collect()
        }
        _ => vec![format!("{head} {value}")],
    }
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

fn is_content(line: &str) -> bool {
    let line = line.trim();
    !(line.is_empty() || line.starts_with('#') || line == "---" || line == "...")
}

/// An item may stand at the indentation of the key that it belongs to.
fn is_item(line: &str) -> bool {
    line.split_whitespace().next() == Some("-")
}

/// What follows the colon, if `line` starts with this key.
fn after_key<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    let (name, rest) = line.split_once(':')?;
    (name.trim().trim_matches(['"', '\'']) == key).then_some(rest)
}

/// The comment at the end of `line`, with the space before it.
fn comment(line: &str) -> Option<&str> {
    let line = line.trim_end();
    let whole = parse(line.trim_start()).ok()?;
    // A `#` inside a string is told from a comment by what the line means without it.
    let mut starts = line.match_indices(" #").map(|(at, _)| at);
    let start = starts.find(|&at| parse(line[..at].trim_start()).is_ok_and(|it| it == whole))?;
    Some(&line[line[..start].trim_end().len()..])
}
