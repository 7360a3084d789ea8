//! TOML edits that change only their own lines.

use similar::{Algorithm, DiffTag, capture_diff_slices};
use toml_edit::DocumentMut;

use super::split_bom;
use crate::install::Problem;

pub fn parse(text: &str) -> Result<DocumentMut, Problem> {
    let toml = split_bom(text).1;
    toml.parse().map_err(|error: toml_edit::TomlError| {
        // Its own report quotes the line, which may hold a token.
        let before = error
            .span()
            .and_then(|span| toml.get(..span.start))
            .unwrap_or_default();
        let line = before.matches('\n').count() + 1;
        let cause = format!("{} on line {line}", error.message().trim());
        Problem::Syntax {
            format: "TOML",
            cause,
        }
    })
}

/// Applies `change` to `text`.
///
/// `toml_edit` alone would drop carriage returns, regroup dotted keys, and take the comments
/// above a table away with it. So its output is compared before and after the change, and only
/// the difference is carried over to the user's text.
pub fn edit(
    text: &str,
    change: impl FnOnce(&mut DocumentMut) -> Result<(), Problem>,
) -> Result<String, Problem> {
    let mut document = parse(text)?;
    let before = document.to_string();
    change(&mut document)?;
    let after = document.to_string();
    if before == after {
        return Ok(text.to_owned());
    }
    let (bom, original) = split_bom(text);
    let patched = carry_over(original, &before, &after);
    // Lines are matched by number, which fails if the change lies among regrouped keys.
    let faithful = parse(&patched).is_ok_and(|doc| settings(&doc.to_string()).eq(settings(&after)));
    Ok(format!("{bom}{}", if faithful { patched } else { after }))
}

fn carry_over(original: &str, before: &str, after: &str) -> String {
    let newline = if original.contains("\r\n") {
        "\r\n"
    } else {
        "\n"
    };
    let original: Vec<_> = original.split_inclusive('\n').collect();
    let before: Vec<_> = before.lines().collect();
    let after: Vec<_> = after.lines().collect();

    let mut text = String::new();
    for step in capture_diff_slices(Algorithm::Myers, &before, &after) {
        let (tag, old, new) = step.as_tag_tuple();
        let old = original.get(old).unwrap_or_default().iter().copied();
        if tag == DiffTag::Equal {
            text.extend(old);
            continue;
        }
        text.extend(old.filter(|line| is_comment(line)));
        for line in &after[new] {
            if !text.is_empty() && !text.ends_with('\n') {
                text += newline;
            }
            text.extend([line, newline]);
        }
    }
    text
}

fn settings(text: &str) -> impl Iterator<Item = &str> {
    text.lines()
        .filter(|line| !line.trim().is_empty() && !is_comment(line))
}

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with('#')
}
