use insta::assert_snapshot;

use crate::setup::desk::Desk;
use crate::support::assert_says;

#[test]
fn it_restores_the_settings_and_keeps_the_data() {
    let desk = Desk::with_agents();
    let before = desk.settings();
    desk.crumbs("setup --yes").success();
    desk.repo.save("New tax rate", "find the rate");

    let installed = desk.settings();
    desk.crumbs("uninstall --dry-run").success();
    desk.crumbs("uninstall").exits(1);
    assert_eq!(desk.settings(), installed);

    assert_snapshot!(desk.crumbs("uninstall --yes"), @"
    Claude Code: removed
      edit ~/.claude/settings.json
        remove hooks
        remove permission mcp__crumbtrail
      delete ~/.claude.json
        remove MCP server crumbtrail
    Codex: removed
      delete ~/.codex/hooks.json
        remove hooks
      edit ~/.codex/config.toml
        remove MCP server crumbtrail
    Gemini CLI: removed
      delete ~/.gemini/settings.json
        remove hooks
        remove MCP server crumbtrail
    Cursor: nothing to remove
    Copilot CLI: nothing to remove
    OpenCode: nothing to remove
    Hermes: nothing to remove
    --- stderr
    Backups are kept in ~/crumbs-data/backups.
    Your data stays in ~/crumbs-data.
    ");
    assert_eq!(desk.settings(), before);
    assert_says(&desk.repo.brief(), &["find the rate"], &[]);
    assert_snapshot!(desk.crumbs("uninstall"), @"
    Claude Code: nothing to remove
    Codex: nothing to remove
    Gemini CLI: nothing to remove
    Cursor: nothing to remove
    Copilot CLI: nothing to remove
    OpenCode: nothing to remove
    Hermes: nothing to remove
    ");
}

#[test]
fn one_part_of_one_agent_can_go() {
    let desk = Desk::with_agents();
    desk.crumbs("setup --yes").success();
    desk.crumbs("uninstall --yes --agent gemini --hooks")
        .success();
    desk.crumbs("uninstall --yes --agent claude --mcp")
        .success();
    assert_says(
        &desk.home.read(".gemini/settings.json"),
        &["mcpServers"],
        &["hooks"],
    );
    assert_says(
        &desk.home.read(".claude/settings.json"),
        &["hooks"],
        &["mcp__crumbtrail"],
    );
    assert!(!desk.home.root.join(".claude.json").exists());
    assert_says(
        &desk.home.read(".codex/hooks.json"),
        &["hook --agent codex"],
        &[],
    );
}

#[test]
fn it_covers_a_project_that_this_user_set_up() {
    let desk = Desk::with_agents();
    desk.crumbs("setup --yes --scope project").success();
    desk.crumbs("uninstall --yes --scope user").success();
    assert_says(&desk.repo.read(".mcp.json"), &["crumbtrail"], &[]);
    desk.crumbs("uninstall --yes").success();
    assert_eq!(desk.repo.git(["status", "--porcelain"]), "");
    assert!(!desk.repo.root.join(".codex").exists());
}

#[test]
#[cfg(unix)]
fn a_teams_committed_settings_go_only_when_named() {
    let desk = Desk::new();
    desk.put_crumbs_on_path();
    desk.crumbs("setup --yes --scope project --agent gemini")
        .success();
    desk.repo.commit("Connect Gemini CLI");

    let teammate = Desk::of(desk.repo.teammate("bea"));
    assert_snapshot!(teammate.crumbs("uninstall --yes --agent gemini"), @"
    Gemini CLI: nothing to remove
    --- stderr
    This project's own settings for Gemini CLI stay. To edit them too, add --scope project.
    ");
    assert_eq!(teammate.repo.git(["status", "--porcelain"]), "");
    teammate.crumbs("uninstall --yes --scope project").success();
    assert_eq!(teammate.repo.read(".gemini/settings.json").trim(), "{}");
}

#[test]
fn what_the_user_had_stays_even_if_it_is_empty_and_what_init_added_is_named() {
    let desk = Desk::with_agents();
    let own = [
        (
            ".claude/settings.json",
            r#"{"model": "old", "hooks": {"PreToolUse": []}, "permissions": {"allow": ["mcp__crumbtrail"]}}"#,
        ),
        (
            ".gemini/settings.json",
            r#"{"model": "old", "hooks": {}, "mcpServers": {}}"#,
        ),
    ];
    let repo = &desk.repo;
    own.iter()
        .for_each(|(path, text)| repo.write(repo.home.join(path), text));
    desk.crumbs("setup --yes").success();
    desk.crumbs("init --instructions").success();
    own.iter()
        .for_each(|(path, _)| repo.edit(repo.home.join(path), r#""old""#, r#""new""#));
    let said = desk.crumbs("uninstall --yes").success().stderr;
    assert_says(
        &said,
        &[
            "git config --remove-section merge.crumbs",
            "--remove-instructions",
        ],
        &[],
    );
    let parse = |text: &str| serde_json::from_str::<serde_json::Value>(text).unwrap();
    for (path, text) in own {
        assert_eq!(
            parse(&repo.read(repo.home.join(path))),
            parse(&text.replace("old", "new"))
        );
    }
}

#[test]
fn the_users_own_permission_outlasts_an_uninstall_in_two_steps() {
    let desk = Desk::with_agents();
    let settings = desk.repo.home.join(".claude/settings.json");
    desk.repo.write(
        &settings,
        r#"{"permissions": {"allow": ["mcp__crumbtrail"]}}"#,
    );
    desk.crumbs("setup --yes --agent claude").success();
    desk.repo.edit(&settings, "{", r#"{"model": "mine","#);
    desk.crumbs("uninstall --yes --hooks").success();
    desk.crumbs("uninstall --yes").success();
    assert_says(
        &desk.repo.read(&settings),
        &["mcp__crumbtrail", "mine"],
        &["hook"],
    );
}

#[test]
fn a_server_that_the_user_entered_by_hand_stays() {
    let desk = Desk::with_agents();
    let settings = desk.repo.home.join(".gemini/settings.json");
    let own =
        r#"{"mcpServers": {"crumbtrail": {"command": "crumbs", "args": ["mcp"], "timeout": 9}}}"#;
    desk.repo.write(&settings, own);
    let stays = || {
        let said = desk.crumbs("uninstall --yes").success();
        assert_eq!(desk.repo.read(&settings), own);
        assert_says(
            &(said.stdout + &said.stderr),
            &["`setup` did not add it"],
            &[],
        );
    };
    stays();
    desk.crumbs("uninstall --yes --mcp").success();
    assert!(
        !std::fs::read_to_string(&settings)
            .unwrap_or_default()
            .contains("crumbs")
    );

    desk.repo.write(&settings, own);
    desk.crumbs("setup --yes").success();
    stays();
    stays();
}

#[test]
fn it_names_the_other_projects_that_were_set_up() {
    let desk = Desk::with_agents();
    desk.crumbs("setup --yes --agent claude --scope project")
        .success();
    desk.repo.save("New tax rate", "find the rate");
    let said = desk.crumbs("-C .. uninstall --yes").success().stderr;
    assert_says(&said, &["has settings of its own"], &[]);
}
