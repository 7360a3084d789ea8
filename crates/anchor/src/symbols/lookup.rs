//! Picks a symbol by the name that someone typed, or by place.

use super::Symbol;
use crate::{Error, Lines};

const SUGGESTIONS: usize = 5;

/// The symbol with that full name, else the only one whose name ends so. `name@line` chooses
/// among overloads.
pub(crate) fn find<'s>(symbols: &'s [Symbol], query: &str) -> Result<&'s Symbol, Error> {
    let (name, line) = query
        .rsplit_once('@')
        .and_then(|(name, line)| Some((name, Some(line.parse().ok()?))))
        .unwrap_or((query, None));
    let wanted = segments(name);
    let mut matches: Vec<_> = symbols
        .iter()
        .filter(|symbol| !wanted.is_empty() && segments(&symbol.name).ends_with(&wanted))
        .filter(|symbol| line.is_none_or(|line| symbol.lines.contains(Lines::new(line, line))))
        .collect();
    let is_full = |symbol: &&Symbol| segments(&symbol.name) == wanted;
    if matches.iter().any(is_full) {
        matches.retain(is_full);
    }
    match matches[..] {
        [only] => Ok(only),
        [] => Err(Error::UnknownSymbol {
            name: query.to_owned(),
            nearest: nearest(symbols, &wanted),
        }),
        _ => Err(Error::AmbiguousSymbol {
            name: query.to_owned(),
            candidates: matches.into_iter().cloned().collect(),
        }),
    }
}

/// The innermost symbol that holds all of the lines.
pub(crate) fn enclosing(symbols: &[Symbol], lines: Lines) -> Option<&Symbol> {
    symbols.iter().rfind(|symbol| symbol.lines.contains(lines))
}

pub(crate) fn short_name(name: &str) -> &str {
    segments(name).pop().unwrap_or(name)
}

fn segments(name: &str) -> Vec<&str> {
    let parts = name.trim().trim_end_matches("()").split([':', '.', '#']);
    parts.filter(|part| !part.is_empty()).collect()
}

fn nearest(symbols: &[Symbol], wanted: &[&str]) -> Vec<String> {
    // The last segment counts double: people recall a method's name better than its owner's.
    let ending = |name: &[&str], count| {
        name[name.len().saturating_sub(count)..]
            .join(".")
            .to_lowercase()
    };
    let closeness = |symbol: &Symbol| {
        let name = segments(&symbol.name);
        let compare = |count| strsim::jaro_winkler(&ending(&name, count), &ending(wanted, count));
        2.0 * compare(1) + compare(wanted.len())
    };
    let mut ranked: Vec<_> = symbols
        .iter()
        .map(|symbol| (closeness(symbol), &symbol.name))
        .collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    ranked.dedup_by_key(|(_, name)| *name);
    ranked
        .into_iter()
        .take(SUGGESTIONS)
        .map(|(_, name)| name.clone())
        .collect()
}
