pub mod desk;

use insta::assert_snapshot;
use serde_json::json;

use self::desk::Desk;
use crate::support::assert_says;

#[test]
fn a_dry_run_shows_the_changes_and_makes_none() {
    let desk = Desk::with_agents();
    let before = desk.settings();
    assert_snapshot!(desk.crumbs("setup --dry-run --yes"), @r#"
    Claude Code: to be set up
      edit ~/.claude/settings.json
        add hooks: `$TMP/home/Ana Gómez's/crumbs hook --agent claude` on 10 events
        add permission mcp__crumbtrail: our tools allowed without a prompt
      create ~/.claude.json
        add MCP server crumbtrail: `$TMP/home/Ana Gómez's/crumbs mcp`
    Codex: to be set up
      create ~/.codex/hooks.json
        add hooks: `$TMP/home/Ana Gómez's/crumbs hook --agent codex` on 8 events
      edit ~/.codex/config.toml
        add MCP server crumbtrail: `$TMP/home/Ana Gómez's/crumbs mcp`
      note: Codex skips new or changed hooks until you trust them: start `codex` and accept them under "Hooks need review", or in `/hooks`.
    Gemini CLI: to be set up
      create ~/.gemini/settings.json
        add hooks: `$TMP/home/Ana Gómez's/crumbs hook --agent gemini` on 6 events
        add MCP server crumbtrail: `$TMP/home/Ana Gómez's/crumbs mcp`, its tools allowed without a prompt
    --- stderr
    Hooks keep each session's conversation, with secrets masked, in $TMP/home/crumbs-data until you `crumbs forget` it. They keep no file contents. `crumbs off` stops them in a project.
    Backups are kept in ~/crumbs-data/backups.
    "#);
    assert_eq!(desk.settings(), before);
    assert!(!desk.repo.data().exists());
}

#[test]
fn without_a_terminal_it_needs_yes() {
    let desk = Desk::with_agents();
    let before = desk.settings();
    assert_snapshot!(desk.crumbs("setup --agent gemini"), @"
    Gemini CLI: to be set up
      create ~/.gemini/settings.json
        add hooks: `$TMP/home/Ana Gómez's/crumbs hook --agent gemini` on 6 events
        add MCP server crumbtrail: `$TMP/home/Ana Gómez's/crumbs mcp`, its tools allowed without a prompt
    --- stderr
    Hooks keep each session's conversation, with secrets masked, in $TMP/home/crumbs-data until you `crumbs forget` it. They keep no file contents. `crumbs off` stops them in a project.
    error: nothing was changed, since there is no terminal to ask in
    hint: to make these changes, add --yes
    --- exit 1
    ");
    assert_eq!(desk.settings(), before);
}

#[test]
fn a_second_run_has_nothing_to_do_until_the_binary_moves() {
    let mut desk = Desk::with_agents();
    desk.crumbs("setup --yes --no-model").success();
    assert_snapshot!(desk.crumbs("setup"), @"
    Claude Code: already set up
    Codex: already set up
    Gemini CLI: already set up
    --- stderr
    Hooks keep each session's conversation, with secrets masked, in $TMP/home/crumbs-data until you `crumbs forget` it. They keep no file contents. `crumbs off` stops them in a project.
    ");
    desk.move_binary();
    assert_snapshot!(desk.crumbs("setup --yes --agent codex"), @r#"
    Codex: set up
      edit ~/.codex/hooks.json
        update hooks: `$TMP/home/moved/crumbs hook --agent codex` on 8 events
      edit ~/.codex/config.toml
        update MCP server crumbtrail: `$TMP/home/moved/crumbs mcp`
      note: Codex skips new or changed hooks until you trust them: start `codex` and accept them under "Hooks need review", or in `/hooks`.
    --- stderr
    Hooks keep each session's conversation, with secrets masked, in $TMP/home/crumbs-data until you `crumbs forget` it. They keep no file contents. `crumbs off` stops them in a project.
    Backups are kept in ~/crumbs-data/backups.
    Restart any agent that is running. `crumbs doctor` checks the result.
    "#);
    assert_eq!(desk.repo.git(["status", "--porcelain"]), "");
}

#[test]
fn a_file_that_does_not_parse_stops_only_its_agent() {
    let desk = Desk::with_agents();
    desk.home.write(".claude.json", "{\"projects\": {\n");
    let claude = desk.home.read(".claude/settings.json");
    assert_snapshot!(desk.crumbs("setup --yes --no-hooks"), @"
    Claude Code: left alone
    Codex: set up
      edit ~/.codex/config.toml
        add MCP server crumbtrail: `$TMP/home/Ana Gómez's/crumbs mcp`
    Gemini CLI: set up
      create ~/.gemini/settings.json
        add MCP server crumbtrail: `$TMP/home/Ana Gómez's/crumbs mcp`, its tools allowed without a prompt
    --- stderr
    Backups are kept in ~/crumbs-data/backups.
    Restart any agent that is running. `crumbs doctor` checks the result.
    error: $TMP/home/.claude.json is not valid JSON: Unterminated object on line 1 column 14
    hint: correct the file, then try again
    --- exit 1
    ");
    assert_eq!(desk.home.read(".claude.json"), "{\"projects\": {\n");
    assert_eq!(desk.home.read(".claude/settings.json"), claude);
    assert_says(
        &desk.home.read(".gemini/settings.json"),
        &["crumbtrail"],
        &["hooks"],
    );
}

#[test]
fn json_tells_the_outcome_for_each_agent() {
    let desk = Desk::with_agents();
    desk.home
        .write(".gemini/settings.json", r#"{"mcpServers": []}"#);
    let output = desk.crumbs("setup --yes --json").exits(1);
    let answer = output.json();
    let [claude, codex, gemini] = [0, 1, 2].map(|index| &answer["agents"][index]);
    assert_eq!(answer["applied"], true);
    assert_eq!(
        (&claude["agent"], &claude["error"]),
        (&json!("claude"), &json!(null))
    );
    let backup = desk
        .home
        .read(claude["changes"][0]["backup"].as_str().unwrap());
    assert_eq!(backup, "{\n  \"model\": \"opus\"\n}\n");
    assert_says(codex["notes"][0].as_str().unwrap(), &["trust"], &[]);
    assert_says(
        gemini["error"].as_str().unwrap(),
        &["should hold an object"],
        &[],
    );
    let error: serde_json::Value = serde_json::from_str(&output.stderr).unwrap();
    assert_eq!(error["code"], "BAD_SETTINGS");
}

#[test]
fn a_clash_stops_every_agent_before_any_change() {
    let desk = Desk::with_agents();
    let theirs = r#"{"mcpServers": {"crumbtrail": {"url": "x"}}}"#;
    desk.home.write(".gemini/settings.json", theirs);
    let before = desk.settings();
    let output = desk.crumbs("setup --yes").exits(1);
    assert_says(
        &output.stderr,
        &["that is not Crumbtrail", "Nothing was changed", "--agent"],
        &[],
    );
    assert_eq!(
        desk.crumbs("setup --yes --json").exits(1).json()["applied"],
        false
    );
    assert_eq!(desk.settings(), before);
    desk.crumbs("setup --yes --agent claude").success();
}

#[test]
fn the_other_four_agents_are_found_set_up_examined_and_removed() {
    let mut desk = Desk::new();
    // There its own folder is under AppData.
    if cfg!(windows) {
        let hermes = desk.home.root.join(".hermes");
        desk.repo = (desk.repo).with_variables([("HERMES_HOME", hermes.to_str().unwrap())]);
    }
    for folder in [".cursor", ".copilot", ".config/opencode", ".hermes"] {
        desk.home.write(format!("{folder}/history"), "");
    }
    assert_snapshot!(desk.crumbs("setup --yes"), @r"
    Cursor: set up
      create ~/.cursor/hooks.json
        add hooks: `$TMP/home/Ana Gómez's/crumbs hook --agent cursor` on 10 events
      create ~/.cursor/mcp.json
        add MCP server crumbtrail: `$TMP/home/Ana Gómez's/crumbs mcp`
      create ~/.cursor/skills/crumbtrail/SKILL.md
        add skill: when to checkpoint, detour and leave a note
    Copilot CLI: set up
      create ~/.copilot/hooks/crumbtrail.json
        add hooks: `$TMP/home/Ana Gómez's/crumbs hook --agent copilot` on 7 events
      create ~/.copilot/mcp-config.json
        add MCP server crumbtrail: `$TMP/home/Ana Gómez's/crumbs mcp`
      create ~/.copilot/skills/crumbtrail/SKILL.md
        add skill: when to checkpoint, detour and leave a note
      note: The hook allows our own tools without a prompt, and no others.
    OpenCode: set up
      create ~/.config/opencode/plugins/crumbtrail.js
        add plugin: calls `$TMP/home/Ana Gómez's/crumbs hook --agent opencode`
      create ~/.config/opencode/opencode.json
        add MCP server crumbtrail: `$TMP/home/Ana Gómez's/crumbs mcp`
      create ~/.config/opencode/skills/crumbtrail/SKILL.md
        add skill: when to checkpoint, detour and leave a note
    Hermes: set up
      create ~/.hermes/plugins/crumbtrail/__init__.py
        add plugin: calls `$TMP/home/Ana Gómez's/crumbs hook --agent hermes`
      create ~/.hermes/plugins/crumbtrail/plugin.yaml
        add manifest: names the plugin
      create ~/.hermes/config.yaml
        add crumbtrail in plugins.enabled: switches the plugin on
        add MCP server crumbtrail: `$TMP/home/Ana Gómez's/crumbs mcp`
      create ~/.hermes/skills/crumbtrail/SKILL.md
        add skill: when to checkpoint, detour and leave a note
    --- stderr
    Hooks keep each session's conversation, with secrets masked, in $TMP/home/crumbs-data until you `crumbs forget` it. They keep no file contents. `crumbs off` stops them in a project.
    Restart any agent that is running. `crumbs doctor` checks the result.
    ");
    let report = desk.crumbs("doctor").success().stdout;
    assert_eq!(
        (
            report.matches("gave a brief").count(),
            report.matches(" listed ").count()
        ),
        (4, 4)
    );
    let removal = desk.crumbs("uninstall --yes").success().stdout;
    assert_eq!(removal.matches(": removed").count(), 4);
    assert_says(
        &desk.crumbs("doctor").exits(1).stdout,
        &["none is set up"],
        &[],
    );
}

#[test]
#[cfg(unix)]
fn project_scope_writes_at_the_top_and_warns_of_a_path_in_the_files() {
    let mut desk = Desk::new();
    let top = desk.repo.clone();
    desk.repo = top.at("src/deep");
    let setup = "setup --scope project --agent claude --yes";
    assert_says(
        &desk.crumbs(setup).success().stdout,
        &["Before you commit them"],
        &[],
    );
    desk.put_crumbs_on_path();
    assert_snapshot!(desk.crumbs(setup), @"
    Claude Code (project): set up
      edit $TMP/shop/.claude/settings.json
        update hooks: `crumbs hook --agent claude` on 10 events
      edit $TMP/shop/.mcp.json
        update MCP server crumbtrail: `crumbs mcp`
      note: Claude Code asks once whether to trust this folder and its MCP server: say yes.
    --- stderr
    Hooks keep each session's conversation, with secrets masked, in $TMP/home/crumbs-data until you `crumbs forget` it. They keep no file contents. `crumbs off` stops them in a project.
    Backups are kept in ~/crumbs-data/backups.
    Restart any agent that is running. `crumbs doctor` checks the result.
    ");
    assert_says(
        &(top.read(".mcp.json") + &top.read(".claude/settings.json")),
        &["crumbs"],
        &["Ana"],
    );
    assert_eq!(desk.settings(), []);
}

#[test]
fn what_cannot_be_set_up_is_refused_with_the_reason() {
    let desk = Desk::new();
    assert_snapshot!(desk.crumbs("setup --yes"), @"
    --- stderr
    error: none of these agents was found: claude, codex, gemini, cursor, copilot, opencode, hermes
    hint: install one, or name one with --agent
    --- exit 1
    ");
    assert_snapshot!(desk.crumbs("setup --yes --agent claude --agent hermes --scope project"), @"
    --- stderr
    error: Hermes reads no settings from a project
    hint: leave out --scope
    --- exit 1
    ");
    assert_snapshot!(desk.crumbs("-C ../home setup --yes --agent claude --scope project"), @"
    --- stderr
    error: the settings in your home folder are your own, not a project's
    hint: run this in a project, or leave out --scope
    --- exit 1
    ");
    desk.crumbs("setup --yes --agent emacs").exits(2);
    assert_eq!(desk.settings(), []);
}
