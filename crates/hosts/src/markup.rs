//! The XML-like elements in which hosts wrap text of their own.

/// `text` without the `tags` elements that open a line, trimmed.
///
/// A tag in the middle of a line, or one that is never closed, is the user writing about it.
pub(crate) fn without_elements(text: &str, tags: &[&str]) -> String {
    let mut kept = String::new();
    // Dropping a tag once it proves unclosed keeps the search linear.
    let mut tags = tags.to_vec();
    let mut rest = text;
    while !rest.is_empty() {
        let indented = rest.trim_start_matches([' ', '\t']);
        let Some(index) = tags.iter().position(|tag| opens(indented, tag)) else {
            let line = rest.split_inclusive('\n').next().unwrap_or(rest);
            kept.push_str(line);
            rest = &rest[line.len()..];
            continue;
        };
        match rest.split_once(&format!("</{}>", tags[index])) {
            Some((_, after)) => rest = after,
            None => _ = tags.swap_remove(index),
        }
    }
    kept.trim().to_owned()
}

/// What is inside the `tag` element that `text` starts with, or else all of `text`.
pub(crate) fn inside<'a>(text: &'a str, tag: &str) -> &'a str {
    let content = || {
        if !opens(text, tag) {
            return None;
        }
        let (_, rest) = text.split_once('>')?;
        let (content, _) = rest.rsplit_once(&format!("</{tag}>"))?;
        Some(content.trim_matches('\n'))
    };
    content().unwrap_or(text)
}

/// What is inside the first `tag` element, wherever that is in `text`.
pub(crate) fn content<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{tag}>"))?;
    let (content, _) = rest.rsplit_once(&format!("</{tag}>"))?;
    Some(content.trim())
}

fn opens(text: &str, tag: &str) -> bool {
    text.strip_prefix('<')
        .and_then(|rest| rest.strip_prefix(tag))
        .is_some_and(|rest| rest.starts_with(['>', ' ']))
}
