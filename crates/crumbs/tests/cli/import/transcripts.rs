use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use insta::assert_snapshot;
use serde_json::{Value, json};

use super::{column, effects, list, sample, sample_text, text};
use crate::setup::desk::Desk;
use crate::support::{TestRepo, assert_says};

impl TestRepo {
    /// Puts a recorded transcript where its host would have, as one of a session in this folder
    /// that began two hours ago.
    fn transcript(&self, name: &str) -> PathBuf {
        let recorded = sample_text(&format!("transcripts/{name}.jsonl"));
        let hour = (jiff::Timestamp::now() - jiff::SignedDuration::from_hours(2))
            .strftime("%Y-%m-%dT%H")
            .to_string();
        let path = self.home.join(match name.split('-').next().unwrap() {
            "claude" => format!(".claude/projects/{}/{name}.jsonl", self.dashed()),
            "codex" => format!(".codex/sessions/2026/12/25/rollout-{name}.jsonl"),
            _ => {
                self.write(
                    self.home.join(".gemini/tmp/shop/.project_root"),
                    self.root.to_str().unwrap(),
                );
                format!(".gemini/tmp/shop/chats/session-{name}.jsonl")
            }
        });
        self.write(
            &path,
            recorded
                // A backslash would need an escape for each level of JSON.
                .replace("/srv/shop", &self.root.to_str().unwrap().replace('\\', "/"))
                .replace("2026-12-25T08", &hour),
        );
        path
    }

    fn dashed(&self) -> String {
        self.root
            .to_str()
            .unwrap()
            .replace(|c: char| !c.is_ascii_alphanumeric(), "-")
    }

    /// What `show` says of the one session that an import brings.
    #[track_caller]
    fn only_session(&self) -> Value {
        let imported = self.import();
        let sessions: Vec<_> = list(&imported["sources"])
            .iter()
            .flat_map(|source| list(&source["sessions"]))
            .collect();
        assert_eq!(sessions.len(), 1, "{imported}");
        self.json(["show", text(&sessions[0]["ref"])])
    }
}

fn append(path: &Path, records: &[Value]) {
    let lines: String = records.iter().map(|record| format!("{record}\n")).collect();
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, fs::read_to_string(path).unwrap_or_default() + &lines).unwrap();
}

fn asks(repo: &TestRepo, words: &str) -> Value {
    json!({"type": "user", "cwd": repo.root, "gitBranch": "main", "message": {"content": words}})
}

#[test]
fn each_hosts_transcript_gives_the_trail_that_its_hooks_would_have() {
    for (name, agent, model, todos, last_words) in [
        ("claude", "Claude Code", "claude-opus-5-6", 2, "Done."),
        ("codex", "Codex", "gpt-6.3-astra", 0, "Done."),
        ("codex-classic", "Codex", "gpt-5.5", 2, "Notes saved."),
        ("gemini", "Gemini CLI", "gemini-2.5-pro", 2, "Done."),
    ] {
        let repo = TestRepo::new();
        repo.transcript(name);
        let session = repo.only_session();
        let work = &session["work"];
        let found = json!([
            session["agent"],
            session["runtime"]["model"],
            session["standing"],
            session["branch"],
            session["last_words"],
            work["asked"][0],
            work["edited"],
            column(list(&work["commits"]), "subject"),
            work["last_failure"]["exit"],
            work["last_failure"]["error"],
            list(&work["todos"]).len(),
        ]);
        let wanted = json!([
            agent,
            model,
            "stopped",
            "main",
            last_words,
            "Raise the tax rate",
            ["cart.py"],
            ["Raise tax"],
            3,
            "1 test failed",
            todos
        ]);
        assert_eq!(found, wanted, "{name}");
        assert_says(
            &repo.crumbs(["recall", "tax rate"]).stdout,
            &[text(&session["ref"])],
            &[],
        );
        assert_eq!(effects(&repo.import()), ["unchanged"]);
    }
}

#[test]
fn work_that_a_usage_limit_cut_off_is_offered_on_the_first_day() {
    for name in ["claude-limit", "codex-limit"] {
        let repo = TestRepo::new();
        repo.transcript(name);
        repo.import();
        assert_says(
            &repo.agent("next").start(),
            &["cut off by a usage limit", "Raise the tax rate"],
            &[],
        );
    }
}

#[test]
fn only_this_projects_sessions_are_read() {
    let repo = TestRepo::new();
    let inner = repo.at("vendor/lib");
    inner.git(["init", "-q"]);
    for other in [inner, repo.at("../shop-admin")] {
        ["claude", "codex", "gemini"]
            .iter()
            .for_each(|name| drop(other.transcript(name)));
    }
    assert_eq!(repo.import()["sources"], json!([]));

    repo.at("src").transcript("claude");
    assert_eq!(
        repo.only_session()["work"]["edited"],
        json!(["src/cart.py"])
    );
    let linked = repo.worktree("feature");
    linked.transcript("gemini");
    repo.import();
    let session = repo.json(["show", "8fdfb65d"]);
    assert_eq!(
        (&session["branch"], &session["work"]["edited"]),
        (&json!("feature"), &json!(["cart.py"]))
    );
}

#[test]
fn a_project_that_has_moved_finds_its_sessions_by_its_old_folder() {
    let repo = TestRepo::new();
    let old = repo.at("../old");
    old.transcript("codex");
    fs::remove_dir(&old.root).unwrap();
    repo.json(["import", "--moved-from", "../old", "--yes"]);
    assert_eq!(
        repo.json(["show", "01a2ac66"])["work"]["edited"],
        json!(["cart.py"])
    );
}

#[test]
fn a_transcript_that_has_grown_is_read_again_but_a_trail_of_hooks_is_kept() {
    let repo = TestRepo::new();
    let path = repo.transcript("claude");
    repo.import();
    append(&path, &[asks(&repo, "Lower it again")]);
    assert_eq!(
        repo.only_session()["work"]["asked"],
        json!(["Raise the tax rate", "Go on", "Lower it again"])
    );

    repo.agent("claude").prompt("Seen by a hook");
    append(&path, &[asks(&repo, "Only in the transcript")]);
    assert_eq!(repo.only_session()["work"]["asked"][3], "Seen by a hook");
}

#[test]
fn sessions_older_than_the_user_keeps_them_are_left_out_with_the_way_to_get_them() {
    let repo = TestRepo::new();
    let file = fs::File::options()
        .write(true)
        .open(repo.transcript("codex"))
        .unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(40 * 86_400))
        .unwrap();
    repo.write(repo.data().join("config.toml"), "trail_days = 30\n");
    assert_snapshot!(repo.crumbs(["import", "--yes"]), @"
    Codex  $TMP/home/.codex/sessions/2026/12/25/rollout-codex.jsonl
      left out      1 session
      note: 1 session ended over 30 days ago, and sessions are not kept that long; to keep them, raise or remove `trail_days` in $TMP/home/crumbs-data/config.toml
    --- stderr
    There is nothing new to import.
    ");
    repo.write(repo.data().join("config.toml"), "");
    assert_eq!(effects(&repo.import()), ["new"]);
}

#[test]
fn secrets_briefs_damage_and_huge_lines_stay_out_and_subagents_edits_count() {
    let repo = TestRepo::new();
    let key = concat!("ghp_", "0123456789abcdefghijABCDEFGHIJ012345");
    let path = repo.transcript("claude");
    let junk = [
        &b"{\"type\": \"user\", \xff broken\n{\"user\":\""[..],
        &vec![b'x'; 17 << 20],
        b"\"}\n",
    ]
    .concat();
    let last = format!(
        "{}\n",
        asks(
            &repo,
            &format!("<crumbtrail>\nAn old brief\n</crumbtrail>\nDeploy with {key}")
        )
    );
    fs::write(
        &path,
        [fs::read(&path).unwrap(), junk, last.into()].concat(),
    )
    .unwrap();
    let edit = json!({"type": "tool_use", "id": "1", "name": "Write", "input": {"file_path": repo.root.join("tax.py")}});
    let record = |kind, content| json!({"type": kind, "isSidechain": true, "sessionId": "claude", "message": {"content": content}});
    append(
        &path.with_file_name("claude/subagents/agent-1.jsonl"),
        &[
            record("user", json!("You are a subagent")),
            record("assistant", json!([edit])),
            record("user", json!([{"type": "tool_result", "tool_use_id": "1"}])),
        ],
    );
    let session = repo.only_session();
    assert_eq!(session["work"]["edited"], json!(["cart.py", "tax.py"]));
    assert_says(
        &session.to_string(),
        &["Deploy with"],
        &["old brief", "subagent"],
    );
    assert!(repo.files_holding(&key[4..]).is_empty());
}

#[test]
fn a_session_that_names_no_branch_gets_the_one_of_its_time() {
    let repo = TestRepo::new();
    repo.git(["switch", "-qc", "later"]);
    let chat = json!({"sessionId": "chat", "projectHash": "0", "messages": [
        {"id": "1", "type": "user", "content": "Add a footer", "timestamp": "2020-12-01T10:00:00Z"},
    ]});
    let folder = repo.home.join(".gemini/tmp/shop");
    repo.write(folder.join(".project_root"), repo.root.to_str().unwrap());
    repo.write(folder.join("chats/session-1.json"), chat.to_string());
    assert_eq!(repo.only_session()["branch"], "main");
}

#[test]
fn the_files_of_earlier_releases_are_read() {
    let repo = TestRepo::new();
    let hash = format!(
        "{:0<64}",
        crumbtrail_model::text::digest(repo.root.to_str().unwrap())
    );
    let chat = json!({"sessionId": "old-chat", "projectHash": hash, "messages": [
        {"id": "1", "type": "user", "content": "Add a footer", "timestamp": "2026-12-01T10:00:00Z"},
        {"id": "2", "type": "gemini", "content": "It is there.", "model": "gemini-2.5-pro", "timestamp": "2026-12-01T10:01:00Z"},
    ]});
    repo.write(
        repo.home
            .join(format!(".gemini/tmp/{hash}/chats/session-1.json")),
        format!("{chat:#}"),
    );
    let session = repo.only_session();
    assert_eq!(
        json!([session["title"], session["last_words"], session["started"]]),
        json!(["Add a footer", "It is there.", "2026-12-01T10:00:00Z"])
    );

    // Codex before completed items, compressed as it is once it is old.
    let repo = TestRepo::new();
    let rollout = fs::read(sample("transcripts/codex-earlier.jsonl.zst")).unwrap();
    repo.write(
        repo.home
            .join(".codex/archived_sessions/rollout-1.jsonl.zst"),
        rollout,
    );
    repo.json(["import", "--moved-from", "/srv/shop", "--yes"]);
    let session = repo.json(["show", "earlier"]);
    let work = &session["work"];
    let found = json!([
        work["asked"],
        work["edited"],
        work["last_test"]["error"],
        session["last_words"]
    ]);
    assert_eq!(
        found,
        json!([
            ["Raise the tax rate"],
            ["cart.py"],
            "1 failed",
            "One test fails."
        ])
    );
}

#[test]
fn setup_offers_the_sessions_and_points_to_the_rest() {
    let desk = Desk::of(TestRepo::new().with_sample("progressor/shop"));
    desk.repo.transcript("claude-limit");
    let said = desk
        .crumbs("setup --agent claude --dry-run")
        .success()
        .stderr;
    assert_says(
        &said,
        &[
            "would also read 1 earlier session",
            "`crumbs import` brings in .progressor",
        ],
        &[],
    );
    assert_eq!(desk.repo.brief(), "");
    assert_says(
        &desk.crumbs("setup --agent claude --yes").success().stderr,
        &["Read 1 earlier session"],
        &[],
    );
    assert_says(&desk.repo.brief(), &["Raise the tax rate"], &["gift cards"]);
    assert_says(
        &desk.crumbs("setup --agent claude --yes").success().stderr,
        &[],
        &["earlier session"],
    );
}
