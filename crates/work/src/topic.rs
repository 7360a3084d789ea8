//! What a piece of work is about, as far as its words and files tell.

use std::collections::HashSet;

use crumbtrail_embed::{Query, is_stop_word, is_vague};
use crumbtrail_model::activity::Work;
use crumbtrail_model::text;

use crate::go_on::{says_go_on, without_placeholders};

/// Words that fit any piece of work, as the stemmer leaves them.
const COMMON: &str = "add again agent ahead app back better bug build carri chang check class claud \
    code codex commit compon creat done endpoint error featur file fine finish first fix function \
    gemini get going good great handl implement index issu keep last left lib look main make method \
    mod modul more need new next now off okay one open over page pick problem proceed project read \
    refactor remain remov rest review run see session spec src start step stop support sure take task \
    test thank thing tri updat use util want work write yes";
/// Files that any piece of work may touch, by the start of their names.
const COMMON_FILES: &str = "__init__ agents app cargo changelog claude config go index lib \
    main makefile mod package pnpm pyproject readme requirements routes settings setup tsconfig yarn";
/// A request's subject is in its first sentences. Later ones share some word with anything.
const REQUEST_BYTES: usize = 300;

/// The words that tell one piece of work from another.
#[derive(Clone, Debug, Default)]
pub struct Words(HashSet<String>);

impl Words {
    pub fn of<S: AsRef<str>>(texts: impl IntoIterator<Item = S>) -> Self {
        let mut words = HashSet::new();
        for text in texts {
            let query = Query::new(&text::clip(text.as_ref(), REQUEST_BYTES));
            // Two characters of Chinese or Japanese are a word, and six bytes.
            let is_telling = |term: &&str| {
                term.len() >= 3
                    && term.contains(char::is_alphabetic)
                    && !is_stop_word(term)
                    && !is_vague(term)
                    && !is_common(term)
            };
            words.extend(query.terms().filter(is_telling).map(str::to_owned));
        }
        Self(words)
    }

    /// Of the files' names, since most files share their folder and extension with many others.
    pub fn of_files<'a>(paths: impl IntoIterator<Item = &'a String>) -> Self {
        let stem = |path: &'a String| {
            path.rsplit(['/', '\\'])
                .next()?
                .split('.')
                .find(|it| !it.is_empty())
        };
        Self::of(paths.into_iter().take(200).filter_map(stem))
    }

    pub fn overlap(&self, other: &Self) -> bool {
        !self.0.is_disjoint(&other.0)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether more than half of them are among `other`.
    pub fn are_mostly_in(&self, other: &Self) -> bool {
        self.0.intersection(&other.0).count() * 2 > self.0.len()
    }

    pub fn are_half_in(&self, other: &Self) -> bool {
        !self.is_empty() && self.0.intersection(&other.0).count() * 2 >= self.0.len()
    }

    pub fn shared_with(&self, other: &Self) -> Self {
        Self(self.0.intersection(&other.0).cloned().collect())
    }

    pub fn and(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }
}

/// Whether editing this file says something of the work, as `export.py` does and `package.json` does not.
pub fn is_telling_file(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    let start = name.split(['.', '-']).next().unwrap_or_default();
    !COMMON_FILES.split(' ').any(|common| common == start)
}

fn is_common(term: &str) -> bool {
    COMMON.split(' ').any(|common| common == term)
}

#[derive(Clone, Debug, Default)]
pub struct Topic {
    /// Of its requests and titles.
    pub asked: Words,
    /// Of its files' names, its tasks and its next action.
    pub done: Words,
    pub files: HashSet<String>,
}

impl Topic {
    pub fn new(asked: Words, done: Words, files: Vec<String>) -> Self {
        Self {
            asked,
            done: done.and(Words::of_files(&files)),
            files: files.into_iter().collect(),
        }
    }

    /// The words that were asked for and then showed in the work. They say what it is about more
    /// surely than the rest of a request does.
    pub fn subject(&self) -> Words {
        self.asked.shared_with(&self.done)
    }

    /// By the request that began it and the latest.
    pub fn of(work: &Work) -> Self {
        let requests = main_request(work)
            .into_iter()
            .chain(work.asked.last().cloned());
        Self::new(Words::of(requests), Words::default(), work.edited.clone())
    }

    pub fn and(mut self, other: Self) -> Self {
        self.files.extend(other.files);
        Self {
            asked: self.asked.and(other.asked),
            done: self.done.and(other.done),
            files: self.files,
        }
    }
}

/// The request that says best what the work is: the first that was acted on, unless that only says to go on.
pub fn telling_request(work: &Work) -> Option<String> {
    let first = work.acted_on.first().or(work.asked.first())?;
    let until = work.asked.iter().position(|ask| ask == first)?;
    let (earlier, later) = work.asked.split_at(until + 1);
    let telling = earlier
        .iter()
        .rev()
        .chain(later)
        .find(|ask| !says_go_on(ask))?;
    Some(without_placeholders(telling))
}

/// As [`telling_request`], or failing that the first request of all.
pub fn main_request(work: &Work) -> Option<String> {
    telling_request(work).or_else(|| work.asked.first().cloned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_telling_words_tie_two_pieces_of_work() {
        let export =
            Words::of(["Add a CSV export"]).and(Words::of_files([&"src/invoice_list.py".into()]));
        let overlaps = |text| export.overlap(&Words::of([text]));
        assert!(overlaps("Exporting is slow") && overlaps("sort the invoices"));
        assert!(!overlaps("Add a test for the login in src, please"));
    }
}
