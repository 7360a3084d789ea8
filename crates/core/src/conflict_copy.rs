//! Tells the copies that Dropbox, Syncthing, iCloud and the like leave beside a file.

/// What Dropbox, Nextcloud, Syncthing and Seafile put after a name, and nobody else does.
const MARKS: [&str; 3] = ["conflicted copy", ".sync-conflict-", "(sfconflict"];

/// The id of the record that a file called `id` is a copy of. `exists` tells the ids beside it.
///
/// Other tools add a number, a date or the machine's name, as in `roadmap 2` or `roadmap-laptop`.
/// That counts where the rest names a record, and `is_alike` finds the same title in it. After an
/// id as Crumbtrail makes them, anything but a further word counts too.
pub fn original_of(
    id: &str,
    exists: impl Fn(&str) -> bool,
    is_alike: impl Fn(&str) -> bool,
) -> Option<&str> {
    let lower = id.to_ascii_lowercase();
    if let Some(mark) = MARKS.iter().find_map(|mark| lower.find(mark)) {
        let end = id[..mark].rfind(" (").unwrap_or(mark);
        return Some(id[..end].trim_end());
    }
    let is_made = |id: &str| {
        id.rsplit_once('-')
            .is_some_and(|(_, random)| random.len() == 6)
    };
    let is_plain = |c: char| c == '-' || (c.is_alphanumeric() && !c.is_uppercase());
    let splits = id
        .match_indices(['-', ' ', '_', '(', '.'])
        .map(|(at, _)| id.split_at(at));
    splits
        .filter(|(start, _)| exists(start))
        .find(|(start, rest)| (is_made(start) && !rest.chars().all(is_plain)) || is_alike(start))
        .map(|(start, _)| start)
}

#[test]
fn copies_are_told_from_records_with_similar_names() {
    let exists = |id: &str| ["ship-k3f9x2", "Phase", "merge"].contains(&id);
    for copy in ["Phase 2", "Phase-laptop", "Phase-conflict-2026-03-01"] {
        assert_eq!(original_of(copy, exists, |_| true), Some("Phase"), "{copy}");
    }
    let original = |id| original_of(id, exists, |_| false);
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
        "merge_conflict-policy",
        "Sync (conflict handling)",
        "fix-conflict-k3f9x2",
    ] {
        assert_eq!(original(own), None, "{own}");
    }
}
