//! Front matter that only looks like YAML: nothing in it is quoted or escaped.

use crumbtrail_model::sensitivity::{KEYS, is_mark};

use crate::{Draft, Marks};

/// What a file says about who may see it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Privacy {
    /// Those that forbid a commit.
    pub marks: Marks,
    /// It is called private, which is only advice.
    is_private: bool,
}

impl Privacy {
    pub fn apply(self, draft: &mut Draft) {
        if self.is_private && draft.doc.get("sensitivity").is_none() {
            draft.doc.set("sensitivity", "private");
        }
        draft.private |= self.is_private;
        draft.mark(self.marks);
    }
}

/// The keys that have not been taken yet, in their order.
#[derive(Debug, Default)]
pub struct Front(Vec<(String, String)>);

impl Front {
    /// The front matter of a file, and the rest.
    pub fn split(text: &str) -> (Self, String) {
        let lines: Vec<_> = text.trim_start().lines().collect();
        let is_edge = |line: &&str| line.trim() == "---";
        let Some((_, inside)) = lines.split_first().filter(|(first, _)| is_edge(first)) else {
            return (Self::default(), text.to_owned());
        };
        // Without its closing line it still has the keys that ask for privacy.
        let end = inside
            .iter()
            .position(|line| is_edge(line) || line.starts_with("## "));
        let (keys, body) = inside.split_at(end.unwrap_or(inside.len()));
        let mut front = Self::default();
        for (key, value) in keys.iter().filter_map(|line| line.split_once(':')) {
            let key = key.trim().to_lowercase().replace(['-', ' '], "_");
            front.take(&key);
            front.0.push((key, unquoted(value.trim()).to_owned()));
        }
        let body = &body[usize::from(body.first().is_some_and(is_edge))..];
        (front, body.join("\n"))
    }

    /// Removes a key, and returns its value unless that says nothing.
    pub fn take(&mut self, key: &str) -> Option<String> {
        self.take_if(key, |value| Some(value.to_owned()))
    }

    /// As [`Front::take`], but a value that `read` refuses stays.
    pub fn take_if<T>(&mut self, key: &str, read: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        let at = self.0.iter().position(|(own, _)| own == key)?;
        let value = &self.0[at].1;
        let read = if value.is_empty() || value.eq_ignore_ascii_case("unknown") {
            None
        } else {
            Some(read(value)?)
        };
        self.0.remove(at);
        read
    }

    pub fn take_privacy(&mut self) -> Privacy {
        let keys = KEYS.map(|key| (key, self.take(key).unwrap_or_default()));
        let is_private = keys[0].1.eq_ignore_ascii_case("private");
        let [level, uncommitted, flagged, private] = keys.map(|(key, value)| is_mark(key, &value));
        let marks = Marks {
            sensitive: level || flagged || private,
            uncommitted,
        };
        Privacy { marks, is_private }
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.rest()
            .find(|(own, _)| *own == key)
            .map(|(_, value)| value)
    }

    pub fn rest(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0
            .iter()
            .map(|(key, value)| (key.as_str(), value.as_str()))
    }
}

fn unquoted(value: &str) -> &str {
    let inside = |quote| value.strip_prefix(quote)?.strip_suffix(quote);
    inside('"').or_else(|| inside('\'')).unwrap_or(value)
}
