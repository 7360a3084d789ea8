//! A host whose files cannot be edited safely is left exactly as it was.

use std::fs;

use crumbtrail_hosts::install::Problem;
use insta::assert_snapshot;

use crate::home::{CLAUDE, CODEX_CONFIG, CODEX_HOOKS, GEMINI, Home};

fn without_home(home: &Home, text: &str) -> String {
    text.replace(home.machine.home.to_str().unwrap(), "~")
        .replace('\\', "/")
}

#[test]
fn a_bad_file_is_named_with_the_cause() {
    let cases: [(_, _, &[u8]); 12] = [
        ("claude", CLAUDE, b"{\n  \"model\": \"opus\"\n"),
        ("claude", CLAUDE, br#"{"a": 1,}"#),
        ("claude", CLAUDE, br#"{"permissions": {"allow": "all"}}"#),
        ("claude", ".claude.json", b"[]"),
        (
            "claude",
            ".claude.json",
            br#"{"mcpServers": {"crumbtrail": {"url": "http://x"}}}"#,
        ),
        ("gemini", GEMINI, br#"{"hooks": null}"#),
        ("gemini", GEMINI, br#"{"hooks": {"AfterTool": {}}}"#),
        ("gemini", GEMINI, br#"{"hooks": {}, "hooks": {}}"#),
        ("gemini", GEMINI, b"\xff\xfe{\0}\0"),
        ("codex", CODEX_CONFIG, b"a = 1\ntoken = secret\n"),
        ("codex", CODEX_CONFIG, b"mcp_servers = 1\n"),
        (
            "codex",
            CODEX_CONFIG,
            b"[mcp_servers.crumbtrail]\ncommand = 'npx'\nargs = ['mcp']\n",
        ),
    ];
    let messages = cases.map(|(host, file, bytes)| {
        let home = Home::new();
        home.write(file, bytes);
        without_home(&home, &home.plan(host).unwrap_err().to_string())
    });
    assert_snapshot!(messages.join("\n"), @"
    ~/.claude/settings.json is not valid JSON: Unterminated object on line 1 column 1
    ~/.claude/settings.json is not valid JSON: Trailing commas are not allowed on line 1 column 8
    ~/.claude/settings.json should hold a list at `allow`
    ~/.claude.json should hold an object at the top
    ~/.claude.json already has an MCP server named `crumbtrail` that is not Crumbtrail
    ~/.gemini/settings.json should hold an object at `hooks`
    ~/.gemini/settings.json should hold a list at `AfterTool`
    ~/.gemini/settings.json has the key `hooks` twice
    ~/.gemini/settings.json is not UTF-8 text
    ~/.codex/config.toml is not valid TOML: string values must be quoted, expected literal string on line 2
    ~/.codex/config.toml should hold a table at `mcp_servers`
    ~/.codex/config.toml already has an MCP server named `crumbtrail` that is not Crumbtrail
    ");
}

#[test]
fn removal_leaves_a_foreign_server_of_our_name_and_its_permission() {
    let home = Home::with(
        ".claude.json",
        r#"{"mcpServers": {"crumbtrail": {"command": "x"}}}"#,
    );
    home.write(CLAUDE, r#"{"permissions": {"allow": ["mcp__crumbtrail"]}}"#);
    let before = home.tree();
    home.uninstall("claude");
    assert_eq!(home.tree(), before);
}

#[test]
fn a_read_only_file_is_respected() {
    let home = Home::with(GEMINI, "{}");
    let mut permissions = home.path(GEMINI).metadata().unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(home.path(GEMINI), permissions).unwrap();
    assert!(matches!(
        home.plan("gemini").unwrap_err().problem,
        Problem::ReadOnly
    ));
}

#[test]
fn when_the_second_file_changes_under_us_the_first_is_taken_back() {
    let home = Home::with(".claude.json", "{}");
    let plan = home.plan("claude").unwrap();
    home.write(".claude.json", r#"{"numStartups": 1}"#);
    let before = home.tree();
    assert!(matches!(
        plan.apply().unwrap_err().problem,
        Problem::Changed
    ));
    assert_eq!(home.tree(), before);
    assert!(!home.site("claude").was_set_up_here());
}

#[test]
fn nothing_is_edited_without_a_backup() {
    let home = Home::with(GEMINI, "{}");
    fs::write(&home.machine.data, "a file in the way").unwrap();
    let error = home.plan("gemini").unwrap().apply().unwrap_err();
    assert!(error.path.starts_with(&home.machine.data), "{error}");
    assert_eq!(home.read(GEMINI), "{}");
}

#[test]
fn what_keeps_a_host_from_using_our_entries_is_reported() {
    let obstacles = [
        ("claude", CLAUDE, "{} // mine"),
        ("claude", CLAUDE, r#"{"disableAllHooks": true}"#),
        ("claude", CLAUDE, "\u{feff}{}"),
        ("codex", CODEX_HOOKS, "\u{feff}{} // mine"),
        (
            "codex",
            CODEX_CONFIG,
            "[mcp_servers.crumbtrail]\ncommand = 'crumbs'\nargs = ['mcp']\nenabled = false\n",
        ),
        ("gemini", GEMINI, "\u{feff}{} // mine"),
        (
            "gemini",
            GEMINI,
            r#"{"hooksConfig": {"disabled": ["crumbtrail"]}}"#,
        ),
    ]
    .into_iter()
    .flat_map(|(host, file, text)| {
        let home = Home::with(file, text);
        home.install(host);
        let obstacles = home.site(host).inspect().unwrap().obstacles;
        obstacles
            .into_iter()
            .map(move |obstacle| without_home(&home, &obstacle))
    });
    assert_snapshot!(obstacles.collect::<Vec<_>>().join("\n"), @"
    Claude Code cannot read ~/.claude/settings.json while it has comments
    `disableAllHooks` in ~/.claude/settings.json switches hooks off
    Codex cannot read ~/.codex/hooks.json while it has comments
    Codex cannot read ~/.codex/hooks.json while it has a byte order mark
    our MCP server is switched off in its settings
    Gemini CLI cannot read ~/.gemini/settings.json while it has a byte order mark
    `hooksConfig` in ~/.gemini/settings.json switches our hooks off
    ");
}

#[test]
fn our_package_behind_a_runner_is_no_clash_and_keeps_its_own_arguments() {
    let entries = [
        (
            "claude",
            ".claude.json",
            r#"{"mcpServers": {"crumbtrail": {"command": "cmd", "args": ["/c", "npx", "-y", "crumbtrail@latest", "mcp", "--compat=progress"]}}}"#,
        ),
        (
            "opencode",
            ".config/opencode/opencode.json",
            r#"{"mcp": {"crumbtrail": {"command": ["bunx", "crumbtrail", "mcp", "--compat=progress"]}}}"#,
        ),
        (
            "codex",
            CODEX_CONFIG,
            "[mcp_servers.crumbtrail]\ncommand = 'uvx'\nargs = ['--from', 'crumbtrail-cli==0.1.0', 'crumbs', 'mcp', '--compat=progress']\n",
        ),
        (
            "hermes",
            ".hermes/config.yaml",
            "mcp_servers:\n  crumbtrail:\n    command: npx\n    args: [crumbtrail, mcp, --compat=progress]\n",
        ),
    ];
    for (host, file, text) in entries {
        let home = Home::with(file, text);
        home.install(host);
        let (program, args) = home.site(host).inspect().unwrap().server.unwrap();
        assert_eq!(program.as_str(), "/opt/bin/crumbs", "{host}");
        assert_eq!(args, ["mcp", "--compat=progress"], "{host}");
    }
    for (command, package) in [("npx", "crumbtrail-maps"), ("docker", "crumbtrail")] {
        let server = serde_json::json!({"command": command, "args": [package, "mcp"]});
        let text = serde_json::json!({"mcpServers": {"crumbtrail": server}}).to_string();
        let refused = Home::with(".claude.json", &text).plan("claude");
        assert!(refused.unwrap_err().problem.is_clash());
    }
}
