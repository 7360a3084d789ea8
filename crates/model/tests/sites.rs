//! Which files a note's site takes in, and under which key it is found.

use crumbtrail_model::doc::Doc;
use crumbtrail_model::note::{Note, Site};
use crumbtrail_model::record::Kind;
use proptest::prelude::*;

fn site(spelled: &str) -> Option<Site> {
    Site::split(spelled).settled(false).ok()
}

#[test]
fn patterns_are_those_of_minimatch() {
    for (pattern, inside, outside) in [
        ("*.sql", "db/.hidden/a.sql", "a.sql/b"),
        ("db/*.sql", "db/a.sql", "db/old/a.sql"),
        ("db/**", "db/old/a.sql", "db"),
        ("db/**/?.sql", "db/a.sql", "db/ab.sql"),
        ("packages/*/", "packages/ui/src/a.ts", "packages/a.ts"),
        ("v[1-3].md", "v2.md", "v4.md"),
        ("v[!1-3].md", "v4.md", "v2.md"),
        ("app/[slug]/*.js", "app/[slug]/page.js", "app/slug/page.js"),
        ("{src,lib/{a,b}}/*.rs", "lib/b/x.rs", "lib/x.rs"),
        ("*.@(js|ts)", "a.ts", "a.tsx"),
        ("*.ts?(x)", "a.tsx", "a.tsxx"),
        ("+(ab).c", "abab.c", ".c"),
        ("src/!(test).js", "src/main.js", "src/test.js"),
        ("!docs/**", "src/a.rs", "docs/a.md"),
        ("./", "any/file", ""),
    ] {
        let site = site(pattern).unwrap();
        assert!(site.covers(inside), "{pattern} {inside}");
        assert!(
            outside.is_empty() || !site.covers(outside),
            "{pattern} {outside}"
        );
        assert!(
            Site::keys_of(inside).any(|key| key == site.key()),
            "{pattern}"
        );
    }
}

#[test]
fn a_pattern_that_would_make_a_backtracker_hang_does_not() {
    let pattern = format!("{}b", "*a".repeat(100));
    assert!(!site(&pattern).unwrap().covers(&"a".repeat(200)));
}

#[test]
fn a_file_with_an_odd_name_is_read_back_as_that_file() {
    for path in [
        "a#b.md",
        "log:12",
        "app/[id]/page.tsx",
        "what?.md",
        "~draft.md",
        "1: x.md",
    ] {
        let (note, mut doc) = (Note::new(Kind::Note, Site::file(path)), Doc::default());
        note.write(Kind::Note, &mut doc);
        assert_eq!(Note::read(Kind::Note, &doc), Some(note));
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(4000))]

    #[test]
    fn a_site_is_filed_where_its_files_look(
        pattern in r"(a|b|/|\.|\*|\*\*|\?|\{a,b/\}|\[ab\]|!){1,6}",
        path in r"[ab][ab.]{0,2}(/[ab][ab.]{0,2}){0,2}",
    ) {
        if let Some(site) = site(&pattern).filter(|site| site.covers(&path)) {
            prop_assert!(Site::keys_of(&path).any(|key| key == site.key()));
        }
    }
}

#[test]
fn no_detour_leads_to_a_drive() {
    for path in ["C:/x", "./C:/x", "a/../C:/x"] {
        let site = Site {
            path: path.into(),
            ..Site::default()
        };
        assert!(site.settled(true).is_err(), "{path}");
    }
}
