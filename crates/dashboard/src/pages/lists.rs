//! What long lists have in common: a filter, and a link to more. Both are part of the address.

use maud::{Markup, html};

use super::Icon;
use crate::address::Address;

/// A list of fewer entries can be taken in at a glance.
pub const LONG: usize = 10;
/// How many records a page shows at first.
pub const RECORDS: usize = 200;

/// The filter for a list of `count` things, if that is long. The script applies it as it is typed.
pub fn filter(address: &Address, things: &str, count: usize) -> Markup {
    html! {
        @if count >= LONG || address.filter.is_some() {
            label.search.filter {
                (Icon::Filter)
                input #filter type="search" value=[&address.filter] placeholder="Filter…"
                    aria-label={ "Filter the " (things) } autocomplete="off";
            }
        }
    }
}

pub fn no_match() -> Markup {
    html! { p.faint.no-match { "Nothing matches the filter." } }
}

/// Cuts `entries` to the address's limit, or else to `step`. If any are left out, gives a link to
/// `step` more.
pub fn cut<T>(address: &Address, entries: &mut Vec<T>, step: usize, label: &str) -> Markup {
    let limit = address.limit.unwrap_or(step);
    let has_more = entries.len() > limit;
    entries.truncate(limit);
    let more = Address {
        limit: Some(limit.saturating_add(step)),
        ..address.clone()
    };
    html! { @if has_more { a #more .button.show-more href=(more) { (label) } } }
}

/// How many entries to ask for, so that [`cut`] can tell whether there are more.
pub fn wanted(address: &Address, step: usize) -> usize {
    address.limit.unwrap_or(step).saturating_add(1)
}
