//! What a piece of work is about, as far as its words and files tell.

use std::collections::HashSet;

use crumbtrail_embed::{Query, is_stop_word, is_vague};
use crumbtrail_model::activity::Work;
use crumbtrail_model::text;

/// Words that fit any piece of work, as the stemmer leaves them.
const COMMON: &str = "add again agent ahead app back better bug build carri chang check class claud \
    code codex commit compon creat done endpoint error featur file fine finish first fix function \
    gemini get going good great handl implement index issu keep last left lib look main make method \
    mod modul more need new next now off okay one open over page pick problem proceed project read \
    refactor remain remov rest review run see session spec src start step stop support sure take task \
    test thank thing tri updat use util want work write yes";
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

    pub fn shared_with(&self, other: &Self) -> Self {
        Self(self.0.intersection(&other.0).cloned().collect())
    }

    pub fn and(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }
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

/// Whether a request is too bare to say what to work on, as "continue", "B" and "mach bitte weiter"
/// are. In English its words decide, and in any other language its length.
pub fn is_bare(request: &str) -> bool {
    const MAX_WORDS: usize = 3;
    const MAX_WIDTH: usize = 24;
    let request = without_placeholders(request);
    let words: Vec<_> = request.split_whitespace().collect();
    // "Add search" and "What is VAT?", but not "continue por favor".
    let is_english = words.first().is_some_and(|first| {
        let first = first.to_lowercase();
        !matches!(&*first, "continue" | "resume") && (is_common(&first) || is_stop_word(&first))
    });
    // One character of Chinese, Japanese or Korean says as much as three letters.
    let width: usize = request
        .chars()
        .map(|c| if c >= '\u{3000}' { 3 } else { 1 })
        .sum();
    Words::of([&request]).is_empty()
        || (!is_english && words.len() <= MAX_WORDS && width <= MAX_WIDTH)
}

/// The request that says best what the work is: the first that was acted on, unless that is bare.
pub fn telling_request(work: &Work) -> Option<String> {
    let first = work.acted_on.first().or(work.asked.first())?;
    let until = work.asked.iter().position(|ask| ask == first)?;
    let (earlier, later) = work.asked.split_at(until + 1);
    let telling = earlier
        .iter()
        .rev()
        .chain(later)
        .find(|ask| !is_bare(ask))?;
    Some(without_placeholders(telling))
}

/// As [`telling_request`], or failing that the first request of all.
pub fn main_request(work: &Work) -> Option<String> {
    telling_request(work).or_else(|| work.asked.first().cloned())
}

/// Without `[Image #1]` and `[Pasted text #2 +40 lines]`.
fn without_placeholders(request: &str) -> String {
    let kept = request
        .split_inclusive(']')
        .map(|piece| match piece.rsplit_once('[') {
            Some((before, inside))
                if inside.starts_with("Image") || inside.starts_with("Pasted ") =>
            {
                before
            }
            _ => piece,
        });
    text::one_line(&kept.collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_to_go_on_is_bare_in_any_language() {
        let bare = [
            "continue",
            "ok, keep going",
            "Pick up where Claude left off",
            "B",
            "fix it",
            "mach bitte weiter",
            "continue por favor",
            "продолжай",
            "请继续",
            "続けてください",
            "계속해 주세요",
            "[Image #1]",
            "[Image #1] fix this",
        ];
        for request in bare {
            assert!(is_bare(request), "{request}");
        }
        let telling = [
            "Add search",
            "What is VAT?",
            "Raise the tax rate",
            "Bitte die Steuer erhöhen",
            "修复登录页面的样式错误",
            "[Image #1] the footer overlaps",
        ];
        for request in telling {
            assert!(!is_bare(request), "{request}");
        }
    }

    #[test]
    fn only_telling_words_tie_two_pieces_of_work() {
        let export =
            Words::of(["Add a CSV export"]).and(Words::of_files([&"src/invoice_list.py".into()]));
        let overlaps = |text| export.overlap(&Words::of([text]));
        assert!(overlaps("Exporting is slow") && overlaps("sort the invoices"));
        assert!(!overlaps("Add a test for the login in src, please"));
    }
}
