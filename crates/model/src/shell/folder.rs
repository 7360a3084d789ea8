//! Follows `cd` by the text of its argument alone.

use super::split::Word;

/// Beyond this a folder counts as unknown, so that a long chain of `cd` costs linear time.
const MAX_LEN: usize = 1024;

/// The current folder: empty at the start, and `None` once it cannot be known.
#[derive(Clone)]
pub(super) struct Folder(Option<String>);

impl Default for Folder {
    fn default() -> Self {
        Self(Some(String::new()))
    }
}

impl Folder {
    pub(super) fn enter(&mut self, target: Option<&Word>) {
        self.0 = target
            .and_then(|target| self.join(target))
            .filter(|path| path.len() <= MAX_LEN);
    }

    /// The path that `word` names from here, unless it is a device or the starting folder itself.
    pub(super) fn resolve(&self, word: &Word) -> Option<String> {
        self.join(word)
            .filter(|path| !path.is_empty() && !path.starts_with("/dev/"))
    }

    pub(super) fn into_path(self) -> Option<String> {
        self.0
    }

    fn join(&self, word: &Word) -> Option<String> {
        let path = &*word.text;
        if word.expands || matches!(path, "" | "-") {
            return None;
        }
        let respelled = cfg!(windows).then(|| with_drive(path)).flatten();
        let path = respelled.as_deref().unwrap_or(path);
        let is_absolute =
            path.starts_with(['/', '\\']) || matches!(path.get(1..3), Some(":\\" | ":/"));
        let base = if is_absolute { "" } else { self.0.as_deref()? };
        let mut steps = Vec::new();
        for step in base.split('/').chain(path.split('/')) {
            match step {
                "" | "." => {}
                ".." if steps.last().is_some_and(|last| *last != "..") => _ = steps.pop(),
                _ => steps.push(step),
            }
        }
        let root = if base.starts_with('/') || path.starts_with('/') {
            "/"
        } else {
            ""
        };
        Some(format!("{root}{}", steps.join("/")))
    }
}

/// Git for Windows' shell spells `C:/shop` as `/c/shop`.
fn with_drive(path: &str) -> Option<String> {
    let (drive, rest) = path.strip_prefix('/')?.split_once('/')?;
    let is_drive = matches!(drive.as_bytes(), [letter] if letter.is_ascii_alphabetic());
    is_drive.then(|| format!("{}:/{rest}", drive.to_ascii_uppercase()))
}

#[test]
fn a_path_of_git_bash_gets_its_drive() {
    assert_eq!(with_drive("/c/Users/ana").as_deref(), Some("C:/Users/ana"));
    assert_eq!(with_drive("/srv/shop"), None);
}
