//! Words that say nothing about a query's subject.
//!
//! Rarity would reveal them in a large corpus, but among five notes "the" can be in just one.

use std::ops::Range;

const ENGLISH: &str = "\
a about after again all also am an and any are as at be because been before being but by can \
could d did didn do does doesn doing don for from had has have having he her here him his how i \
if in into is isn it its just let ll m me my no nor not of on or our please re s she should so \
some still such t than that the their them then there these they this those to too us ve very \
was wasn we were what when where which while who whom why will with would you your";

/// How people come back to any piece of work.
const RETURNING: &str = "continue resume";

/// Capitals mark a keyword or an acronym, such as `NOT` or `IT`.
pub fn is_stop_word(typed: &str) -> bool {
    let capitals = typed.len() > 1 && typed.bytes().all(|byte| byte.is_ascii_uppercase());
    let mut words = ENGLISH.split(' ').chain(RETURNING.split(' '));
    !capitals && words.any(|word| word.eq_ignore_ascii_case(typed))
}

/// Whether a text only asks to go on, as "where was I?" does, and says nothing of the subject.
pub fn is_vague(text: &str) -> bool {
    const GOING_ON: &str =
        "back carry go going keep last left off pick stopped time up work working";
    let mut words = text
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty());
    words
        .all(|word| is_stop_word(word) || GOING_ON.split(' ').any(|w| w.eq_ignore_ascii_case(word)))
}

/// The stretches of a query that say how or when, and not what: "try" and "last month" in "what did
/// we try for the export last month".
pub(super) fn framing(text: &str) -> Vec<Range<usize>> {
    const ASKING: &str =
        "did do does find has have how remember remind what when where which who why";
    const FILLER: &str = "about already conversation decide decided discuss discussed earlier ever fail failed find \
        go happen happened mention mentioned previously remember remind said say talk talked tell told tried try went \
        work worked wrong";
    const SPANS: &str = "afternoon day days evening hour hours month months morning night time week weeks year years \
        monday tuesday wednesday thursday friday saturday sunday";
    let is = |list: &str, word: &str| list.split(' ').any(|it| it.eq_ignore_ascii_case(word));
    let edge = |c: char| !c.is_alphanumeric();
    let words: Vec<_> = text
        .split_whitespace()
        .map(|it| it.trim_matches(edge))
        .collect();
    let is_question =
        text.trim_end().ends_with('?') || words.first().is_some_and(|it| is(ASKING, it));
    let mut found = Vec::new();
    for at in 0..words.len() {
        let framing = match words[..=at] {
            [.., _, span, ago] if is("ago", ago) && is(SPANS, span) => &words[at - 2..=at],
            [.., which, span] if is("last other past this", which) && is(SPANS, span) => {
                &words[at - 1..=at]
            }
            [.., word]
                if is("recently today yesterday", word) || (is_question && is(FILLER, word)) =>
            {
                &words[at..=at]
            }
            _ => &[],
        };
        let start = |word: &str| word.as_ptr().addr() - text.as_ptr().addr();
        found.extend(
            framing
                .iter()
                .map(|word| start(word)..start(word) + word.len()),
        );
    }
    found
}
