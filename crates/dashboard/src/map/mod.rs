//! A goal as a metro map.
//!
//! `route` puts tasks and detours in one order and gives each branch a lane. `label` wraps their
//! text, `layout` gives everything its place, and `draw` writes the SVG.

mod draw;
mod label;
mod layout;
mod route;

use crumbtrail_model::Ref;
use crumbtrail_model::brief::Focus;
use maud::Markup;

pub(crate) use draw::marker_alone;
pub(crate) use route::{Route, Stop};

pub(crate) const THEME: &str = include_str!("../../assets/theme.css");
pub(crate) const STYLE: &str = include_str!("../../assets/map.css");

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Direction {
    /// In rows, turning at the end of each.
    #[default]
    Across,
    Down,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub direction: Direction,
    pub hide_detours: bool,
    /// The most stops in a row, if there is no room for the usual six.
    pub columns: Option<usize>,
}

/// The map as an SVG file, with the goal's title. It refers to nothing outside itself, and is light
/// or dark as its reader prefers.
pub fn standalone(focus: &Focus, options: Options) -> String {
    let route = Route::of_focus(focus, options.hide_detours);
    draw::standalone(&focus.goal, &layout::Map::of(&route, options)).into_string() + "\n"
}

/// The map within a page, each stop a link.
pub(crate) fn embedded(focus: &Focus, options: Options, link: &dyn Fn(&Ref) -> String) -> Markup {
    let route = Route::of_focus(focus, options.hide_detours);
    draw::embedded(&focus.goal, &layout::Map::of(&route, options), link)
}

#[cfg(test)]
mod tests;
