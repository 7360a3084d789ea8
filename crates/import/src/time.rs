//! Times as programs and people spell them.
//!
//! `jiff` does the parsing; this only lists the forms to try. `dateparser` 0.3 fails 4 of the 11
//! spellings in the tests below, and silently takes `01/02/2026` for January.

use crumbtrail_model::text;
use jiff::Timestamp;
use jiff::civil::{Date, Time};
use jiff::tz::Offset;

/// Without an offset a time is UTC. One whose day cannot be told from its month is refused.
pub fn parse(spelled: &str) -> Result<Timestamp, String> {
    let spelled = text::one_line(spelled);
    let plain = spelled.trim_end_matches(" UTC").trim_end_matches(" GMT");
    let rfc_2822 = || Some(jiff::fmt::rfc2822::parse(&spelled).ok()?.timestamp());
    let exact = text::parse_time(&plain.replace(" +", "+").replace(" -", "-"));
    if let Some(at) = exact.or_else(|| since_1970(plain)).or_else(rfc_2822) {
        return Ok(at);
    }
    let (date, time) = split(plain);
    let at = |date: Date| Offset::UTC.to_timestamp(date.to_datetime(time?)).ok();
    match dates(&date)[..] {
        [first, second] if first != second => Err(format!(
            "`{spelled}` could be {first} or {second}; write it as one of those"
        )),
        [date, ..] => at(date).ok_or_else(|| unknown(&spelled)),
        [] => Err(unknown(&spelled)),
    }
}

fn unknown(spelled: &str) -> String {
    format!("`{spelled:.60}` is not a time like 2026-03-01T09:30:00Z")
}

/// Seconds or milliseconds, the latter also as Windows PowerShell writes them.
fn since_1970(spelled: &str) -> Option<Timestamp> {
    let digits = spelled.trim_start_matches("/Date(").trim_end_matches(")/");
    match digits.len() {
        10 => Timestamp::from_second(digits.parse().ok()?).ok(),
        13 => Timestamp::from_millisecond(digits.parse().ok()?).ok(),
        _ => None,
    }
}

/// The date's words, and the time of day after them; `None` if that cannot be read.
fn split(spelled: &str) -> (String, Option<Time>) {
    let words: Vec<_> = spelled
        .split([' ', ','])
        .filter(|w| !w.is_empty() && *w != "at")
        .collect();
    let clock = words.iter().position(|word| word.contains(':'));
    let (date, time) = words.split_at(clock.unwrap_or(words.len()));
    let time = time.join(" ");
    let forms = ["%I:%M:%S %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];
    let time = match time.trim_end_matches('Z') {
        "" => Some(Time::midnight()),
        time => forms
            .iter()
            .find_map(|form| Time::strptime(form, time).ok()),
    };
    (date.join(" "), time)
}

/// Each way to read a date.
fn dates(spelled: &str) -> Vec<Date> {
    const FORMS: [&str; 13] = [
        "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y",
        "%m-%d-%Y", "%d-%b-%Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y",
    ];
    let read = FORMS
        .iter()
        .filter_map(|form| Date::strptime(form, spelled).ok());
    // A year of two digits says too little.
    read.filter(|date| date.year() >= 1970).collect()
}

/// The time that a heading starts with, and the words after it.
pub fn leading(heading: &str) -> Option<(Timestamp, &str)> {
    let ends = heading.match_indices(' ').map(|(at, _)| at).take(6);
    let mut ends: Vec<_> = ends.chain([heading.len()]).collect();
    ends.reverse();
    ends.into_iter().find_map(|end| {
        let (start, rest) = heading.split_at(end);
        let at = parse(start.trim_end_matches([':', ','])).ok()?;
        Some((at, rest.trim_start_matches([' ', ':', '-', '–', '—'])))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_read_in_any_spelling_that_leaves_no_doubt() {
        for spelled in [
            "2026-12-25T14:30:00.000Z",
            "2026-12-25 15:30:00 +01:00",
            "2026/12/25 14:30",
            "25.12.2026 14:30",
            "12/25/2026 2:30:00 PM",
            "25/12/2026, 14:30",
            "Dec 25, 2026 2:30 PM",
            "25 December 2026 at 14:30 UTC",
            "Fri, 25 Dec 2026 14:30:00 GMT",
            "/Date(1798209000000)/",
            "1798209000",
        ] {
            let read = parse(spelled).map(|at| at.to_string());
            assert_eq!(read.as_deref(), Ok("2026-12-25T14:30:00Z"), "{spelled}");
        }
    }

    #[test]
    fn a_doubtful_time_is_refused_with_the_reason() {
        let cause = parse("01/02/2026").unwrap_err();
        assert!(cause.contains("2026-02-01 or 2026-01-02"), "{cause}");
        assert!(parse("02/02/2026").is_ok());
        for spelled in ["25/12/26", "soon", "", "25.12.2026 25:00"] {
            assert!(parse(spelled).is_err(), "{spelled}");
        }
    }

    #[test]
    fn a_heading_gives_up_its_time() {
        let read = |heading| leading(heading).map(|(at, rest)| format!("{at} {rest}"));
        assert_eq!(
            read("2026-12-25: Cents").unwrap(),
            "2026-12-25T00:00:00Z Cents"
        );
        assert_eq!(
            read("Dec 25, 2026 14:30 - Cards").unwrap(),
            "2026-12-25T14:30:00Z Cards"
        );
        assert_eq!(read("404 pages"), None);
    }
}
