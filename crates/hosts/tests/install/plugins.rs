//! The plugin and the extension are written by hand, and must keep up with what `setup` writes.

use std::fs;

use serde_json::Value;

use crate::home::{CLAUDE, CODEX_HOOKS, GEMINI, HOSTS, Home};

const SKILL: &str = "skills/crumbtrail/SKILL.md";

fn read(file: &str) -> String {
    fs::read_to_string(file).unwrap()
}

fn json(file: &str) -> Value {
    serde_json::from_str(&read(file)).unwrap()
}

#[test]
fn they_have_the_events_and_time_outs_of_setup() {
    let home = Home::new();
    HOSTS.iter().for_each(|host| home.install(host));
    let outline = |file: Value| -> Vec<_> {
        let events = file["hooks"].as_object().unwrap().iter();
        let outline = |(event, groups): (&String, &Value)| {
            let handler = &groups[0]["hooks"][0];
            let (_, arguments) = handler["command"]
                .as_str()
                .unwrap()
                .rsplit_once("crumbs ")
                .unwrap();
            format!("{event} {arguments} {}", handler["timeout"])
        };
        events.map(outline).collect()
    };
    for (plugin, settings) in [
        ("plugin/hooks/claude.json", CLAUDE),
        ("plugin/hooks/codex.json", CODEX_HOOKS),
        ("../../hooks/hooks.json", GEMINI),
    ] {
        assert_eq!(outline(json(plugin)), outline(home.json(settings)));
    }
}

#[test]
fn they_have_the_version_of_the_binary() {
    for manifest in [
        "plugin/.claude-plugin/plugin.json",
        "plugin/.codex-plugin/plugin.json",
        "../../gemini-extension.json",
    ] {
        assert_eq!(
            json(manifest)["version"],
            env!("CARGO_PKG_VERSION"),
            "{manifest}"
        );
    }
}

/// A plugin is copied without what lies outside it, and links do not survive every checkout.
#[test]
fn there_is_one_short_skill() {
    let skill = read(&format!("plugin/{SKILL}"));
    assert_eq!(
        read(&format!("../../{SKILL}")),
        skill,
        "copy one over the other"
    );
    assert!(skill.len() < 2000);
    let front: Value = serde_saphyr::from_str(skill.split("---\n").nth(1).unwrap()).unwrap();
    assert_eq!(front["name"], "crumbtrail");
    assert!((1..=1024).contains(&front["description"].as_str().unwrap().len()));
}
