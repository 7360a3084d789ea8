//! One write. Ours is on the disk when the process ends; the peers' may not be yet.

use crate::data;
use crate::race::{Field, PEERS_UP_TO, Runner, Schedule, expect, race};

const SCHEDULE: Schedule = Schedule {
    rounds: 5,
    turns: 3,
};

const GOAL: &[&str] = &["show", "ship-the-login"];

pub fn run(field: &Field) {
    for &count in &field.sizes {
        let scratch = &data::with_records(field, count);
        // As an MCP server would have, while idle. 100,000 would take too long.
        if count <= PEERS_UP_TO {
            scratch.run(&field.builds[0], &["reindex"], b"");
        }
        let text = |n| format!("Write number {n} of the race");
        let write = |crumbs: &str, arguments: &[&str], n, reader: &[&str]| {
            let (_, took) = scratch.run(crumbs, &[arguments, &[&text(n)]].concat(), b"");
            expect(&scratch.run(crumbs, reader, b"").0, &text(n));
            took
        };
        let file = &data::source_file(0);
        let plain = [
            field.ours("checkpoint --done", |crumbs, n| {
                write(crumbs, &["checkpoint", "--done"], n, GOAL)
            }),
            field.ours("idea add", |crumbs, n| {
                write(crumbs, &["idea", "add"], n, &["show", &text(n)])
            }),
            field.ours("note add", |crumbs, n| {
                write(crumbs, &["note", "add", file], n, &["show", &text(n)])
            }),
        ];
        let judged = plain.iter().flatten().count();
        // After the write, these search the dead ends with the model. Only `task add` has a peer.
        let searching = [
            field.ours("checkpoint --next", |crumbs, n| {
                write(crumbs, &["checkpoint", "--next"], n, GOAL)
            }),
            field.ours("task add", |crumbs, n| {
                write(crumbs, &["task", "add"], n, GOAL)
            }),
        ];
        let peers = (count <= PEERS_UP_TO).then(|| {
            let (notes, tasks) = (data::breadcrumbs(count), data::backlog(field, count));
            let add = move |n| {
                // It takes one note for a path.
                let file = format!("new{n}.py");
                data::put(&notes, &file, "TAX = 0.19\n");
                let (_, took) = notes.run(&field.peers.breadcrumb, &["add", &file, &text(n)], b"");
                let stored = std::fs::read_to_string(notes.root.join(".breadcrumbs.json"));
                assert!(stored.unwrap().contains(&text(n)));
                took
            };
            let create = move |n| {
                let arguments = ["task", "create", &text(n), "--plain"];
                let (said, took) = tasks.run(&field.peers.backlog, &arguments, b"");
                expect(&said, &text(n));
                took
            };
            vec![
                Runner::new("breadcrumb add", add),
                Runner::new("backlog task create", create),
            ]
        });
        let (title, ours) = (
            format!("One write, {count} records"),
            plain.into_iter().chain(searching).flatten(),
        );
        let times = race(
            &title,
            scratch,
            SCHEDULE,
            ours.collect(),
            peers.unwrap_or_default(),
        );
        field.faster_than(&times.ours[..judged], &times.peers, 30.0);
        let tasks = &times.ours[times.ours.len() - field.builds.len()..];
        field.faster_than(tasks, times.peers.get(1..).unwrap_or_default(), 30.0);
    }
}
