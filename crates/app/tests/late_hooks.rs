//! What a hook says when it has no time left. Only a call of the library can set its deadline.

#![allow(clippy::unwrap_used)]

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use crumbtrail_core::{Env, Mode, Project};

use crumbtrail_app::{HookCall, run_hook};
use crumbtrail_hosts::Reply;
use crumbtrail_model::brief::SKIPPED;

fn git(folder: &Path, arguments: &[&str]) {
    let mut git = std::process::Command::new("git");
    let settings = [
        "user.name=a",
        "user.email=a@example.com",
        "commit.gpgSign=no",
    ];
    git.args(settings.into_iter().flat_map(|setting| ["-c", setting]));
    let ran = git
        .args(arguments)
        .current_dir(folder.join("shop"))
        .status();
    assert!(ran.unwrap().success());
}

fn open(folder: &Path) -> Project {
    let env = Env::in_folder(&folder.join("data"));
    Project::open(&env, &folder.join("shop")).unwrap()
}

/// What a hook says that has `time` for what can be done without.
fn brief(folder: &Path, event: &str, session: &str, time: Duration) -> String {
    let host = crumbtrail_hosts::find("claude").unwrap();
    let payload =
        serde_json::json!({"hook_event_name": event, "source": "startup", "session_id": session});
    let hook = host.parse(&payload).unwrap().unwrap();
    let call = HookCall {
        host,
        hook: &hook,
        key: 0,
        deadline: Instant::now() + time,
    };
    let reply = run_hook(open(folder), call, || None);
    match reply.unwrap() {
        Reply::Context(brief) => brief,
        _ => String::new(),
    }
}

fn warnings(folder: &Path, session: &str, time: Duration) -> String {
    let brief = brief(folder, "SessionStart", session, time);
    assert!(brief.contains("Raise the tax"), "{brief}");
    let lines = brief.lines().filter(|line| line.starts_with("Warning"));
    lines.collect::<Vec<_>>().join("\n")
}

fn shop(files: impl IntoIterator<Item = (String, &'static str)>) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let always = [
        (".crumbs/config.toml".into(), "format = 1\n"),
        (
            ".crumbs/goals/tax.md".into(),
            "---\nstatus: active\n---\n# Raise the tax\n",
        ),
    ];
    for (path, text) in files.into_iter().chain(always) {
        let path = folder.path().join("shop").join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

#[test]
fn a_late_start_says_how_many_records_it_skipped_and_the_next_goes_on() {
    let shop = shop((0..1200).map(|n| (format!(".crumbs/ideas/{n}.md"), "Cache it")));
    // Until then no stamp is trusted, and every file counts as changed.
    std::thread::sleep(Duration::from_millis(100));
    let late = ["a", "b", "c"].map(|session| warnings(shop.path(), session, Duration::ZERO));
    insta::assert_snapshot!(late.join("\n--\n"), @r"
    Warning: Skipped for lack of time: reading 700 new or changed records. `crumbs resume` gives the whole brief
    --
    Warning: Skipped for lack of time: reading 200 new or changed records. `crumbs resume` gives the whole brief
    --
    ");
}

#[test]
fn a_late_subagent_is_not_told_a_state_that_may_be_old() {
    let (shop, enough) = (shop([]), Duration::from_secs(600));
    let folder = shop.path().join("shop/.crumbs/checkpoints");
    for session in ["late", "timely"] {
        warnings(shop.path(), session, enough);
    }
    fs::create_dir(&folder).unwrap();
    for n in 0..600 {
        fs::write(folder.join(format!("{n}.md")), "## Next\nWait\n").unwrap();
    }
    let told = |session, time| brief(shop.path(), "SubagentStart", session, time);
    assert_eq!(told("late", Duration::ZERO), "");
    assert!(told("timely", enough).contains("Raise the tax"));
}

#[test]
fn a_late_start_says_that_it_did_not_ask_git_however_full_the_brief() {
    let long = "Never do this, for a reason that takes many words. "
        .repeat(20)
        .leak();
    let folders = ["rules", "dead-ends", "decisions", "goals"];
    let paths = folders.map(|folder| (0..20).map(move |n| format!(".crumbs/{folder}/{n}.md")));
    let shop = shop(paths.into_iter().flatten().map(|path| (path, &*long)));
    git(shop.path(), &["init", "-q"]);
    let warnings = warnings(shop.path(), "a", Duration::ZERO);
    let skipped = "Warning: Skipped for lack of time: checking drift and uncommitted files.";
    assert!(warnings.starts_with(skipped), "{warnings}");
}

#[test]
fn a_start_that_is_late_only_for_the_commits_says_so_too() {
    let saved = format!("---\ngoal: tax\ncommit: {:040}\n---\n## Next\nGo on\n", 1).leak();
    let shop = shop([(".crumbs/checkpoints/tax.md".into(), &*saved)]);
    git(shop.path(), &["init", "-q"]);
    git(shop.path(), &["commit", "--allow-empty", "-qm", "Later"]);
    let mut project = open(shop.path());
    assert!(project.status().is_some());
    assert_eq!(
        crumbtrail_work::resume(&project, None).unwrap().warnings,
        [""; 0]
    );
    project.mode = Mode::Hook {
        deadline: Instant::now(),
    };
    let warnings = crumbtrail_work::resume(&project, None).unwrap().warnings;
    assert!(warnings[0].starts_with(SKIPPED) && warnings[0].contains("drift"));
}

#[test]
fn a_late_start_says_that_it_did_not_follow_the_notes() {
    let note = "---\npath: cart.py:1\n---\nRounds up\n";
    let shop = shop([
        ("cart.py".into(), "TAX = 1\n"),
        (".crumbs/notes/a.md".into(), note),
    ]);
    insta::assert_snapshot!(warnings(shop.path(), "a", Duration::ZERO), @"Warning: Skipped for lack of time: finding the code that some notes are on. `crumbs note status` does that");
    assert_eq!(warnings(shop.path(), "b", Duration::from_secs(60)), "");
}
