//! The document around every page.

use maud::{DOCTYPE, Markup, html};

use super::{Icon, parts, settings};
use crate::Editor;
use crate::address::Address;

/// A page's own part.
pub struct Body {
    pub title: String,
    pub main: Markup,
}

impl Body {
    /// A page that scrolls as a whole, under its title.
    pub fn sheet(title: &str, lead: &str, content: Markup) -> Self {
        Self {
            main: html! { div.sheet { (parts::heading(title, lead)) (content) } },
            title: title.to_owned(),
        }
    }

    pub fn notice(title: &str, why: Markup) -> Self {
        let main = html! {
            div.empty.notice {
                img src="/icon.svg" alt="" width="44" height="44";
                h1 { (title) }
                p { (why) }
            }
        };
        let title = title.to_owned();
        Self { title, main }
    }
}

pub struct Shell<'a> {
    pub address: &'a Address,
    pub editor: &'a Editor,
    pub sidebar: Markup,
    pub details: Option<Markup>,
}

impl Shell<'_> {
    /// The script patches `#app` and leaves the rest alone.
    pub fn around(self, body: Body) -> Markup {
        let content = html! {
            a.skip href="#main" { "Skip to the page" }
            div #app data-address=(self.address) data-version=(env!("CARGO_PKG_VERSION")) {
                header.topbar {
                    button.plain data-action="menu" aria-label="Menu" aria-controls="sidebar" { (Icon::Menu) }
                    span { "Crumbtrail" }
                }
                nav #sidebar aria-label="Projects and roadmap" { (self.sidebar) }
                main #main tabindex="0" { (body.main) }
                @if let Some(details) = self.details { (details) }
            }
            (settings::dialog(self.editor))
            p #toast role="status" {}
            script type="module" src="/main.js" {}
        };
        document(&body.title, content)
    }
}

/// For a browser without the token.
pub fn locked() -> Markup {
    let how = html! { "Run " code { "crumbs dashboard" } " once to let it in. After that, links like this one just work." };
    let Body { title, main } = Body::notice("This browser is new here", how);
    let content = html! {
        main hidden { (main) }
        script type="module" src="/enter.js" {}
    };
    document(&title, content)
}

pub fn nowhere() -> Markup {
    let way_out = html! { a href="/" { "Go to all projects" } };
    let Body { title, main } = Body::notice("There is no such page", way_out);
    document(&title, html! { main { (main) } })
}

/// Leads a browser to `url`.
pub fn redirect(url: &str) -> Markup {
    html! {
        (DOCTYPE)
        meta charset="utf-8";
        meta http-equiv="refresh" content={ "0; url=" (url) };
        title { "Crumbtrail" }
        a href=(url) { "Open the dashboard" }
    }
}

fn document(title: &str, content: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · Crumbtrail" }
                link rel="icon" href="/icon.svg";
                @for sheet in ["/theme.css", "/map.css", "/pages.css"] {
                    link rel="stylesheet" href=(sheet);
                }
                script src="/theme.js" {}
            }
            body { (content) }
        }
    }
}
