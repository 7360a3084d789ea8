//! Only our entries change, and removing them gives the user's file back.

use std::fs;

use crumbtrail_hosts::install::Part;
use insta::assert_snapshot;
use serde_json::json;

use crate::home::{CLAUDE, CODEX_CONFIG, CODEX_HOOKS, GEMINI, HOSTS, Home};

const JSON_FILES: [(&str, &str); 4] = [
    ("claude", CLAUDE),
    ("claude", ".claude.json"),
    ("codex", CODEX_HOOKS),
    ("gemini", GEMINI),
];

const LIVED_IN_JSON: &str = r#"// my settings
{
	"id": 12345678901234567890, // too long for a float
	"ratio": 1.50e+3,
	"name": "G\u00f3mez \/ 戈麦斯",
	/* hooks of my own */
	"hooks": {
		"SessionStart": [
			{ "hooks": [{ "type": "command", "command": "other hook --agent claude" }] }
		]
	},
	"mcpServers": {
		"other": { "command": "other" }
	}
}
"#;

const LIVED_IN_TOML: &str = r#"# my settings
tools.web = true
model   = 'gpt'  # for now
tools.plan = false

[mcp_servers.other]
command = "other"

[tui]
theme = """
dark"""
# animations = false
"#;

/// The ways in which editors and people save the same text.
fn spellings(text: &str) -> [String; 5] {
    [
        text.to_owned(),
        text.replace('\n', "\r\n"),
        text.replacen('\n', "\r\n", 3),
        format!("\u{feff}{text}"),
        text.trim_end().to_owned(),
    ]
}

fn assert_only_grew(before: &str, after: &str) {
    let mut rest = after.chars();
    let kept = before.chars().all(|old| rest.any(|new| new == old));
    assert!(kept, "something of\n{before}\nis missing from\n{after}");
}

fn assert_round_trip(host: &str, file: &str, text: &str) -> String {
    let home = Home::with(file, text);
    let before = home.tree();
    home.install(host);
    let installed = home.read(file);
    assert!(installed.contains("/opt/bin/crumbs"), "{installed}");
    let found = home.site(host).inspect().unwrap();
    assert!(
        found.missing_events.is_empty() && found.server.is_some(),
        "{found:?}"
    );
    assert!(
        home.plan(host).unwrap().changes.is_empty(),
        "a second install changes {installed}"
    );
    home.uninstall(host);
    assert_eq!(home.read(file), text);
    assert_eq!(home.tree(), before);
    installed
}

#[test]
fn lived_in_json_only_grows_and_comes_back_byte_for_byte() {
    for (host, file) in JSON_FILES {
        for text in spellings(LIVED_IN_JSON) {
            assert_only_grew(&text, &assert_round_trip(host, file, &text));
        }
    }
}

#[test]
fn lived_in_toml_is_only_appended_to_and_comes_back_byte_for_byte() {
    for text in spellings(LIVED_IN_TOML) {
        let installed = assert_round_trip("codex", CODEX_CONFIG, &text);
        assert!(installed.starts_with(&text), "{installed}");
    }
}

#[test]
fn new_lines_end_like_the_old_ones() {
    for (host, file, text) in [
        ("gemini", GEMINI, LIVED_IN_JSON),
        ("codex", CODEX_CONFIG, LIVED_IN_TOML),
    ] {
        let installed = assert_round_trip(host, file, &text.replace('\n', "\r\n"));
        assert!(
            !installed.replace("\r\n", "").contains('\n'),
            "{installed:?}"
        );
    }
}

#[test]
fn empty_and_compact_files_work() {
    for (host, file) in JSON_FILES {
        for text in [
            "",
            "\n",
            "\u{feff}",
            "{}",
            "// soon",
            r#"{"hooks":{},"mcpServers":{}}"#,
        ] {
            assert_round_trip(host, file, text);
        }
    }
    for text in ["", "\n", "\u{feff}", "# soon"] {
        assert_round_trip("codex", CODEX_CONFIG, text);
    }
}

#[test]
fn every_way_to_write_a_toml_table_works() {
    for text in [
        "mcp_servers = { other = { command = \"other\" } }\n# end\n",
        "mcp_servers.other.command = \"other\"\nmodel = \"gpt\"\n",
        "[mcp_servers]\nother = { command = \"other\" }\n",
    ] {
        let installed = assert_round_trip("codex", CODEX_CONFIG, text);
        let config: toml_edit::DocumentMut = installed.parse().unwrap();
        assert_eq!(
            config["mcp_servers"]["other"]["command"].as_str(),
            Some("other")
        );
    }
}

#[test]
fn files_and_folders_that_we_made_go_away() {
    let home = Home::new();
    HOSTS.iter().for_each(|host| home.install(host));
    assert_eq!(home.tree().len(), 8);
    HOSTS.iter().for_each(|host| home.uninstall(host));
    assert_eq!(home.tree(), [].into());
}

#[test]
fn a_file_that_we_made_goes_away_after_its_host_reformatted_it() {
    let home = Home::new();
    home.install("gemini");
    home.write(GEMINI, home.json(GEMINI).to_string());
    home.write(".gemini/history", "kept");
    home.uninstall("gemini");
    assert!(!home.path(GEMINI).exists());
    assert_eq!(home.read(".gemini/history"), "kept");
}

#[test]
fn what_the_user_changed_since_survives_a_move_and_a_removal() {
    for (host, file, text, old, new) in [
        ("gemini", GEMINI, LIVED_IN_JSON, "1.50e+3", "2"),
        ("claude", CLAUDE, LIVED_IN_JSON, "1.50e+3", "2"),
        ("codex", CODEX_HOOKS, LIVED_IN_JSON, "1.50e+3", "2"),
        ("codex", CODEX_CONFIG, LIVED_IN_TOML, "'gpt'", "'newer'"),
    ] {
        for text in [text.to_owned(), text.replace('\n', "\r\n")] {
            let mut home = Home::with(file, &text);
            home.install(host);
            home.replace(file, old, new);
            home.machine.binary = "/usr/bin/crumbs".to_owned();
            home.install(host);
            home.uninstall(host);
            assert_eq!(home.read(file), text.replace(old, new));
        }
    }
}

#[test]
fn a_new_binary_path_replaces_the_old_one_and_nothing_else() {
    for (host, file) in JSON_FILES.into_iter().chain([("codex", CODEX_CONFIG)]) {
        let mut home = Home::new();
        home.install(host);
        let before = home.read(file);
        home.machine.binary = "/usr/bin/crumbs".to_owned();
        home.install(host);
        assert_eq!(home.read(file), before.replace("/opt/bin", "/usr/bin"));
        home.uninstall(host);
        assert_eq!(home.tree(), [].into());
    }
}

#[test]
fn the_users_tuning_of_our_entries_is_kept() {
    let home = Home::new();
    home.install("gemini");
    home.rewrite(GEMINI, |settings| {
        settings["hooks"]["AfterTool"][0]["hooks"][0]["timeout"] = json!(99);
        settings["mcpServers"]["crumbtrail"]["trust"] = json!(false);
        settings["mcpServers"]["crumbtrail"]["args"] = json!(["mcp", "--compat", "x"]);
    });
    assert!(home.plan("gemini").unwrap().changes.is_empty());
}

#[test]
fn a_foreign_hook_in_our_group_survives() {
    let foreign = json!({"type": "command", "command": "lint && crumbs hook --agent claude"});
    let home = Home::new();
    home.install("claude");
    home.rewrite(CLAUDE, |settings| {
        settings["hooks"]["Stop"][0]["hooks"]
            .as_array_mut()
            .unwrap()
            .push(foreign.clone());
    });
    assert!(home.plan("claude").unwrap().changes.is_empty());
    home.uninstall("claude");
    assert_eq!(
        home.json(CLAUDE),
        json!({"hooks": {"Stop": [{"hooks": [foreign]}]}})
    );
}

#[test]
fn a_hand_written_hook_of_ours_is_adopted() {
    let hook = json!({"type": "command", "command": "~/bin/crumbs hook --agent gemini"});
    let home = Home::with(
        GEMINI,
        &json!({"hooks": {"AfterTool": [{"hooks": [hook]}]}}).to_string(),
    );
    home.install("gemini");
    assert_snapshot!(home.json(GEMINI)["hooks"]["AfterTool"], @r#"[{"hooks":[{"type":"command","command":"test -x /opt/bin/crumbs || exit 0; exec /opt/bin/crumbs hook --agent gemini"}]}]"#);
}

#[test]
fn removing_one_part_and_then_the_other_restores_the_bytes() {
    let text = r#"{"permissions":{"allow":["Read"]}}"#;
    let home = Home::with(CLAUDE, text);
    home.install("claude");
    home.remove("claude", &[Part::Hooks]);
    assert_eq!(
        home.json(CLAUDE),
        json!({"permissions": {"allow": ["Read", "mcp__crumbtrail"]}})
    );
    assert!(home.site("claude").inspect().unwrap().server.is_some());
    home.remove("claude", &[Part::Mcp]);
    assert_eq!(home.read(CLAUDE), text);
}

#[test]
fn removal_works_without_the_data_folder() {
    let home = Home::with(GEMINI, LIVED_IN_JSON);
    home.install("gemini");
    fs::remove_dir_all(&home.machine.data).unwrap();
    home.uninstall("gemini");
    assert_eq!(home.read(GEMINI), LIVED_IN_JSON);
}

#[test]
fn a_backup_is_kept_and_planning_writes_nothing() {
    let home = Home::with(GEMINI, LIVED_IN_JSON);
    let plan = home.plan("gemini").unwrap();
    assert_eq!(home.read(GEMINI), LIVED_IN_JSON);
    assert!(!home.machine.data.exists());
    plan.apply().unwrap();
    let backup = plan.changes[0].backup.as_ref().unwrap();
    assert!(backup.starts_with(&home.machine.data));
    assert_eq!(fs::read_to_string(backup).unwrap(), LIVED_IN_JSON);
}

#[cfg(unix)]
#[test]
fn a_link_into_dotfiles_stays_a_link_and_the_mode_is_kept() {
    use std::os::unix::fs::{PermissionsExt as _, symlink};

    let home = Home::with("dotfiles/gemini.json", LIVED_IN_JSON);
    let (link, real) = (home.path(GEMINI), home.path("dotfiles/gemini.json"));
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(home.path(".gemini")).unwrap();
    symlink("../dotfiles/gemini.json", &link).unwrap();
    let mode = || real.metadata().unwrap().permissions().mode() & 0o777;

    assert_eq!(
        home.plan("gemini").unwrap().changes[0].link_target.as_ref(),
        Some(&real)
    );
    home.install("gemini");
    assert!(home.read("dotfiles/gemini.json").contains("crumbtrail"));
    assert_eq!((link.is_symlink(), mode()), (true, 0o640));
    home.uninstall("gemini");
    assert_eq!(home.read(GEMINI), LIVED_IN_JSON);
    assert_eq!((link.is_symlink(), mode()), (true, 0o640));
}

#[cfg(unix)]
#[test]
fn a_link_to_a_file_that_does_not_exist_yet_stays_a_link() {
    let home = Home::with(".gemini/other", "");
    std::os::unix::fs::symlink("../dotfiles/gemini.json", home.path(GEMINI)).unwrap();
    let before = home.tree();
    home.install("gemini");
    assert!(home.read("dotfiles/gemini.json").contains("crumbtrail"));
    home.uninstall("gemini");
    assert_eq!(home.tree(), before);
}
