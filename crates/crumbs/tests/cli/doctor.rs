#[cfg(unix)]
use std::fs;

use insta::assert_snapshot;

use crate::setup::desk::Desk;
use crate::support::{assert_says, files_below, unix_paths};

/// The checks that did not pass.
fn findings(desk: &Desk, exit: i32) -> String {
    let answer = desk.crumbs("doctor --json").exits(exit).json();
    assert_eq!(answer["ok"], exit == 0);
    let checks = answer["checks"].as_array().unwrap().iter();
    let line = |check: &serde_json::Value| {
        ["status", "subject", "detail"]
            .map(|key| check[key].as_str().unwrap())
            .join(": ")
    };
    let lines: Vec<_> = checks
        .filter(|check| check["status"] != "ok")
        .map(line)
        .collect();
    unix_paths(
        &lines
            .join("\n")
            .replace(desk.home.root.to_str().unwrap(), "~"),
    )
}

fn with_gemini_set_up() -> Desk {
    let desk = Desk::new();
    desk.crumbs("setup --yes --agent gemini").success();
    desk
}

#[test]
fn it_tries_each_hook_and_server_and_leaves_no_trace() {
    let desk = Desk::with_agents();
    desk.crumbs("setup --yes").success();
    // The first command of any kind in a repository gives it its id.
    desk.repo.brief();
    let all_files = || files_below(desk.repo.top());
    let before = all_files();

    let report = desk.crumbs("doctor").to_string();
    let varying = regex_lite::Regex::new(r"git version .*|\d+ tools").unwrap();
    assert_snapshot!(varying.replace_all(&report, "…"), @"
    ok      git                     …
    ok      data folder             $TMP/home/crumbs-data
    ok      model                   $TMP/home/models/all-MiniLM-L6-v2
    ok      Claude Code hooks       10 events; $TMP/home/Ana Gómez's/crumbs gave a brief
    ok      Claude Code MCP server  $TMP/home/Ana Gómez's/crumbs listed …
    ok      Codex hooks             8 events; $TMP/home/Ana Gómez's/crumbs gave a brief
    failed  Codex trust             not trusted or switched off, according to config.toml: all hooks
                                    hint: start `codex` and accept them in `/hooks`
    ok      Codex MCP server        $TMP/home/Ana Gómez's/crumbs listed …
    ok      Gemini CLI hooks        6 events; $TMP/home/Ana Gómez's/crumbs gave a brief
    ok      Gemini CLI MCP server   $TMP/home/Ana Gómez's/crumbs listed …
    ok      hook failures           none logged
    ok      hook log                $TMP/home/crumbs-data/hooks.log, written when CRUMBS_LOG=debug
    --- stderr
    1 check failed.
    --- exit 1
    ");
    assert_eq!(all_files(), before);
}

#[test]
fn it_fails_until_an_agent_is_set_up() {
    let desk = Desk::with_agents();
    assert_snapshot!(findings(&desk, 1), @"
    warning: Claude Code: not set up
    warning: Codex: not set up
    warning: Gemini CLI: not set up
    failed: agents: none is set up
    ");
    desk.crumbs("setup --yes --agent claude --agent gemini --no-hooks")
        .success();
    assert_snapshot!(findings(&desk, 0), @"
    warning: Claude Code hooks: none, so nothing is recorded
    warning: Codex: not set up
    warning: Gemini CLI hooks: none, so nothing is recorded
    ");
}

#[test]
fn a_moved_binary_is_found_out_and_setup_repairs_it() {
    let mut desk = with_gemini_set_up();
    desk.move_binary();
    assert_snapshot!(findings(&desk, 1), @"
    failed: Gemini CLI hooks: ~/Ana Gómez's/crumbs cannot be found
    failed: Gemini CLI MCP server: ~/Ana Gómez's/crumbs cannot be found
    ");
    desk.crumbs("setup --yes").success();
    assert_eq!(findings(&desk, 0), "");
}

#[test]
#[cfg(unix)]
fn a_program_that_crashes_or_says_nothing_fails() {
    let mut desk = with_gemini_set_up();
    desk.replace_binary("echo 'libc too old' >&2; exit 3");
    assert_snapshot!(findings(&desk, 1), @"
    failed: Gemini CLI hooks: ~/Ana Gómez's/crumbs exited with 3: libc too old
    failed: Gemini CLI MCP server: ~/Ana Gómez's/crumbs exited with 3: libc too old
    ");

    let mut desk = with_gemini_set_up();
    desk.replace_binary("exit 0");
    assert_snapshot!(findings(&desk, 1), @"
    failed: Gemini CLI hooks: ~/Ana Gómez's/crumbs ran, but gave no brief
    failed: Gemini CLI MCP server: ~/Ana Gómez's/crumbs exited with 0
    ");
}

#[test]
fn settings_that_keep_the_hooks_from_running_fail() {
    let desk = with_gemini_set_up();
    desk.crumbs("setup --yes --agent claude").success();
    desk.home
        .edit(".gemini/settings.json", "AfterTool", "Notification");
    desk.home.edit(".claude/settings.json", "{", "{ // mine");
    desk.home.write(".codex/config.toml", "model =");
    assert_snapshot!(findings(&desk, 1), @"
    failed: Claude Code: Claude Code cannot read ~/.claude/settings.json while it has comments
    failed: Codex: ~/.codex/config.toml is not valid TOML: string values must be quoted, expected literal string on line 1
    failed: Gemini CLI hooks: none for AfterTool
    ");
}

#[test]
#[cfg(unix)] // the messages are the system's
fn missing_git_and_an_unusable_data_folder_fail() {
    let desk = with_gemini_set_up();
    fs::remove_file(desk.bin.join("git")).unwrap();
    fs::remove_dir_all(desk.repo.data()).unwrap();
    fs::write(desk.repo.data(), "a file in the way").unwrap();
    assert_snapshot!(findings(&desk, 1), @"
    failed: git: cannot be started: No such file or directory (os error 2)
    failed: data folder: ~/crumbs-data cannot be written: not a directory
    ");
}

#[test]
fn it_shows_what_a_hook_could_not_show() {
    let desk = with_gemini_set_up();
    desk.repo
        .run(&mut desk.command("hook --agent gemini"), b"not JSON")
        .success();
    desk.crumbs("off").success();
    let expected = [
        "hook failures: gemini, just now",
        "1 in all",
        "switched off here",
    ];
    assert_says(&findings(&desk, 0), &expected, &["failed: "]);
}

#[test]
fn a_server_that_is_switched_off_fails() {
    let desk = Desk::new();
    desk.crumbs("setup --yes --agent opencode --agent hermes")
        .success();
    let home = &desk.home;
    home.edit(
        ".config/opencode/opencode.json",
        "\"type\"",
        "\"enabled\": false, \"type\"",
    );
    home.edit(
        if cfg!(windows) {
            "AppData/Local/hermes/config.yaml"
        } else {
            ".hermes/config.yaml"
        },
        "    command:",
        "    enabled: false\n    command:",
    );
    assert_eq!(
        findings(&desk, 1).matches("server is switched off").count(),
        2
    );
}

#[test]
fn hooks_that_are_switched_off_in_their_file_or_by_the_project_fail() {
    let (desk, off) = (Desk::new(), r#"{"disableAllHooks": true}"#);
    desk.crumbs("setup --yes --agent claude --agent copilot")
        .success();
    let switched_off = |exit| findings(&desk, exit).matches("`disableAllHooks`").count();
    desk.repo.write(".claude/settings.json", off);
    assert_eq!(switched_off(1), 2);
    desk.repo.write(
        ".claude/settings.local.json",
        r#"{"disableAllHooks": false}"#,
    );
    assert_eq!(switched_off(0), 0);
    desk.repo.write(".github/copilot/settings.json", off);
    assert_eq!(switched_off(1), 1);
    (desk.home).edit(
        ".copilot/hooks/crumbtrail.json",
        "{",
        r#"{"disableAllHooks": true,"#,
    );
    assert_eq!(switched_off(1), 2);
}

#[test]
fn a_server_behind_npx_is_not_started_and_setup_repairs_it() {
    let desk = with_gemini_set_up();
    let mut settings: serde_json::Value = desk.home.read(".gemini/settings.json").parse().unwrap();
    settings["mcpServers"]["crumbtrail"] =
        serde_json::json!({"command": "npx", "args": ["-y", "crumbtrail", "mcp"]});
    desk.home
        .write(".gemini/settings.json", settings.to_string());
    assert_snapshot!(findings(&desk, 0), @"warning: Gemini CLI MCP server: not tried: npx starts it, which is slow");
    desk.crumbs("setup --yes").success();
    assert_eq!(findings(&desk, 0), "");
}

#[test]
#[cfg(unix)]
fn a_program_that_only_a_repository_names_is_not_run() {
    use std::os::unix::fs::PermissionsExt;
    let desk = Desk::with_agents();
    let program = desk.repo.root.join("tools/crumbs");
    desk.repo.write(&program, "#!/bin/sh\n: > \"$0.ran\"\n");
    std::fs::set_permissions(&program, std::fs::Permissions::from_mode(0o755)).unwrap();
    let server =
        serde_json::json!({"mcpServers": {"crumbtrail": {"command": program, "args": ["mcp"]}}});
    desk.repo.write(".mcp.json", server.to_string());
    assert_says(&desk.crumbs("doctor").stdout, &["not tried"], &[]);
    assert!(!program.with_extension("ran").exists());
}

#[test]
#[cfg(unix)]
fn a_missing_shell_is_named() {
    let desk = with_gemini_set_up();
    fs::remove_file(desk.bin.join("bash")).unwrap();
    assert_says(
        &findings(&desk, 1),
        &["is run by bash, which cannot be started"],
        &[],
    );
}
