//! Line icons on a grid of 20.

use maud::{Markup, Render, html};

#[derive(Clone, Copy, Debug)]
pub enum Icon {
    Across,
    Branch,
    Checklist,
    Chevron,
    Close,
    Commit,
    Copy,
    DeadEnd,
    Decision,
    Down,
    Editor,
    Filter,
    Fit,
    Hide,
    Home,
    Idea,
    Menu,
    Minus,
    Note,
    Plus,
    Resume,
    Rule,
    Search,
    Session,
    Settings,
}

impl Render for Icon {
    fn render(&self) -> Markup {
        let path = match self {
            Self::Across => "M7 10h6M7 10a2.2 2.2 0 1 0 0 .01M17.4 10a2.2 2.2 0 1 0 0 .01",
            Self::Branch => "M6 3v14M6 13c0-4 8-1.5 8-6M16 5a2 2 0 1 0 0 .01",
            Self::Checklist => "M3 5.5l1.5 1.5 2.5-3M10 6h7M3 13.5l1.5 1.5 2.5-3M10 14h7",
            Self::Chevron => "M6 8l4 4 4-4",
            Self::Close => "M5 5l10 10M15 5L5 15",
            Self::Commit => "M2.5 10H7M13 10h4.5M13 10a3 3 0 1 0 0 .01",
            Self::Copy => "M7.5 7.5h9v9h-9zM12.5 4.5v-1h-9v9h1",
            Self::DeadEnd => "M17 10a7 7 0 1 0 0 .01M5 5l10 10",
            Self::Decision => "M10 17v-6L5 5M10 11l5-6M4.5 8.5v-4h4M15.5 8.5v-4h-4",
            Self::Down => "M10 7v6M12.2 4.8a2.2 2.2 0 1 0 0 .01M12.2 15.2a2.2 2.2 0 1 0 0 .01",
            Self::Editor => "M7 6l-4 4 4 4M13 6l4 4-4 4",
            Self::Filter => "M3.5 5.5h13M6 10h8M8.5 14.5h3",
            Self::Fit => "M3.5 7.5v-4h4M12.5 3.5h4v4M16.5 12.5v4h-4M7.5 16.5h-4v-4",
            Self::Hide => "M2.5 10c4-6.5 11-6.5 15 0-4 6.5-11 6.5-15 0M4 16L16 4",
            Self::Home => "M3.5 3.5h5v5h-5zM11.5 3.5h5v5h-5zM3.5 11.5h5v5h-5zM11.5 11.5h5v5h-5z",
            Self::Idea => "M7.5 13.5v-1.2a5 5 0 1 1 5 0v1.2zM8 17h4",
            Self::Menu => "M3 5h14M3 10h14M3 15h14",
            Self::Minus => "M5 10h10",
            Self::Note => "M4 3.5h12v9l-4 4H4zM16 12.5h-4v4M7 7.5h6",
            Self::Plus => "M5 10h10M10 5v10",
            Self::Resume => "M6 4l10 6-10 6z",
            Self::Rule => "M10 2.5l6 2.5v5c0 4-3 6.2-6 7.5-3-1.3-6-3.5-6-7.5V5z",
            Self::Search => "M14 9a5 5 0 1 0 0 .01M13 13l4 4",
            Self::Session => "M3.5 4h13v9.5H9L5.5 17v-3.5h-2z",
            Self::Settings => {
                "M3 6h7M14 6h3M3 14h3M10 14h7M14 6a2 2 0 1 0 0 .01M10 14a2 2 0 1 0 0 .01"
            }
        };
        html! { svg.icon viewBox="0 0 20 20" aria-hidden="true" { path d=(path) {} } }
    }
}
