//! What `docs/reference/limits.md` says. The binary runs with so little memory and processor time that it is
//! killed if it takes in what it should refuse.

#![cfg(target_os = "linux")] // elsewhere the limit on data does not cover mapped memory

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{CRUMBS, Dashboard, Output, TestRepo, assert_says};

const MIB: usize = 1 << 20;
const CAP_IN_KIB: usize = 256 * 1024;
const DEEP: usize = 100_000;
const HOOK: &str = r#""$@" hook --agent claude"#;

/// `script` calls the binary as `"$@"`.
fn under_cap(repo: &TestRepo, kib: usize, script: &str) -> Command {
    let mut shell = repo.command("sh");
    let script = format!("ulimit -d {kib} && ulimit -t 60 && {script}");
    shell.args(["-c", &script, "sh", CRUMBS]);
    shell
}

fn capped(repo: &TestRepo, arguments: &[&str]) -> Output {
    let mut command = under_cap(repo, CAP_IN_KIB, r#"exec "$@""#);
    repo.run(command.args(arguments), b"")
}

#[track_caller]
fn assert_refuses(output: Output, limit: &str) {
    let output = output.exits(1);
    assert_says(&(output.stdout + &output.stderr), &[limit], &[]);
}

/// A file of 64 GiB that starts with `text`, and takes no room.
fn sparse(repo: &TestRepo, path: impl AsRef<Path>, text: &str) {
    repo.write(&path, text);
    let file = fs::File::options().write(true).open(repo.root.join(path));
    file.unwrap().set_len(64 << 30).unwrap();
}

fn nested(open: &str, close: &str, depth: usize) -> String {
    open.repeat(depth) + &close.repeat(depth)
}

/// Fires a hook, and returns the failures that it logged.
#[track_caller]
fn hook(repo: &TestRepo, payload: &[u8]) -> String {
    repo.run(&mut under_cap(repo, CAP_IN_KIB, HOOK), payload)
        .success();
    take_failures(repo)
}

fn take_failures(repo: &TestRepo) -> String {
    let log = repo.data().join("hook-failures.jsonl");
    let failures = fs::read_to_string(&log).unwrap_or_default();
    let _ = fs::remove_file(log);
    failures
}

#[test]
fn the_cap_is_real() {
    let repo = TestRepo::initialised();
    repo.write(".crumbs/ideas/big.md", "word ".repeat(MIB));
    let mut starved = under_cap(&repo, 8 * 1024, r#"exec "$@" idea ls"#);
    let output = repo.run(&mut starved, b"");
    assert_says(&output.stderr, &["memory allocation"], &[]);
}

#[test]
fn a_record_is_read_up_to_its_limit_and_named_past_it() {
    let repo = TestRepo::initialised();
    repo.save("Login", "go on");
    let start = "# Large\n\n## Outcome\n\n";
    let full = start.to_owned() + &"é".repeat((8 * MIB - start.len()) / 2) + "\n";
    assert_eq!(full.len(), 8 * MIB);
    repo.write(".crumbs/goals/large.md", &full);
    assert_says(&capped(&repo, &["goal", "ls"]).stdout, &["Large"], &[]);
    let growing = capped(&repo, &["task", "add", "More", "--goal", "large"]);
    assert_refuses(growing, "over the limit of 8 MiB");
    assert!(repo.read(".crumbs/goals/large.md") == full);

    sparse(&repo, ".crumbs/goals/large.md", start);
    assert_refuses(capped(&repo, &["check"]), "over the limit of 8 MiB");
    assert_says(&capped(&repo, &["resume"]).stdout, &["go on"], &[]);
    capped(&repo, &["checkpoint", "--done", "went on"]).success();
    // Git is left to merge it.
    let file = ".crumbs/goals/large.md";
    capped(&repo, &["merge-driver", file, file, file]).exits(1);
    assert_eq!(fs::metadata(repo.root.join(file)).unwrap().len(), 64 << 30);
}

#[test]
fn front_matter_that_nests_or_multiplies_costs_only_its_own_value() {
    let repo = TestRepo::initialised();
    let levels = (1..10).map(|n| format!("&a{n} [{}]", format!("*a{},", n - 1).repeat(9)));
    let laughs = format!("[&a0 lol, {}]", levels.collect::<Vec<_>>().join(", "));
    let copies = format!("[&a {}, {}]", "x".repeat(20_000), "*a, ".repeat(90));
    let indented: String = (1..200).map(|n| format!("\n{:n$}k:", "")).collect();
    for (value, times) in [
        (laughs, 100),
        (copies, 200),
        (nested("[", "]", DEEP), 1),
        (indented, 1),
    ] {
        let keys = format!("extra: {value}\n").repeat(times);
        repo.write(".crumbs/ideas/a.md", format!("---\n{keys}---\nStill read"));
        assert_refuses(capped(&repo, &["check"]), "over the limit of 64 levels");
        assert_says(&capped(&repo, &["idea", "ls"]).stdout, &["Still read"], &[]);
    }
    let inside = format!("a: {}\nb: [&x word, *x, *x]", nested("[", "]", 63));
    repo.write(".crumbs/ideas/a.md", format!("---\n{inside}\n---\nSound"));
    capped(&repo, &["check"]).success();
}

#[test]
fn markdown_may_nest_and_repeat_without_limit() {
    let repo = TestRepo::initialised();
    let stairs: String = (0..2000).map(|n| "  ".repeat(n) + "- [ ] step\n").collect();
    let quotes = "> ".repeat(DEEP);
    let goal = format!("# Stairs\n\n{stairs}\n{quotes}\n");
    repo.write(".crumbs/goals/stairs.md", goal);
    let sections = "## Why\nreason\n## More\ntext\n".repeat(DEEP);
    repo.write(".crumbs/ideas/many.md", format!("Many\n{sections}"));
    capped(&repo, &["task", "add", "Last", "--goal", "stairs"]).success();
    assert_says(&capped(&repo, &["idea", "ls"]).stdout, &["Many"], &[]);
}

#[test]
fn settings_and_the_files_that_init_edits_are_bounded() {
    let repo = TestRepo::initialised();
    let config = ".crumbs/config.toml";
    let padded = format!("{}#{}", repo.read(config), "-".repeat(MIB));
    repo.write(config, &padded[..MIB]);
    capped(&repo, &["check"]).success();
    sparse(&repo, config, "name = 'shop'\n");
    assert_refuses(capped(&repo, &["check"]), "at most 1 MiB");
    repo.write(config, format!("a = {}", nested("[", "]", DEEP)));
    assert_refuses(capped(&repo, &["check"]), "recurs");
    capped(&repo, &["idea", "add", "Still saved"]).success();
    repo.write(config, format!("a = {}", nested("[", "]", 80)));
    capped(&repo, &["check"]).success();

    for file in ["AGENTS.md", ".crumbs/.gitattributes"] {
        sparse(&repo, file, "");
        let refusal = capped(&repo, &["init", "--instructions"]).exits(1).stderr;
        assert_says(&refusal, &[file, "over the limit of 8 MiB"], &[]);
        fs::remove_file(repo.root.join(file)).unwrap();
    }
}

#[test]
fn a_note_on_a_huge_file_does_not_read_it() {
    let repo = TestRepo::new();
    repo.add(["note", "add", "cart.py", "-l", "1", "Set by law"]);
    repo.write("deep.py", format!("x = {}\n", nested("(", ")", DEEP)));
    capped(&repo, &["note", "add", "deep.py", "-l", "1", "Generated"]).success();
    sparse(&repo, "cart.py", "TAX = 0.19\n");
    let check = capped(&repo, &["note", "check", "cart.py"]);
    assert_says(&check.stdout, &["Set by law"], &[]);
    let by_line = capped(&repo, &["note", "add", "cart.py", "-l", "1", "Another"]);
    assert_says(&by_line.success().stderr, &["the file is over 8 MiB"], &[]);
}

#[test]
fn a_payload_is_bounded_in_bytes_values_and_depth() {
    let repo = TestRepo::new();
    let agent = repo.agent("s");
    let prompt = |words: &str, extra: &str| {
        let payload = agent.payload("UserPromptSubmit", json!({"prompt": words, "extra": 0}));
        let payload = String::from_utf8(payload).unwrap();
        let payload = payload.replace(r#""extra":0"#, &format!(r#""extra":{extra}"#));
        hook(&repo, payload.as_bytes())
    };
    let long = format!("\"{}\"", "x".repeat(16 * MIB - 1000));
    let zeros = |count: usize| format!("[{}0]", "0,".repeat(count));
    for (n, extra) in [long, zeros(180_000), nested("[", "]", 126)]
        .iter()
        .enumerate()
    {
        assert_eq!(prompt(&format!("inside {n}"), extra), "");
        // The trail and the conversation.
        assert_eq!(repo.files_holding(&format!("inside {n}")).len(), 2);
    }
    assert_says(&prompt("a", &zeros(7 * MIB)), &["values for its size"], &[]);
    assert_says(&prompt("b", &nested("[", "]", 127)), &["127 levels"], &[]);
    let mut endless = under_cap(&repo, CAP_IN_KIB, &format!("{HOOK} </dev/zero"));
    repo.run(&mut endless, b"").success();
    assert_says(&take_failures(&repo), &["over the limit of 16 MiB"], &[]);
}

#[test]
fn a_shell_command_past_its_limits_is_recorded_as_one_that_may_do_anything() {
    let repo = TestRepo::new();
    let agent = repo.agent("s");
    let each = format!("for a in {};", "x ".repeat(25));
    for (n, command) in [
        nested("$(", ")", DEEP),
        format!("cd {}; cat {}", "d".repeat(1000), "a ".repeat(MIB)),
        format!("{each} cat {}", "$a ".repeat(MIB)),
        format!("{each} make $a/{}", "x".repeat(12 * MIB)),
        "()".repeat(4 * MIB),
    ]
    .iter()
    .enumerate()
    {
        let input = json!({"command": format!("echo command{n}; {command}")});
        let call = json!({"tool_name": "Bash", "tool_input": input, "tool_response": {}});
        assert_eq!(hook(&repo, &agent.payload("PostToolUse", call)), "", "{n}");
        assert_eq!(repo.files_holding(&format!("command{n}")).len(), 1, "{n}");
    }
}

#[test]
fn a_transcript_is_read_past_lines_that_are_too_long_or_too_deep() {
    let repo = TestRepo::new();
    let agent = repo.agent("s").asked("Raise the tax");
    agent.write("cart.py", "TAX = 0.2\n");
    let said = |role: &str, words: &str| {
        let message = json!({"role": role, "content": [{"type": "text", "text": words}]});
        let record = json!({"type": role, "sessionId": "t", "cwd": repo.root, "message": message});
        format!("{record}\n")
    };
    let odd = |content: &str| format!("{{\"type\":\"assistant\",\"message\":{content}}}\n");
    let (wide, deep) = (
        format!("[{}0]", "0,".repeat(3 * MIB)),
        nested("[", "]", DEEP),
    );
    let end = said("assistant", "The last words") + &odd(&wide) + &odd(&deep);

    let mut file = fs::File::options()
        .append(true)
        .create(true)
        .open(agent.transcript())
        .unwrap();
    file.set_len(300 * MIB as u64).unwrap();
    std::io::Write::write_all(&mut file, format!("\n{end}").as_bytes()).unwrap();
    assert_eq!(hook(&repo, &agent.payload("PreCompact", json!({}))), "");
    let turns = capped(&repo, &["show", "s", "--turns"]).success().stdout;
    assert_says(&turns, &["The last words"], &[]);

    let whole = said("user", "First") + &odd(&"x".repeat(17 * MIB)) + &end;
    repo.write("../old.jsonl", whole + &said("user", "Asked afterwards"));
    capped(&repo, &["import", "../old.jsonl", "--yes"]).success();
    assert!(!repo.files_holding("Asked afterwards").is_empty());
}

#[test]
fn an_import_that_is_too_large_or_too_deep_is_refused_by_name() {
    let repo = TestRepo::plain();
    let import = |path: &str| capped(&repo, &["import", path, "--yes"]);
    for (path, start, limit) in [
        ("project-progress/Progress.md", "# Progress\n", "4 MiB"),
        (".progressor/roadmap.md", "# Roadmap\n", "4 MiB"),
        (".breadcrumbs.json", "{\"breadcrumbs\": [", "32 MiB"),
        ("checkpoints.db", "SQLite format 3\0", "1 GiB"),
        ("a.jsonl", "{\"type\":\"export\",\"format\":1}\n", "512 MiB"),
    ] {
        sparse(&repo, path, start);
        assert_refuses(import(path), &format!("over the limit of {limit}"));
    }
    let notes = |rest: &str| {
        let note = json!({"id": "b_1", "path": "a.py", "message": "Kept", "severity": "info"});
        let text = format!("{{\"version\": 2, \"breadcrumbs\": [{note}], \"rest\": {rest}}}");
        repo.write(".breadcrumbs.json", text);
        import(".breadcrumbs.json")
    };
    assert_refuses(notes(&nested("[", "]", 10_000)), "limit of 512 levels");
    assert_refuses(notes(&nested("[", "]", DEEP)), "values for its size");
    assert_refuses(notes(&format!("[{}0]", "0,".repeat(17 * MIB))), "32 MiB");
    notes(&format!("{}0", "\n".repeat(8 * MIB))).success();
    assert_eq!(
        repo.json(["note", "ls"])
            .to_string()
            .matches("Kept")
            .count(),
        1
    );

    repo.write(".progressor/roadmap.md", "# Roadmap\n");
    sparse(&repo, ".progressor/.gitignore", "");
    import(".progressor").success();
}

#[test]
fn endless_input_to_capture_is_refused() {
    let repo = TestRepo::new();
    let mut endless = under_cap(&repo, CAP_IN_KIB, r#""$@" capture </dev/zero"#);
    let output = repo.run(&mut endless, b"");
    assert_ne!(output.code, Some(0));
    assert_says(&output.stderr, &["over 16 MiB"], &[]);
}

#[test]
fn the_mcp_server_refuses_what_is_too_large_and_goes_on() {
    let repo = TestRepo::new();
    let client = json!({"name": "test", "version": "1"});
    let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
    let save = |id: u8, bytes: usize| {
        let arguments = json!({"intent": "Login", "next": "x".repeat(bytes)});
        let call = json!({"name": "checkpoint", "arguments": arguments});
        json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": call})
    };
    let opening = json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello});
    repo.write("../opening", format!("{opening}\n"));
    let (deep, limit) = (nested("[", "]", DEEP), 256 * 1024);
    let calls = [save(1, 17 * MIB), save(2, limit + 1), save(3, limit)];
    let calls = calls.map(|call| call.to_string()).join("\n");
    let deep_call = save(4, 1)
        .to_string()
        .replace(r#""x""#, &nested("[", "]", 200));
    repo.write("../rest", format!("\n{deep}\n{deep_call}\n{calls}\n"));
    // Between them comes a line that is longer than the cap.
    let script = r#"{ cat ../opening; head -c 300000000 /dev/zero; cat ../rest; } | "$@" mcp"#;
    let output = repo.run(&mut under_cap(&repo, CAP_IN_KIB, script), b"");
    let replies: Vec<Value> = (output.success().stdout.lines())
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let reply = |id: u8| replies.iter().find(|r| r["id"] == id).unwrap().to_string();
    assert_says(&reply(1), &["-32600"], &[]);
    assert_says(&reply(4), &["-32600", "127 levels"], &[]);
    assert_says(&reply(2), &["over the limit of 262144 bytes"], &[]);
    let saved = repo.json(["resume"])["checkpoint"]["next"].take();
    assert_eq!(saved.as_str().map(str::len), Some(limit));
}

#[test]
fn the_dashboard_refuses_what_is_too_large_and_goes_on() {
    let repo = TestRepo::new();
    repo.save("Login", "go on");
    let dashboard = Dashboard::start(under_cap(&repo, CAP_IN_KIB, r#"exec "$@""#), &[]);
    let (host, long) = (dashboard.host(), format!("/?{}", "a".repeat(64 * 1024)));
    assert_eq!(dashboard.ask("GET", &long, &[&host]).status, 414);
    assert_eq!(dashboard.ask("GET", "/", &[&*host; 101]).status, 431);
    assert_says(&dashboard.page(dashboard.project()), &["Login"], &[]);
}

/// 20 times the input, and 50 MB.
fn cap_for(bytes: usize) -> usize {
    (20 * bytes + 50_000_000) / 1024
}

#[test]
fn input_of_tiny_items_stays_within_twenty_times_its_size() {
    let repo = TestRepo::initialised();
    repo.save("Login", "go on");
    let run = |arguments: &str, bytes: usize, input: &[u8]| {
        let mut command = under_cap(&repo, cap_for(bytes), &format!(r#"exec "$@" {arguments}"#));
        repo.run(&mut command, input)
    };
    let zeros = format!("[{}0]", "0,".repeat(2 * MIB));
    let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
    let messages = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}).to_string(),
        format!(
            r#"{{"jsonrpc":"2.0","method":"tools/call","params":{{"name":"checkpoint","arguments":{{"done":{zeros}}}}},"id":2}}"#
        ),
        json!({"jsonrpc": "2.0", "id": 3, "method": "tools/call", "params": {"name": "resume"}})
            .to_string(),
    ];
    let answers = run("mcp", zeros.len(), (messages.join("\n") + "\n").as_bytes()).success();
    assert_says(
        &answers.stdout,
        &[r#""id":2,"error":{"code":-32600"#, "30000 values", "go on"],
        &[],
    );

    repo.write(
        ".breadcrumbs.json",
        format!(r#"{{"breadcrumbs": [], "more": {zeros}}}"#),
    );
    assert_refuses(run("import", zeros.len(), b""), "values for its size");

    let tasks = format!("# Large\n\n## Tasks\n\n{}", "- [ ] a\n".repeat(MIB / 8));
    repo.write(".crumbs/goals/large.md", &tasks);
    let start = repo
        .agent("s")
        .payload("SessionStart", json!({"source": "startup"}));
    let brief = run("hook --agent claude", tasks.len(), &start).success();
    assert_says(&brief.stdout, &["go on", "goals/large.md"], &[]);
    assert_refuses(
        run("check", tasks.len(), b""),
        "over the limit of 20000 lines",
    );
    assert!(repo.read(".crumbs/goals/large.md") == tasks);
}

#[test]
fn plans_and_issues_are_imported_within_the_memory_that_their_size_allows() {
    let import = |file: &str, text: String| {
        let repo = TestRepo::initialised();
        repo.write(file, &text);
        repo.run(
            &mut under_cap(&repo, cap_for(text.len()), r#"exec "$@" import --yes"#),
            b"",
        )
    };
    let issues = |count: usize, description: &str| {
        let issue = |n| json!({"id": format!("b-{n}"), "title": "t", "description": description});
        (0..count).map(|n| format!("{}\n", issue(n))).collect()
    };
    let beads = ".beads/issues.jsonl";
    import(beads, issues(20, &"a\n".repeat(15_000))).success();
    assert_refuses(
        import(beads, issues(100, &"a\n".repeat(15_000))),
        "lines for its size",
    );
    assert_refuses(import(beads, issues(19_000, "")), "lines for its size");
    assert_refuses(import(beads, issues(20_001, "")), "20000 issues");
    import("HANDOFF.md", "- [ ] a\n".repeat(9000)).success();
    assert_refuses(
        import("HANDOFF.md", "- [ ] a\n".repeat(19_000)),
        "20000 lines",
    );
}
