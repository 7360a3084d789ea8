use insta::assert_snapshot;

use crate::support::{TestRepo, assert_says};

#[test]
fn forget_previews_and_then_leaves_no_trace() {
    let repo = TestRepo::initialised();
    repo.save("Keep this", "stay");
    repo.crumbs([
        "checkpoint",
        "--new",
        "--intent",
        "zebra deal",
        "--next",
        "call zebra",
        "--rejected",
        "zebra mail",
        "ignored",
    ])
    .success();
    repo.crumbs(["checkpoint", "--next", "zebra again"])
        .success();
    repo.commit("Saved");
    let agent = repo.agent("agent").asked("go on");
    agent.run("make && crumbs checkpoint --next 'zebra'", |_| {
        (0, String::new())
    });
    assert_snapshot!(repo.crumbs(["forget", "zebra-deal"]), @r"
    Would forget 3 records, 4 remembered versions
      goal        .crumbs/goals/zebra-deal-XXXXXX.md
      checkpoint  .crumbs/checkpoints/zebra-deal-main-XXXXXX.md
      dead end    .crumbs/dead-ends/zebra-mail-XXXXXX.md
    Git history still holds it: Crumbtrail does not rewrite commits.
    --- stderr
    Nothing was removed. To go ahead, add --yes.
    ");
    assert_says(&repo.brief(), &["zebra again"], &[]);
    assert_eq!(
        repo.json(["forget", "zebra-deal", "--yes"])["in_git_history"],
        true
    );
    assert_says(&repo.brief(), &["Next: stay"], &[]);
    assert_eq!(
        repo.files_holding("zebra"),
        Vec::<std::path::PathBuf>::new()
    );
    repo.crumbs(["restore", "zebra"]).exits(1);
}

#[test]
fn a_session_or_everything_can_be_forgotten() {
    let repo = TestRepo::new();
    repo.agent("3f2a9c1e-session").asked("about the zebra");
    repo.crumbs(["idea", "add", "an okapi"]).success();
    repo.crumbs(["idea", "rm", "okapi"]).success();
    repo.crumbs(["forget", "3f2a", "--yes"]).success();
    assert!(repo.files_holding("zebra").is_empty() && !repo.files_holding("okapi").is_empty());
    repo.save("giraffe", "go");
    repo.crumbs(["forget", "--all", "--yes"]).success();
    assert!(repo.files_holding("okapi").is_empty() && repo.files_holding("giraffe").is_empty());
    repo.crumbs(["forget"]).exits(2);
}

#[test]
fn a_forgotten_request_leaves_the_title_of_its_goal_and_the_history_stays() {
    let short = "[Image #1] The zebra\ncomplains #".to_owned();
    let long = format!("The zebra {}", "complains again and ".repeat(200));
    for (request, renamed) in [(&short, None), (&long, None), (&short, Some("Totals"))] {
        let repo = TestRepo::new();
        let other = repo.agent("other").asked("Feed the okapi");
        let other = other.shell.add(["checkpoint", "--next", "buy leaves"]);
        let agent = repo.agent("3f2a9c1e").asked(request);
        let goal = agent.shell.add(["checkpoint", "--next", "fix the total"]);
        if let Some(title) = renamed {
            repo.json(["goal", "edit", &goal, "--title", title]);
        }
        for task in ["Round it", "Print it"] {
            repo.json(["task", "add", task, "--goal", &goal]);
        }
        repo.recall("zebra");
        let history = || {
            let log = repo.json(["log", &goal]);
            let entries = log["entries"].as_array().unwrap().iter();
            entries.filter(|it| it["kind"] != "session").count()
        };
        let (before, title) = (history(), renamed.unwrap_or("fix the total"));

        let preview = repo.crumbs(["forget", "3f2a"]).stdout;
        assert_eq!(
            preview.contains("becomes \"fix the total\""),
            renamed.is_none()
        );
        assert!(!repo.files_holding("zebra").is_empty());
        repo.crumbs(["forget", "3f2a", "--yes"]).success();
        assert_eq!(repo.files_holding("zebra"), [] as [std::path::PathBuf; 0]);
        assert_eq!(history(), before);
        repo.crumbs(["undo"]).success();
        let shown = repo.crumbs(["show", &goal]).stdout;
        assert_says(&shown, &[title, "Round it"], &["zebra", "Print it"]);
        assert_says(
            &repo.crumbs(["show", &other]).stdout,
            &["Feed the okapi"],
            &[],
        );
    }
}

/// Windows removes no file that is open.
#[test]
fn forget_leaves_no_trace_while_another_process_has_the_caches_open() {
    for what in ["zebra", "--all"] {
        let repo = TestRepo::new();
        repo.crumbs(["idea", "add", "a zebra"]).success();
        assert_eq!(repo.recall("zebra"), ["a zebra"]);
        let _open = ["index.db", "recall.db"].map(|name| {
            let db = rusqlite::Connection::open(repo.project_data().join(name)).unwrap();
            let tables = db.query_row("SELECT count(*) FROM sqlite_schema", [], |row| row.get(0));
            assert!(tables.is_ok_and(|count: i64| count > 0));
            db
        });
        repo.crumbs(["forget", what, "--yes"]).success();
        assert!(repo.files_holding("zebra").is_empty());
    }
}

fn key() -> String {
    ["sk-ant-", "api03-", "Zx81Qk7Lm2Vb9Rt4Yw6Hn3Jd5Fg0Pc"].concat()
}

#[test]
fn secrets_are_masked_before_any_write_and_code_that_names_one_is_kept() {
    let (repo, key) = (TestRepo::initialised(), key());
    let agent = repo.agent("agent").asked(&format!(
        "use {key} and read api_key = os.environ[\"API_KEY\"]"
    ));
    agent.run(&format!("deploy --token {key}"), |_| {
        (1, "error: postgres://app:Zx81pass@db/shop refused".into())
    });
    agent.stop(&format!("I used {key}"));
    agent.prompt("go on");
    assert_says(
        &repo.brief(),
        &[
            "use [masked]",
            "os.environ['API_KEY']",
            "--token [masked]",
            "app:[masked]@db",
        ],
        &[],
    );
    repo.crumbs([
        "checkpoint",
        "--intent",
        &key,
        "--next",
        &key,
        "--rejected",
        &key,
        &key,
    ])
    .success();
    assert_eq!(
        [repo.files_holding("Zx81"), repo.files_holding("zx81")].concat(),
        Vec::<std::path::PathBuf>::new()
    );
}

#[test]
fn a_secret_typed_into_a_record_is_reported_and_copied_nowhere() {
    let repo = TestRepo::initialised();
    let agent = repo.agent("agent").asked("note the key");
    repo.write(
        ".crumbs/decisions/api.md",
        format!("Use the API\nwith {}\n", key()),
    );
    assert_snapshot!(agent.stop("Noted."), @r"
    <crumbtrail>
    .crumbs/decisions/api.md:2 holds a secret (Anthropic key). Remove it before it is committed, and tell the user.
    </crumbtrail>
    ");
    assert_eq!(agent.stop("I see."), "");
    for command in [
        &["show", "api"][..],
        &["show", "api", "--json"],
        &["export"],
        &["check"],
        &["decision", "ls"],
    ] {
        assert_says(&repo.crumbs(command).stdout, &["api"], &["Zx81"]);
    }
    assert_eq!(
        repo.files_holding("Zx81"),
        [repo.root.join(".crumbs").join("decisions").join("api.md")]
    );
    repo.crumbs(["unshare", "api"]).success();
    assert_says(
        &repo.crumbs(["share", "api"]).exits(1).stderr,
        &["api.md:2 holds a secret"],
        &[],
    );
}

#[test]
fn a_namesake_of_another_kind_stays_but_an_earlier_self_goes() {
    let repo = TestRepo::initialised();
    repo.write(".crumbs/goals/auth.md", "# Ship the login\n");
    repo.write(".crumbs/ideas/auth.md", "Try passkeys\n");
    repo.write(".crumbs/ideas/moved.md", "Call the zebra\n");
    repo.brief();
    repo.edit(".crumbs/goals/auth.md", "login", "sign-in");
    let [from, to] = ["ideas", "decisions"].map(|kind| repo.root.join(".crumbs").join(kind));
    std::fs::create_dir_all(&to).unwrap();
    std::fs::rename(from.join("moved.md"), to.join("moved.md")).unwrap();
    for path in [".crumbs/ideas/auth.md", ".crumbs/decisions/moved.md"] {
        repo.crumbs(["forget", path, "--yes"]).success();
    }
    assert!(repo.files_holding("passkeys").is_empty() && repo.files_holding("zebra").is_empty());
    assert_eq!(repo.read(".crumbs/goals/auth.md"), "# Ship the sign-in\n");
    let remembered = repo.crumbs(["export"]).success().stdout;
    assert_says(&remembered, &["Ship the login"], &[]);
}

#[test]
fn an_older_export_does_not_bring_a_forgotten_record_back() {
    let repo = TestRepo::new();
    let gone = repo.add(["decision", "add", "Bill Harbour Clinic by hand"]);
    repo.add(["decision", "add", "Integer cents"]);
    let export = repo.crumbs(["export"]).success().stdout;
    repo.crumbs(["forget", &gone, "--yes"]).success();
    let file = repo.top().join("backup.json");
    repo.write(&file, export);
    let said = repo
        .crumbs(["import", file.to_str().unwrap(), "--yes"])
        .success()
        .stdout;
    assert_says(&said, &["1 forgotten record left out"], &[]);
    assert!(repo.files_holding("Harbour").is_empty());
}
