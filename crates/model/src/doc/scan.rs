//! Decides what each line is, and keeps stored text from looking like structure.

use super::Problem;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// A `---` around the front matter.
    FrontEdge,
    Front,
    Blank,
    Text,
    /// A fence, or a line between two.
    Code,
    Comment,
    Heading(u8),
    /// The `===` or `---` below a heading.
    Underline,
    /// A conflict marker, or the old text that diff3 shows. Both sides are read.
    Conflict,
}

pub(super) fn roles(lines: &[&str], problems: &mut Vec<Problem>) -> Vec<Role> {
    let mut roles = vec![Role::Text; lines.len()];
    let body = mark_front(lines, &mut roles, problems);
    mark_fences(&lines[body..], &mut roles[body..]);
    mark_conflicts(lines, &mut roles, problems);
    let mut comment_end = None;
    for (index, line) in lines.iter().enumerate().skip(body) {
        if roles[index] != Role::Text {
            continue;
        }
        if comment_end.is_none_or(|end| index > end) && line.trim_start().starts_with("<!--") {
            // A comment is short; an opener that nothing closes must not hide the whole file.
            let mut near = lines.iter().enumerate().skip(index).take(200);
            let closer = near.find(|(_, line)| line.contains("-->"));
            comment_end = closer
                .filter(|(_, line)| line.trim_end().ends_with("-->"))
                .map(|(end, _)| end);
        }
        roles[index] = if comment_end.is_some_and(|end| index <= end) {
            Role::Comment
        } else if line.trim().is_empty() {
            Role::Blank
        } else if let Some(level) = heading_level(line) {
            Role::Heading(level)
        } else if let Some(level) = underline_level(line)
            && can_be_underlined(&lines[..index], &roles[..index])
        {
            roles[index - 1] = Role::Heading(level);
            Role::Underline
        } else {
            if fence(line).is_some() {
                problems.push(Problem::at(index, "a code fence is never closed"));
            }
            Role::Text
        };
    }
    roles
}

fn can_be_underlined(lines: &[&str], roles: &[Role]) -> bool {
    matches!(
        roles,
        [Role::Text] | [.., Role::Blank | Role::FrontEdge, Role::Text]
    ) && lines
        .last()
        .is_some_and(|line| line.starts_with(char::is_alphabetic))
}

/// Returns where the body starts.
fn mark_front(lines: &[&str], roles: &mut [Role], problems: &mut Vec<Problem>) -> usize {
    let is_content = |line: &&str| !line.trim().is_empty() && !is_marker(line, '<');
    let first = lines.iter().position(is_content);
    let Some(open) = first.filter(|&first| lines[first].trim_end() == "---") else {
        return 0;
    };
    roles[..open].fill(Role::Blank);
    roles[open] = Role::FrontEdge;
    let inside = &lines[open + 1..];
    let close = inside.iter().position(|line| {
        matches!(line.trim_end(), "---" | "...") // YAML's two document ends
    });
    let length = close.unwrap_or_else(|| {
        problems.push(Problem::at(open, "the front matter has no closing `---`"));
        let keys = inside.iter().take_while(|line| line.contains(':'));
        keys.count()
    });
    let end = open + 1 + length;
    roles[open + 1..end].fill(Role::Front);
    if close.is_none() {
        return end;
    }
    roles[end] = Role::FrontEdge;
    end + 1
}

/// A fence that is never closed stays text, so that what follows it is still read.
fn mark_fences(lines: &[&str], roles: &mut [Role]) {
    let mut unclosed: Vec<(char, usize)> = Vec::new();
    let mut index = 0;
    while let Some(line) = lines.get(index) {
        if let Some((sign, width)) = fence(line)
            && !unclosed.iter().any(|&(s, w)| s == sign && w <= width)
        {
            let closes = |line: &&str| {
                let line = line.trim();
                line.len() >= width && line.chars().all(|c| c == sign)
            };
            match lines[index + 1..].iter().position(closes) {
                Some(inside) => {
                    roles[index..index + inside + 2].fill(Role::Code);
                    index += inside + 1;
                }
                None => unclosed.push((sign, width)),
            }
        }
        index += 1;
    }
}

fn mark_conflicts(lines: &[&str], roles: &mut [Role], problems: &mut Vec<Problem>) {
    let (mut inside, mut in_base) = (false, false);
    for (index, line) in lines.iter().enumerate() {
        let opens = is_marker(line, '<') && roles[index] != Role::Code;
        let closes = is_marker(line, '>') && (inside || roles[index] != Role::Code);
        let divides = inside && is_marker(line, '=');
        if opens || (closes && !inside) {
            problems.push(Problem::at(index, super::CONFLICT).blocking());
        }
        in_base = inside && !divides && !closes && (in_base || is_marker(line, '|'));
        inside = (inside || opens) && !closes;
        if opens || closes || divides || in_base {
            roles[index] = Role::Conflict;
        }
    }
}

pub(crate) fn is_marker(line: &str, sign: char) -> bool {
    let rest = line.trim_start_matches(sign);
    line.len() - rest.len() == 7 && (rest.is_empty() || rest.starts_with(' '))
}

fn fence(line: &str) -> Option<(char, usize)> {
    let line = line.trim_start();
    let sign = line.chars().next().filter(|c| matches!(c, '`' | '~'))?;
    let info = line.trim_start_matches(sign);
    let width = line.len() - info.len();
    (width >= 3 && !info.contains('`')).then_some((sign, width))
}

fn heading_level(line: &str) -> Option<u8> {
    let line = line.strip_prefix(' ').unwrap_or(line);
    let rest = line.trim_start_matches('#');
    let level = u8::try_from(line.len() - rest.len()).ok()?;
    let spaced = rest.is_empty() || rest.starts_with([' ', '\t']);
    ((1..=6).contains(&level) && spaced).then_some(level)
}

fn underline_level(line: &str) -> Option<u8> {
    let line = line.trim_end();
    let all = |sign| line.len() >= 3 && line.chars().all(|c| c == sign);
    all('=').then_some(1).or(all('-').then_some(2))
}

pub(super) fn opens(line: &str) -> bool {
    fence(line).is_some() || line.trim_start().starts_with("<!--")
}

fn looks_like_structure(line: &str) -> bool {
    let line = line.trim_start().trim_start_matches('\\');
    heading_level(line).is_some()
        || underline_level(line).is_some()
        || opens(line)
        || ['<', '|', '=', '>'].iter().any(|&s| is_marker(line, s))
}

/// The lines of `text`, with a backslash before whatever would be read as the file's own structure.
pub(super) fn escape(text: &str) -> Vec<String> {
    let lines: Vec<&str> = text.lines().collect();
    let mut roles = vec![Role::Text; lines.len()];
    mark_fences(&lines, &mut roles);
    let escaped = lines.iter().zip(roles).map(|(line, role)| {
        if role == Role::Text && looks_like_structure(line) {
            escape_line(line)
        } else {
            (*line).to_owned()
        }
    });
    escaped.collect()
}

pub(super) fn escape_line(line: &str) -> String {
    let (indent, rest) = split_indent(line);
    format!("{indent}\\{rest}")
}

pub(super) fn unescape(line: &str, role: Role) -> String {
    let (indent, rest) = split_indent(line);
    match rest.strip_prefix('\\') {
        Some(rest) if role != Role::Code && looks_like_structure(line) => format!("{indent}{rest}"),
        _ => line.to_owned(),
    }
}

pub(super) fn split_indent(line: &str) -> (&str, &str) {
    line.split_at(line.len() - line.trim_start().len())
}
