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
    /// What a narrow window's bar says: the project's name, or the product's.
    pub place: &'a str,
    pub sidebar: Markup,
    pub details: Option<Markup>,
}

impl Shell<'_> {
    /// The script patches `#app` and leaves the rest alone.
    pub fn around(self, body: Body) -> Markup {
        let content = html! {
            a.skip href="#main" { "Skip to the page" }
            div #outage role="alert" {
                p.is-stopped hidden { "The dashboard has stopped, so this page may be out of date. To start it, run " code { "crumbs dashboard" } "." }
                p.is-refused hidden { "The dashboard's token has changed, so this page may be out of date. Run " code { "crumbs dashboard" } " to let this browser in again." }
            }
            div #app data-address=(self.address) data-version=(env!("CARGO_PKG_VERSION")) {
                header.topbar {
                    button.plain data-action="menu" aria-label="Menu" aria-controls="sidebar" { (Icon::Menu) }
                    span.clip { (self.place) }
                }
                nav #sidebar aria-label="Projects and roadmap" { (self.sidebar) }
                main #main data-scrolls tabindex="0" { (body.main) }
                @if let Some(details) = self.details { (details) }
            }
            (settings::dialog(self.editor))
            p #progress role="status" {}
            p #toast role="status" {}
            script type="module" src="/main.js" {}
        };
        document(&body.title, content)
    }
}

/// For a browser without the token, or with one that no longer holds.
pub fn locked(has_token: bool) -> Markup {
    let title = if has_token {
        "The dashboard's token has changed"
    } else {
        "This browser is new here"
    };
    let how = html! { "Run " code { "crumbs dashboard" } " once to let this browser in. After that, links like this one just work." };
    let Body { title, main } = Body::notice(title, how);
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
