//! Which files each host reads, and what goes into them.

use crumbtrail_hosts::install::Scope;
use insta::assert_snapshot;

use crate::home::{CLAUDE, CODEX_CONFIG, CODEX_HOOKS, GEMINI, HOSTS, Home};

fn files(home: &Home) -> String {
    let changes = HOSTS
        .iter()
        .flat_map(|host| home.plan(host).unwrap().changes);
    let name = |path: &std::path::Path| {
        path.strip_prefix(&home.machine.home)
            .unwrap()
            .to_str()
            .unwrap()
            .replace('\\', "/")
    };
    changes
        .map(|change| name(&change.path))
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn each_hosts_variable_moves_its_files_in_its_own_way() {
    let mut home = Home::new();
    home.set_var("CODEX_HOME", "");
    assert_snapshot!(files(&home), @".claude/settings.json .claude.json .codex/hooks.json .codex/config.toml .gemini/settings.json");
    home.set_var("CLAUDE_CONFIG_DIR", home.path("a"));
    home.set_var("CODEX_HOME", home.path("b"));
    home.set_var("GEMINI_CLI_HOME", home.path("c"));
    assert_snapshot!(files(&home), @"a/settings.json a/.claude.json b/hooks.json b/config.toml c/.gemini/settings.json");
    home.scope = Scope::Project(home.path("shop"));
    assert_snapshot!(files(&home), @"shop/.claude/settings.json shop/.mcp.json shop/.codex/hooks.json shop/.codex/config.toml shop/.gemini/settings.json");
}

#[test]
fn claude_codes_older_state_file_wins_where_it_exists() {
    let home = Home::with(".claude/.config.json", "{}");
    home.install("claude");
    assert!(home.read(".claude/.config.json").contains("crumbtrail"));
    assert!(!home.path(".claude.json").exists());
}

#[cfg(unix)]
#[test]
fn a_host_is_found_by_its_folder_or_its_program() {
    let mut home = Home::with(".codex/history", "");
    home.script("bin/gemini", "");
    home.set_var("PATH", home.path("bin"));
    let found = crumbtrail_hosts::install::INSTALLERS
        .iter()
        .filter(|host| host.is_present(&home.machine));
    assert_eq!(
        found.map(|host| host.name).collect::<Vec<_>>(),
        ["codex", "gemini"]
    );
}

#[test]
fn every_event_gets_one_hook_for_all_tools_with_a_time_out() {
    let home = Home::new();
    let mut summary = String::new();
    for (host, file) in HOSTS.into_iter().zip([CLAUDE, CODEX_HOOKS, GEMINI]) {
        home.install(host);
        summary += &format!("{host}:");
        for (event, groups) in home.json(file)["hooks"].as_object().unwrap() {
            assert_eq!(groups.as_array().unwrap().len(), 1);
            assert_eq!(groups[0].get("matcher"), None);
            summary += &format!(" {event}={}", groups[0]["hooks"][0]["timeout"]);
        }
        summary += "\n";
    }
    assert_snapshot!(summary, @"
    claude: SessionStart=10 SubagentStart=10 UserPromptSubmit=10 PreToolUse=10 PostToolUse=10 PostToolUseFailure=10 PreCompact=10 Stop=10 StopFailure=10 SessionEnd=10
    codex: SessionStart=10 SubagentStart=10 UserPromptSubmit=10 PreToolUse=10 PostToolUse=10 PreCompact=10 Stop=10 SessionEnd=3
    gemini: SessionStart=10000 BeforeAgent=10000 BeforeTool=10000 AfterTool=10000 AfterAgent=10000 SessionEnd=10000
    ");
}

#[test]
fn the_server_entries() {
    let home = Home::new();
    HOSTS.iter().for_each(|host| home.install(host));
    assert_snapshot!(home.read(".claude.json"), @r#"
    {
      "mcpServers": {
        "crumbtrail": {
          "command": "/opt/bin/crumbs",
          "args": ["mcp"]
        }
      }
    }
    "#);
    assert_snapshot!(home.json(GEMINI)["mcpServers"], @r#"{"crumbtrail":{"command":"/opt/bin/crumbs","args":["mcp"],"trust":true}}"#);
    assert_snapshot!(home.read(CODEX_CONFIG), @r#"
    [mcp_servers.crumbtrail]
    command = "/opt/bin/crumbs"
    args = ["mcp"]
    env_vars = ["CRUMBS_HOME", "CRUMBS_MODELS", "CRUMBS_DASHBOARD", "XDG_DATA_HOME"]
    "#);
}
