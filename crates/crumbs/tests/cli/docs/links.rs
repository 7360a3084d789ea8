//! Relative links lead to files, and their fragments to headings.

use std::fs;

use pulldown_cmark::{Event, Tag, TagEnd};

use super::{Page, events, pages, text_until};

/// As GitHub makes them.
fn anchors(markdown: &str) -> Vec<String> {
    let (mut events, mut anchors) = (events(markdown), Vec::new());
    while let Some(event) = events.next() {
        if let Event::Start(Tag::Heading { level, .. }) = event {
            let mut words = text_until(&mut events, TagEnd::Heading(level)).to_lowercase();
            words.retain(|c| c.is_alphanumeric() || " -_".contains(c));
            anchors.push(words.replace(' ', "-"));
        }
    }
    anchors
}

fn relative_links(page: &Page) -> impl Iterator<Item = String> {
    let links = events(&page.text).filter_map(|event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => Some(dest_url),
        _ => None,
    });
    (links.filter(|link| !link.contains(':'))).map(|link| link.into_string())
}

fn leads_somewhere(page: &Page, link: &str) -> bool {
    let (file, fragment) = link.split_once('#').unwrap_or((link, ""));
    let target = match file {
        "" => page.path.clone(),
        _ => page.path.parent().unwrap().join(file),
    };
    match fragment {
        "" => target.exists(),
        _ => fs::read_to_string(target).is_ok_and(|text| anchors(&text).contains(&fragment.into())),
    }
}

#[test]
fn every_relative_link_leads_somewhere() {
    let mut broken = Vec::new();
    for page in pages() {
        assert!(!leads_somewhere(&page, "#no-such-heading"));
        let links = relative_links(&page).filter(|link| !leads_somewhere(&page, link));
        broken.extend(links.map(|link| format!("{}: {link}", page.name)));
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_readme_links_to_every_page_of_the_manual() {
    let pages = pages();
    let readme = pages.iter().find(|page| page.name == "README.md").unwrap();
    let links: Vec<_> = relative_links(readme).collect();
    for page in pages.iter().filter(|page| page.name.starts_with("docs/")) {
        assert!(links.contains(&page.name), "{}", page.name);
    }
}
