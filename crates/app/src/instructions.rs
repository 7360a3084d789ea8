//! The block in `AGENTS.md` and `CLAUDE.md`, for agents that reach the repository without hooks.

use std::io;
use std::ops::Range;
use std::path::PathBuf;

use crumbtrail_core::{Error, Project, Result, disk};
use serde::Serialize;

const AGENTS: &str = "AGENTS.md";
const CLAUDE: &str = "CLAUDE.md";
const BEGIN: &str = "<!-- crumbtrail:begin -->";
const END: &str = "<!-- crumbtrail:end -->";
const TEXT: &str = "\
## Unfinished work

Crumbtrail keeps this project's work state in `.crumbs/`. Use its MCP tools or the `crumbs` command;
with neither, read the Markdown files there.

- If you have no `<crumbtrail>` brief and may be continuing earlier work, run `crumbs resume`.
- After each finished step, when an approach fails, and before you stop with work left, run
  `crumbs checkpoint --done … --next …`, with `--rejected APPROACH REASON` for what failed.
- Before you leave the current task for something urgent, run `crumbs detour start TITLE --reason …`.
- On code that looks wrong but is deliberate, leave `crumbs note add PATH TEXT`.";

/// What happened to the block.
#[derive(Clone, Debug, Serialize)]
pub struct Instructions {
    pub present: bool,
    /// The files that were changed.
    pub changed: Vec<&'static str>,
}

/// Edits that have been worked out, so that a file that cannot take one stops them all.
pub struct Draft {
    present: bool,
    /// A name, the file behind it, and its new text.
    files: Vec<(&'static str, PathBuf, String)>,
}

/// Takes the block out again, and deletes a file that held nothing else.
pub fn remove_instructions(project: &Project) -> Result<Instructions> {
    draft_instructions(project, false)?.write(project)
}

pub fn draft_instructions(project: &Project, present: bool) -> Result<Draft> {
    let agents = disk::resolve(&project.root.join(AGENTS));
    let mut files = Vec::new();
    for name in [AGENTS, CLAUDE] {
        let path = disk::resolve(&project.root.join(name));
        let refusal = |why: &str| Error::Invalid(format!("{name} {why}; nothing was changed"));
        if name == CLAUDE && path == agents {
            continue;
        }
        if path.is_symlink() || !path.starts_with(disk::resolve(&project.root)) {
            return Err(refusal("is a link to no file of this project"));
        }
        let old = match disk::read_bounded(&path).and_then(|b| io::read_to_string(&b[..])) {
            Ok(text) => text,
            Err(error) => match error.kind() {
                // Claude Code reads `AGENTS.md` for as long as there is no `CLAUDE.md`.
                io::ErrorKind::NotFound if name == CLAUDE => continue,
                io::ErrorKind::NotFound => String::new(),
                io::ErrorKind::InvalidData => return Err(refusal("is not saved as UTF-8")),
                _ => return Err(Error::io("read", &path)(error)),
            },
        };
        let is_import = |word: &str| word.replace("@./", "@") == format!("@{AGENTS}");
        let inherits = name == CLAUDE
            && old
                .trim_start_matches('\u{feff}')
                .split_whitespace()
                .any(is_import);
        let new = edited(&old, present && !inherits).map_err(|line| {
            refusal(&format!(
                "has a Crumbtrail marker on line {line} that lacks its partner"
            ))
        })?;
        files.extend((new != old).then_some((name, path, new)));
    }
    Ok(Draft { present, files })
}

impl Draft {
    pub fn changes_any(&self) -> bool {
        !self.files.is_empty()
    }

    pub(super) fn write(self, project: &Project) -> Result<Instructions> {
        for (name, path, text) in &self.files {
            if text.is_empty() && !project.root.join(name).is_symlink() {
                disk::remove_if_present(path).map_err(Error::io("remove", path))?;
                continue;
            }
            disk::replace(path, text.as_bytes())?;
        }
        Ok(Instructions {
            present: self.present,
            changed: self.files.iter().map(|(name, ..)| *name).collect(),
        })
    }
}

/// `text` with one current block or none. The error is the line of a marker that stands alone.
fn edited(text: &str, present: bool) -> Result<String, usize> {
    let block = |newline| format!("{BEGIN}\n{TEXT}\n{END}").replace('\n', newline);
    let blocks = blocks(text)?;
    if present && blocks.is_empty() {
        let newline = last_line_end(text);
        let block = block(newline);
        // The file ends as it did, with or without a line end, so that a removal can restore it.
        return Ok(match text.chars().last() {
            None => format!("{block}{newline}"),
            Some('\n') => format!("{text}{newline}{block}{newline}"),
            Some(_) => format!("{text}{newline}{newline}{block}"),
        });
    }
    let mut text = text.to_owned();
    for (index, found) in blocks.into_iter().enumerate().rev() {
        let newline = last_line_end(&text[found.clone()]);
        let (before, after) = (&text[..found.start], &text[found.end..]);
        text = match before.strip_suffix(&newline.repeat(2)) {
            _ if present && index == 0 => format!("{before}{}{after}", block(newline)),
            Some(before) => format!("{before}{after}"),
            None => format!("{before}{}", after.strip_prefix(newline).unwrap_or(after)),
        };
    }
    Ok(text)
}

fn last_line_end(text: &str) -> &'static str {
    match text.rsplit_once('\n') {
        Some((line, _)) if line.ends_with('\r') => "\r\n",
        _ => "\n",
    }
}

/// Each block, from its first marker to the end of its second.
fn blocks(text: &str) -> Result<Vec<Range<usize>>, usize> {
    let (mut blocks, mut open, mut at) = (Vec::new(), None, 0);
    for (number, line) in (1..).zip(text.split_inclusive('\n')) {
        let words = line.trim_start_matches('\u{feff}').trim_start();
        let start = at + line.len() - words.len();
        at += line.len();
        match (words.trim_end(), open) {
            (BEGIN, None) => open = Some((number, start)),
            (END, Some((_, begin))) => {
                blocks.push(begin..start + END.len());
                open = None;
            }
            (BEGIN, Some((number, _))) => return Err(number),
            (END, None) => return Err(number),
            _ => {}
        }
    }
    open.map_or(Ok(blocks), |(number, _)| Err(number))
}
