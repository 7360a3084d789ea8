//! Codex trusts hooks by their position, so nobody else's may move without its record.

use crumbtrail_hosts::install::{Part, codex_trust};
use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::home::{CODEX_CONFIG, CODEX_HOOKS, Home};

fn foreign(command: &str) -> Value {
    json!({"type": "command", "command": command})
}

fn key(home: &Home, place: &str) -> String {
    format!("{}:{place}", home.path(CODEX_HOOKS).display())
}

fn trust(home: &Home, place: &str, hash: &str) {
    let record = format!(
        "[hooks.state.'{}']\ntrusted_hash = '{hash}'\n",
        key(home, place)
    );
    home.write(CODEX_CONFIG, home.read(CODEX_CONFIG) + &record);
}

#[test]
fn other_groups_keep_their_place_through_install_and_removal() {
    let (first, last) = (
        json!({"hooks": [foreign("a")]}),
        json!({"hooks": [foreign("b")]}),
    );
    let home = Home::with(
        CODEX_HOOKS,
        &json!({"hooks": {"Stop": [first]}}).to_string(),
    );
    home.install("codex");
    home.rewrite(CODEX_HOOKS, |file| {
        file["hooks"]["Stop"]
            .as_array_mut()
            .unwrap()
            .push(last.clone());
    });
    let installed = home.json(CODEX_HOOKS)["hooks"]["Stop"].clone();

    home.uninstall("codex");
    assert_eq!(
        home.json(CODEX_HOOKS),
        json!({"hooks": {"Stop": [first, {"hooks": []}, last]}})
    );
    home.install("codex");
    assert_eq!(home.json(CODEX_HOOKS)["hooks"]["Stop"], installed);
}

#[test]
fn hooks_behind_ours_in_our_group_take_their_trust_along() {
    let home = Home::new();
    home.install("codex");
    home.rewrite(CODEX_HOOKS, |file| {
        let group = file["hooks"]["PreToolUse"][0]["hooks"]
            .as_array_mut()
            .unwrap();
        group.extend([foreign("a"), foreign("b")]);
    });
    trust(&home, "pre_tool_use:0:0", "ours");
    trust(&home, "pre_tool_use:0:2", "b");
    trust(&home, "pre_tool_use:0:1", "a");
    trust(&home, "post_tool_use:0:1", "unrelated");
    home.remove("codex", &[Part::Hooks]);

    let config: toml_edit::DocumentMut = home.read(CODEX_CONFIG).parse().unwrap();
    let state = config["hooks"]["state"].as_table().unwrap();
    let hash = |place| state[&key(&home, place)]["trusted_hash"].as_str().unwrap();
    let places = ["pre_tool_use:0:0", "pre_tool_use:0:1", "post_tool_use:0:1"];
    assert_eq!(places.map(hash), ["a", "b", "unrelated"]);
    assert_eq!(state.len(), 3);
}

#[test]
fn setup_grants_no_trust_and_the_record_tells_what_is_left() {
    let home = Home::new();
    home.install("codex");
    let site = home.site("codex");
    let hooks = site.inspect().unwrap().hooks;
    assert_eq!(
        codex_trust::skipped_by_record(&site, &hooks).unwrap().len(),
        8
    );

    trust(&home, "session_start:0:0", "x");
    trust(&home, "pre_tool_use:1:0", "another group");
    trust(&home, "stop:0:0", "x");
    home.write(CODEX_CONFIG, home.read(CODEX_CONFIG) + "enabled = false\n");
    assert_snapshot!(codex_trust::skipped_by_record(&site, &hooks).unwrap().join(" "), @"SubagentStart UserPromptSubmit PreToolUse PostToolUse PreCompact Stop SessionEnd");
}

#[test]
fn codexs_answer_tells_a_changed_hook_from_a_trusted_one() {
    let home = Home::new();
    home.install("codex");
    let site = home.site("codex");
    let hooks = &site.inspect().unwrap().hooks[..2];
    let answer = json!({"data": [{"hooks": [
        {"key": key(&home, "session_start:0:0"), "enabled": true, "trustStatus": "trusted"},
        {"key": key(&home, "subagent_start:0:0"), "enabled": true, "trustStatus": "modified"},
    ]}]});
    assert_eq!(
        codex_trust::skipped_by_answer(&site, hooks, &answer).unwrap(),
        ["SubagentStart"]
    );
    assert_eq!(
        codex_trust::skipped_by_answer(&site, hooks, &json!({})),
        None
    );
}
