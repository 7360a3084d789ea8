//! Cursor, Copilot CLI, OpenCode and Hermes: flat hooks, files of our own, JSONC and YAML.

use crumbtrail_hosts::install::{Part, Platform, Problem};
use insta::assert_snapshot;
use serde_json::json;

use crate::home::Home;

const OTHERS: [&str; 4] = ["cursor", "copilot", "opencode", "hermes"];
const CURSOR: &str = ".cursor/hooks.json";
const HERMES: &str = ".hermes/config.yaml";
const BRIDGE: &str = ".config/opencode/plugins/crumbtrail.js";

const LIVED_IN_YAML: &str = "\
# my settings
model:
  default: 'gpt'   # for now
plugins:
    enabled:
    - disk-cleanup  # tidy
    # - later
mcp_servers:
    other:
        command: other

# display:
#   skin: dark
";

fn lived_in() -> Home {
    let home = Home::with(HERMES, LIVED_IN_YAML);
    let hooks =
        "{\r\n  \"version\": 1,\r\n  \"hooks\": {\"stop\": [{\"command\": \"./mine.sh\"}]}\r\n}";
    home.write(CURSOR, hooks);
    home.write(".copilot/mcp-config.json", "\u{feff}{\"mcpServers\": {}}\n");
    let opencode = "{\n  // mine\n  \"theme\": \"dark\",\n}\n";
    home.write(".config/opencode/opencode.jsonc", opencode);
    home
}

#[test]
fn installing_twice_and_uninstalling_gives_every_byte_back() {
    for platform in [Platform::Unix, Platform::Windows] {
        for mut home in [Home::new(), lived_in()] {
            home.machine.platform = platform;
            let before = home.tree();
            for host in OTHERS {
                home.install(host);
                assert!(home.plan(host).unwrap().changes.is_empty(), "{host}");
                let found = home.site(host).inspect().unwrap();
                assert!(!found.hooks.is_empty() && found.server.is_some(), "{host}");
                assert_eq!((found.missing_events, found.obstacles), (vec![], vec![]));
                home.uninstall(host);
            }
            assert_eq!(home.tree(), before);
        }
    }
}

#[test]
fn a_moved_binary_is_followed_and_removed_without_the_receipts() {
    for (platform, moved) in [
        (Platform::Unix, "/home/Ana Gómez's \"$HOME\"/crumbs"),
        (Platform::Windows, r"C:\Users\Ana Gómez's\crumbs.exe"),
    ] {
        let mut home = Home::new();
        home.machine.platform = platform;
        OTHERS.iter().for_each(|host| home.install(host));
        home.machine.binary = moved.to_owned();
        for host in OTHERS {
            home.install(host);
            let found = home.site(host).inspect().unwrap();
            let hooks = found.hooks.iter().map(|hook| &hook.program);
            for program in hooks.chain([&found.server.as_ref().unwrap().0]) {
                assert_eq!(program.as_str(), moved, "{host}");
            }
        }
        std::fs::remove_dir_all(&home.machine.data).unwrap();
        OTHERS.iter().for_each(|host| home.uninstall(host));
        let mut left = home.tree().into_values().flatten();
        assert!(left.all(|bytes| bytes.trim_ascii() == b"{}"));
    }
}

#[test]
fn cursor_keeps_the_users_hook_beside_ours() {
    let home = lived_in();
    home.install("cursor");
    let ours =
        json!({"type": "command", "command": "/opt/bin/crumbs hook --agent cursor", "timeout": 10});
    let mine = json!({"command": "./mine.sh"});
    assert_eq!(home.json(CURSOR)["hooks"]["stop"], json!([mine, ours]));
    home.rewrite(CURSOR, |_| {});
    home.uninstall("cursor");
    assert_eq!(
        home.json(CURSOR),
        json!({"version": 1, "hooks": {"stop": [mine]}})
    );
}

#[test]
fn yaml_changes_only_in_our_lines() {
    let mut home = lived_in();
    home.set_var("CRUMBS_HOME", "/data: #1");
    home.install("hermes");
    assert_snapshot!(home.read(HERMES), @r#"
    # my settings
    model:
      default: 'gpt'   # for now
    plugins:
        enabled:
        - disk-cleanup  # tidy
        - "crumbtrail"
        # - later
    mcp_servers:
        other:
            command: other
        crumbtrail:
          command: "/opt/bin/crumbs"
          args: ["mcp"]
          env:
            CRUMBS_HOME: "/data: #1"

    # display:
    #   skin: dark
    "#);
    home.replace(HERMES, "for now", "for good");
    home.uninstall("hermes");
    assert_eq!(
        home.read(HERMES),
        LIVED_IN_YAML.replace("for now", "for good")
    );
}

#[test]
fn yaml_is_edited_in_each_of_its_spellings() {
    for text in [
        "",
        "# nothing yet",
        "---\nmodel: gpt\n...\n",
        "\u{feff}model: gpt\r\nplugins:\r\n  enabled:\r\n    - other\r\n",
        "plugins: # mine\nmcp_servers: {} # mine\n",
        "plugins:\n  enabled: [] # mine\n  disabled: []\nmcp_servers: null\n",
        "plugins: {enabled: [other, 'a #b']} # mine\n'mcp_servers': {other: {url: x}}",
        "prompt: |\n  plugins:\n    enabled: no\ntoolsets:\n- web\nid: 12345678901234567890\n",
    ] {
        let home = Home::with(HERMES, text);
        home.install("hermes");
        let found = home.site("hermes").inspect().unwrap();
        assert!(
            found.server.is_some() && found.obstacles.is_empty(),
            "{text}"
        );
        for kept in [
            "# mine",
            "other",
            "a #b",
            "enabled: no",
            "12345678901234567890",
        ] {
            let count = |text: &str| text.matches(kept).count();
            assert_eq!(count(&home.read(HERMES)), count(text), "{kept} in {text}");
        }
        let edited = home.read(HERMES);
        let bare_line_ends = edited.replace("\r\n", "").contains('\n');
        assert_eq!(bare_line_ends, !text.contains("\r\n"), "{edited}");
        home.uninstall("hermes");
        assert_eq!(home.read(HERMES), text);
    }
}

#[test]
fn our_entries_are_found_after_hermes_has_rewritten_its_file() {
    let home = Home::new();
    home.install("hermes");
    let rewritten = "mcp_servers:\n  crumbtrail:\n    args:\n    - mcp\n    command: /old/crumbs\n\
                     plugins:\n  enabled:\n  - crumbtrail\n  - other\n  disabled:\n  - crumbtrail\n";
    home.write(HERMES, rewritten);
    home.install("hermes");
    assert_eq!(
        home.read(HERMES),
        rewritten.replace("/old/crumbs", "\"/opt/bin/crumbs\"")
    );
    let obstacles = home.site("hermes").inspect().unwrap().obstacles;
    assert!(obstacles[0].contains("hermes plugins enable"));
    home.uninstall("hermes");
    assert_eq!(
        home.read(HERMES),
        "plugins:\n  enabled:\n  - other\n  disabled:\n  - crumbtrail\n"
    );
}

#[test]
fn what_cannot_be_edited_safely_is_named_and_left_alone() {
    let mut report = String::new();
    for (host, file, text) in [
        ("hermes", HERMES, "api_key: sk-secret\n  oops: [\n"),
        ("hermes", HERMES, "plugins:\n  enabled: all\n"),
        ("hermes", HERMES, "mcp_servers: [a]\n"),
        (
            "hermes",
            HERMES,
            "plugins:\n  enabled: &mine\n  - a\nalso: *mine\n",
        ),
        (
            "hermes",
            HERMES,
            "mcp_servers:\n  crumbtrail:\n    url: x\n",
        ),
        (
            "hermes",
            ".hermes/plugins/crumbtrail/__init__.py",
            "print('mine')\n",
        ),
        ("opencode", BRIDGE, "export const Mine = () => ({});\n"),
        (
            "opencode",
            BRIDGE,
            "// Written by `crumbs setup` (format 2)\n",
        ),
        (
            "opencode",
            ".config/opencode/opencode.json",
            r#"{"mcp": {"crumbtrail": {"command": ["npx", "x"]}}}"#,
        ),
        ("copilot", ".copilot/skills/crumbtrail/SKILL.md", "Mine\n"),
        (
            "cursor",
            ".cursor/mcp.json",
            r#"{"mcpServers": {"crumbtrail": {"url": "x"}}}"#,
        ),
    ] {
        let home = Home::with(file, text);
        // The clash is in the other of OpenCode's two files.
        home.write(".config/opencode/opencode.jsonc", "{}");
        let error = home.plan(host).unwrap_err();
        assert_eq!(error.path, home.path(file));
        report += &format!("{}\n", error.problem);
        if let Problem::Clash | Problem::Taken = error.problem {
            let removal = home.site(host).plan_uninstall(Part::ALL).unwrap();
            assert!(removal.changes.is_empty(), "{file}");
        }
    }
    assert_snapshot!(report, @"
    is not valid YAML: mapping values are not allowed in this context at line 2, column 7
    should hold a list at `plugins.enabled`
    should hold a mapping at `mcp_servers`
    should hold plain indented YAML, without anchors or aliases, at `plugins.enabled`
    already has an MCP server named `crumbtrail` that is not Crumbtrail
    is there already, and is not Crumbtrail's
    is there already, and is not Crumbtrail's
    was written by a newer Crumbtrail
    already has an MCP server named `crumbtrail` that is not Crumbtrail
    is there already, and is not Crumbtrail's
    already has an MCP server named `crumbtrail` that is not Crumbtrail
    ");
}

#[test]
fn each_agents_own_variable_moves_its_files() {
    let mut home = Home::new();
    for variable in ["COPILOT_HOME", "XDG_CONFIG_HOME", "HERMES_HOME"] {
        home.set_var(variable, home.path(variable));
    }
    OTHERS.iter().for_each(|host| home.install(host));
    for file in [
        "COPILOT_HOME/hooks/crumbtrail.json",
        "XDG_CONFIG_HOME/opencode/opencode.json",
        "HERMES_HOME/skills/crumbtrail/SKILL.md",
    ] {
        assert!(home.path(file).is_file(), "{file}");
    }
}
