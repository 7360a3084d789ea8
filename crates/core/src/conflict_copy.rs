//! Tells the copies that Dropbox, Syncthing, iCloud and the like leave beside a file, by their names.

/// What Dropbox, Nextcloud, Syncthing, ownCloud and Seafile put after a name.
const MARKS: [&str; 5] = [
    "conflicted copy",
    ".sync-conflict-",
    "_conflict-",
    "(sfconflict",
    "(conflict",
];

/// The id of the record that a file called `id` is a copy of. `exists` tells the ids beside it.
///
/// Other tools only add a number or the machine's name, as in `ship-login-k3f9x2 2`. That counts
/// where the rest is an id as Crumbtrail makes them, and that record is there.
pub fn original_of(id: &str, exists: impl Fn(&str) -> bool) -> Option<&str> {
    let is_plain = |c: char| {
        c.is_lowercase()
            || c.is_ascii_digit()
            || c == '-'
            || (c.is_alphabetic() && !c.is_uppercase())
    };
    let plain = id.find(|c| !is_plain(c))?;
    let lower = id.to_ascii_lowercase();
    if let Some(mark) = MARKS.iter().find_map(|mark| lower.find(mark)) {
        let end = id[..mark].rfind(" (").unwrap_or(mark);
        return Some(id[..end].trim_end());
    }
    let start = id[..plain].trim_end_matches('-');
    let ends = start
        .match_indices('-')
        .map(|(at, _)| at)
        .chain([start.len()]);
    let is_made = |id: &&str| {
        id.rsplit_once('-')
            .is_some_and(|(_, random)| random.len() == 6)
    };
    ends.map(|end| &start[..end])
        .filter(is_made)
        .find(|id| exists(id))
}

#[test]
fn copies_are_told_from_records_with_similar_names() {
    let original = |id| original_of(id, |id| ["ship-k3f9x2", "Phase"].contains(&id));
    for copy in [
        "ship-k3f9x2 (Ana's conflicted copy 2026-03-01)",
        "ship-k3f9x2 (Konflikt von Ana 2026-03-01)",
        "ship-k3f9x2.sync-conflict-20260301-093000-ABCDEFG",
        "ship-k3f9x2_conflict-20260301-093000",
        "ship-k3f9x2 2",
        "ship-k3f9x2 (1)",
        "ship-k3f9x2-DESKTOP-4F2A",
        "ship-k3f9x2 - Copy",
    ] {
        assert_eq!(original(copy), Some("ship-k3f9x2"), "{copy}");
    }
    assert_eq!(original("Gone (conflicted copy 2026-03-01)"), Some("Gone"));
    for own in [
        "ship-k3f9x2",
        "ship-k3f9x2-v2",
        "Phase 2",
        "use-python 3",
        "fix-conflict-k3f9x2",
    ] {
        assert_eq!(original(own), None, "{own}");
    }
}
