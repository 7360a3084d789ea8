use crumbtrail_model::{Doc, Goal};
use proptest::prelude::*;

use super::Options;
use super::layout::{Map, Point};
use super::{Direction, Route, label};

fn goal(tasks: &str, detours: &str) -> Goal {
    let text = format!("# Goal\n\n## Tasks\n\n{tasks}\n## Detours\n\n{detours}");
    Goal::read("goal", &Doc::from_bytes(text.as_bytes()))
}

fn recalibrated() -> Goal {
    goal(
        "- [x] Plan ^t00001\n\
         - [-] Poll ^t00002\n  - dropped by: d00002\n\
         - [-] Tune ^t00003\n  - dropped by: d00002\n\
         - [/] Push ^t00004\n  - added by: d00002\n",
        "- [x] Fix CI ^d00001\n  - from: t00002\n  - ending: merge\n\
         - [x] Too slow ^d00002\n  - from: t00002\n  - ending: recalibrate\n\
         - [/] Flaky test ^d00003\n",
    )
}

fn titles<'g>(route: &Route<'g>) -> Vec<&'g str> {
    route.stops.iter().map(|stop| stop.title()).collect()
}

#[test]
fn a_recalibration_passes_by_the_tasks_that_it_replaced() {
    let goal = recalibrated();
    let route = Route::of(&goal, false);
    let expected = [
        "Plan",
        "Poll",
        "Fix CI",
        "Too slow",
        "Tune",
        "Push",
        "Flaky test",
    ];
    assert_eq!(titles(&route), expected);
    let spans: Vec<_> = route.branches.iter().map(|b| b.stops.clone()).collect();
    assert_eq!(spans, [2..=2, 6..=6, 3..=4]);
    assert_eq!(route.here(), Some(6));
}

#[test]
fn hiding_detours_keeps_every_task() {
    let goal = recalibrated();
    let route = Route::of(&goal, true);
    assert_eq!(titles(&route), ["Plan", "Poll", "Tune", "Push"]);
    assert_eq!(route.here(), Some(3));
}

#[test]
fn titles_break_between_words_and_between_ideographs() {
    assert_eq!(
        label::wrap("Accept the state cookie", 14.0, 120),
        ["Accept the state", "cookie"]
    );
    // The comma may not start a line.
    assert_eq!(
        label::wrap("结账页面，标题", 14.0, 60),
        ["结账页", "面，标题"]
    );
    let long = label::wrap(&"W".repeat(200), 14.0, 60);
    assert_eq!((long.len(), long[5].as_str()), (6, "WWW…"));
}

/// Any plan that a hand could type: links may lead anywhere, or nowhere.
fn any_goal() -> impl Strategy<Value = Goal> {
    let title = "[a-zW结][a-zW结 ]{0,70}";
    let tasks = prop::collection::vec(("[ x/-]", title, 0..8, 0..5usize), 0..30);
    let ending = prop::sample::select(&["merge", "return", "recalibrate"][..]);
    let detours = prop::collection::vec(("[x/]", title, 0..35, ending), 0..8);
    (tasks, detours).prop_map(|(tasks, detours)| {
        let tasks = tasks
            .iter()
            .enumerate()
            .map(|(n, (mark, title, by, files))| {
                let files = vec!["`src/some-file.rs`"; *files].join(", ");
                format!(
                    "- [{mark}] {title} ^t{n:05}\n  - dropped by: d{by:05}\n  - files: {files}\n"
                )
            });
        let detours = detours
            .iter()
            .enumerate()
            .map(|(n, (mark, title, from, ending))| {
                format!("- [{mark}] {title} ^d{n:05}\n  - from: t{from:05}\n  - ending: {ending}\n")
            });
        goal(&tasks.collect::<String>(), &detours.collect::<String>())
    })
}

fn meet(a: [Point; 2], b: [Point; 2]) -> bool {
    a[0].0 < b[1].0 && b[0].0 < a[1].0 && a[0].1 < b[1].1 && b[0].1 < a[1].1
}

proptest! {
    #[test]
    fn no_label_meets_another_a_stop_a_track_or_the_edge(goal in any_goal(), down: bool, columns in 0..9usize) {
        let route = Route::of(&goal, false);
        let direction = if down { Direction::Down } else { Direction::Across };
        let map = Map::of(&route, Options { direction, hide_detours: false, columns: Some(columns) });
        prop_assert_eq!(map.stops.len(), goal.tasks.len() + goal.detours.len());
        let around = |(x, y): Point, r| [(x - r, y - r), (x + r, y + r)];
        let stops = map.stops.iter().map(|placed| around(placed.at, 13));
        let stretches = map.tracks.iter().flat_map(|track| track.corners.windows(2));
        let tracks = stretches.flat_map(|ends| {
            let ((x, y), (dx, dy)) = (ends[0], (ends[1].0 - ends[0].0, ends[1].1 - ends[0].1));
            (0..=40).map(move |step| around((x + dx * step / 40, y + dy * step / 40), 3))
        });
        let mut taken: Vec<_> = stops.chain(tracks).collect();
        for placed in &map.stops {
            let (x, y) = placed.label_at;
            let label = [(x, y), (x + placed.label.width, y + placed.label.height)];
            let met = taken.iter().find(|&&other| meet(label, other));
            prop_assert!(met.is_none(), "{placed:?} meets {met:?}");
            taken.push(label);
        }
        for [(left, top), (right, bottom)] in taken {
            prop_assert!(left >= 0 && top >= 0 && right <= map.size.0 && bottom <= map.size.1);
        }
    }
}
