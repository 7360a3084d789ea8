//! The hook command runs from any folder, and never fails for want of the binary.

use crumbtrail_hosts::install::Platform;
use insta::assert_snapshot;
use serde_json::json;

use crate::home::{CLAUDE, CODEX_HOOKS, GEMINI, HOSTS, Home};

/// Each host's handler of a session's start, less the fields that do not name the program.
fn handlers(home: &Home, folder: &str) -> String {
    let mut lines = Vec::new();
    for file in [CLAUDE, CODEX_HOOKS, GEMINI] {
        let settings = home.json(&format!("{folder}{file}"));
        for key in ["command", "commandWindows", "args", "shell"] {
            if let Some(value) = settings["hooks"]["SessionStart"][0]["hooks"][0].get(key) {
                let text = value
                    .as_str()
                    .map_or_else(|| value.to_string(), str::to_owned);
                lines.push(format!("{file} {key}: {text}"));
            }
        }
    }
    lines.join("\n")
}

#[test]
fn on_windows_the_path_is_quoted_for_each_hosts_shell() {
    let mut home = Home::new();
    home.machine.platform = Platform::Windows;
    home.machine.binary = r"C:\Users\Ana Gómez\.cargo\bin\crumbs.exe".to_owned();
    HOSTS.iter().for_each(|host| home.install(host));
    assert_snapshot!(handlers(&home, ""), @r#"
    .claude/settings.json command: & 'C:\Users\Ana Gómez\.cargo\bin\crumbs.exe' hook --agent claude
    .claude/settings.json shell: powershell
    .codex/hooks.json command: if (Test-Path -LiteralPath 'C:\Users\Ana Gómez\.cargo\bin\crumbs.exe') { & 'C:\Users\Ana Gómez\.cargo\bin\crumbs.exe' hook --agent codex }; exit 0
    .gemini/settings.json command: if (Test-Path -LiteralPath 'C:\Users\Ana Gómez\.cargo\bin\crumbs.exe') { & 'C:\Users\Ana Gómez\.cargo\bin\crumbs.exe' hook --agent gemini }; exit 0
    "#);

    home.machine.binary = r"C:\Users\O'Neil’s $x\crumbs.exe".to_owned();
    HOSTS.iter().for_each(|host| home.install(host));
    assert_snapshot!(handlers(&home, ""), @r#"
    .claude/settings.json command: & 'C:\Users\O''Neil’’s $x\crumbs.exe' hook --agent claude
    .claude/settings.json shell: powershell
    .codex/hooks.json command: if (Test-Path -LiteralPath 'C:\Users\O''Neil’’s $x\crumbs.exe') { & 'C:\Users\O''Neil’’s $x\crumbs.exe' hook --agent codex }; exit 0
    .gemini/settings.json command: if (Test-Path -LiteralPath 'C:\Users\O''Neil’’s $x\crumbs.exe') { & 'C:\Users\O''Neil’’s $x\crumbs.exe' hook --agent gemini }; exit 0
    "#);
    for host in HOSTS {
        let hooks = home.site(host).inspect().unwrap().hooks;
        assert_eq!(hooks[0].program.as_str(), home.machine.binary);
        home.uninstall(host);
    }
    assert_eq!(home.tree(), [].into());
}

/// Cursor runs this command too, and without its `args` the binary would print what is not JSON.
#[test]
fn on_windows_claudes_hook_is_one_line_that_other_agents_can_run() {
    let mut home = Home::new();
    home.machine.platform = Platform::Windows;
    home.machine.binary = r"C:\Users\ana\crumbs.exe".to_owned();
    let released = json!({"type": "command", "command": home.machine.binary, "args": ["hook", "--agent", "claude"]});
    let settings = json!({"hooks": {"SessionStart": [{"hooks": [released]}]}});
    home.write(CLAUDE, settings.to_string());
    home.install("claude");
    let line = json!({"type": "command", "command": "C:/Users/ana/crumbs.exe hook --agent claude"});
    assert_eq!(
        home.json(CLAUDE)["hooks"]["SessionStart"],
        json!([{"hooks": [line]}])
    );
    assert!(
        home.site("claude")
            .inspect()
            .unwrap()
            .missing_events
            .is_empty()
    );
}

#[cfg(unix)]
mod unix {
    use std::fs;
    use std::process::Command;

    use crumbtrail_hosts::install::Scope;

    use super::*;

    /// What the host's hook prints. It must succeed and complain of nothing.
    fn run_hook(home: &Home, host: &str) -> String {
        let hook = home
            .site(host)
            .inspect()
            .unwrap()
            .hooks
            .remove(0)
            .invocation;
        let path = format!("{}:/usr/bin:/bin", home.path("bin").display());
        let output = Command::new(hook.program)
            .args(hook.args)
            .env("PATH", path)
            .output()
            .unwrap();
        assert!(
            output.status.success() && output.stderr.is_empty(),
            "{output:?}"
        );
        String::from_utf8(output.stdout).unwrap()
    }

    fn in_a_project_with_crumbs_on_path() -> Home {
        let mut home = Home::new();
        home.machine.binary = home
            .script("bin/crumbs", r#"echo "$@""#)
            .display()
            .to_string();
        home.set_var("PATH", home.path("bin"));
        home.scope = Scope::Project(home.path("shop"));
        home
    }

    #[test]
    fn the_hook_runs_from_an_awkward_folder_and_is_silent_once_the_binary_is_gone() {
        for folder in ["plain", "Ana Gómez's tools", r#"$HOME `id` "a" \n *;"#] {
            let mut home = Home::new();
            let binary = home.script(&format!("{folder}/crumbs"), r#"echo "$@""#);
            home.machine.binary = binary.display().to_string();
            for host in HOSTS {
                home.install(host);
                assert_eq!(run_hook(&home, host), format!("hook --agent {host}\n"));
                assert!(home.plan(host).unwrap().changes.is_empty());
            }
            fs::remove_file(binary).unwrap();
            assert_eq!(HOSTS.map(|host| run_hook(&home, host)), ["", "", ""]);
        }
    }

    #[test]
    fn the_hook_takes_over_the_shells_process() {
        let mut home = Home::new();
        home.machine.binary = home.script("crumbs", "echo $PPID").display().to_string();
        for host in HOSTS {
            home.install(host);
            assert_eq!(run_hook(&home, host).trim(), std::process::id().to_string());
        }
    }

    #[test]
    fn project_files_name_no_path_and_are_silent_for_a_teammate_without_the_binary() {
        let home = in_a_project_with_crumbs_on_path();
        for host in HOSTS {
            home.install(host);
            assert_eq!(run_hook(&home, host), format!("hook --agent {host}\n"));
        }
        assert_snapshot!(handlers(&home, "shop/"), @"
        .claude/settings.json command: command -v crumbs >/dev/null || exit 0; exec crumbs hook --agent claude
        .codex/hooks.json command: command -v crumbs >/dev/null || exit 0; exec crumbs hook --agent codex
        .codex/hooks.json commandWindows: if (Get-Command 'crumbs' -ErrorAction Ignore) { & 'crumbs' hook --agent codex }; exit 0
        .gemini/settings.json command: command -v crumbs >/dev/null || exit 0; exec crumbs hook --agent gemini
        ");
        assert_eq!(
            home.json("shop/.mcp.json")["mcpServers"]["crumbtrail"]["command"],
            "crumbs"
        );
        fs::remove_file(&home.machine.binary).unwrap();
        assert_eq!(HOSTS.map(|host| run_hook(&home, host)), ["", "", ""]);
    }

    #[test]
    fn project_files_from_windows_block_no_tool_in_a_teammates_bash() {
        let mut home = in_a_project_with_crumbs_on_path();
        home.machine.platform = Platform::Windows;
        HOSTS.iter().for_each(|host| home.install(host));
        home.machine.platform = Platform::Unix;
        for host in HOSTS {
            assert_eq!(run_hook(&home, host), format!("hook --agent {host}\n"));
        }
    }

    #[test]
    fn project_files_name_the_path_when_the_name_would_find_another_program() {
        let mut home = in_a_project_with_crumbs_on_path();
        home.machine.binary = home.script("new/crumbs", "echo new").display().to_string();
        home.install("claude");
        assert!(home.plan("claude").unwrap().notes[0].contains("Before you commit them"));
        assert_eq!(run_hook(&home, "claude"), "new\n");
    }

    #[test]
    fn a_link_on_path_is_preferred_to_the_versioned_file_behind_it() {
        let mut home = Home::with("bin/other", "");
        let binary = home.script("cellar/1.0/crumbs", "");
        std::os::unix::fs::symlink(&binary, home.path("bin/crumbs")).unwrap();
        home.machine.binary = binary.display().to_string();
        home.set_var("PATH", home.path("bin"));
        home.install("gemini");
        let (program, _) = home.site("gemini").inspect().unwrap().server.unwrap();
        assert_eq!(program.as_str(), home.path("bin/crumbs").to_str().unwrap());
    }
}
