//! The dashboard's server. What a browser makes of its pages is tested in `crates/dashboard/browser`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::PathBuf;

use serde_json::json;

use crate::support::{CRUMBS, Dashboard, TestRepo, assert_says, files_below};

fn dashboard(repo: &TestRepo) -> Dashboard {
    Dashboard::start(repo.command(CRUMBS), &[])
}

/// Every page that links lead to from the home page and a recall, by its query;
/// each item's details only once.
fn crawl(dashboard: &Dashboard) -> BTreeMap<String, String> {
    let link = regex_lite::Regex::new(r#"href="/\?([^"]*?(item=[^"]*)?)""#).unwrap();
    let (mut pages, mut known) = (BTreeMap::new(), BTreeSet::new());
    let recall = format!("{}&page=recall&q=more", dashboard.project());
    let mut waiting = vec![String::new(), recall];
    while let Some(query) = waiting.pop() {
        let page = dashboard.page(&query);
        for link in link.captures_iter(&page) {
            if known.insert(
                link.get(2)
                    .map_or(&link[1], |item| item.as_str())
                    .to_owned(),
            ) {
                waiting.push(link[1].replace("&amp;", "&"));
            }
        }
        pages.insert(query, page);
    }
    pages
}

/// A record of each kind, typed by hand, with `text` wherever text can go.
fn type_everywhere(repo: &TestRepo, text: &str) {
    let goal = format!(
        "---\nstatus: active\nmilestone: m {text}\nreason: r {text}\n---\n# g {text}\n\n\
         ## Outcome\n\no {text}\n\n## Done when\n\n- c {text}\n\n\
         ## Tasks\n\n- [/] t {text} ^t00001\n  - summary: s {text}\n  - files: `{text}`\n  - tests: {text}\n\n\
         ## Detours\n\n- [/] d {text} ^d00001\n  - reason: r {text}\n"
    );
    repo.write(".crumbs/goals/typed.md", goal);
    let sections = [
        "Intent",
        "Next",
        "Blockers",
        "Direction",
        "Open question",
        "Done",
    ];
    let sections = sections
        .map(|name| format!("## {name}\n\n- x {text}\n\n"))
        .concat();
    let saved = format!("---\ngoal: typed\nbranch: main\nmodel: {text}\n---\n{sections}");
    repo.write(".crumbs/checkpoints/saved.md", saved);
    for folder in ["rules", "ideas", "decisions", "dead-ends", "notes"] {
        let keys = format!("goal: typed\nby: b {text}\npath: cart.py");
        let card = format!("---\n{keys}\n---\nc {text}\nmore {text}\n\n## Why\n\nw {text}\n");
        repo.write(format!(".crumbs/{folder}/typed-{folder}.md"), card);
    }
}

#[test]
fn a_request_without_the_token_or_from_a_foreign_host_or_origin_is_refused() {
    let repo = TestRepo::new();
    repo.save("Raise the tax", "fix the test");
    let dashboard = dashboard(&repo);
    let (port, host) = (dashboard.port, dashboard.host());
    let admitted = format!("/?token={}", dashboard.token);
    let (localhost, foreign) = (
        format!("Host: localhost:{port}"),
        format!("Host: example.com:{port}"),
    );
    let own_origin = format!("Origin: http://127.0.0.1:{port}");
    let cases: [(&str, &[&str], u16); 13] = [
        (&admitted, &[&host], 200),
        (&admitted, &[&localhost, &own_origin], 200),
        ("/", &[&host], 401),
        ("/changes", &[&host], 401),
        ("/?token=", &[&host], 401),
        (&admitted[..admitted.len() - 1], &[&host], 401),
        (&format!("/?token={}", "0".repeat(32)), &[&host], 401),
        (&admitted, &[], 403),
        (&admitted, &[&foreign], 403),
        ("/main.js", &[&foreign], 403),
        (&admitted, &[&host, "Origin: https://example.com"], 403),
        (&admitted, &[&host, "Origin: http://127.0.0.1:1"], 403),
        (&admitted, &[&host, "Origin: null"], 403),
    ];
    for (target, headers, status) in cases {
        let answer = dashboard.ask("GET", target, headers);
        assert_eq!(answer.status, status, "{target} {headers:?}");
        assert_eq!(answer.body.contains("Raise the tax"), status == 200);
        assert_says(
            &answer.head,
            &["content-security-policy: default-src 'none'"],
            &["unsafe"],
        );
    }
    assert_eq!(dashboard.ask("POST", &admitted, &[&host]).status, 405);
}

#[test]
fn markup_in_a_record_is_shown_as_text() {
    let repo = TestRepo::initialised();
    type_everywhere(&repo, "\"><script>alert(1)</script>");
    let pages = crawl(&dashboard(&repo));
    assert!(pages.len() > 25, "{:?}", pages.keys());
    assert_says(&pages[""], &["&lt;script&gt;alert(1)"], &[]);
    for page in pages.values() {
        assert_says(page, &[], &["<script>"]);
    }
}

#[test]
fn a_secret_typed_into_a_record_is_on_no_page() {
    let repo = TestRepo::initialised();
    type_everywhere(&repo, &format!("ghp_{}", "aB3dE6gH9".repeat(4)));
    let pages = crawl(&dashboard(&repo));
    assert_says(&pages[""], &["[masked]"], &[]);
    for page in pages.values() {
        assert_says(page, &[], &["ghp_", "aB3dE6gH9"]);
    }
}

#[test]
fn a_project_that_is_switched_off_is_on_no_page() {
    let repo = TestRepo::new();
    repo.save("Raise the tax", "fix the test");
    let dashboard = dashboard(&repo);
    assert_says(&dashboard.page(""), &["shop", "Raise the tax"], &[]);
    repo.crumbs(["off"]).success();
    for query in ["", dashboard.project()] {
        assert_says(&dashboard.page(query), &[], &["shop", "Raise the tax"]);
    }
}

#[test]
fn looking_writes_nothing_but_recalls_index_and_needs_no_lock() {
    let repo = TestRepo::initialised();
    let agent = repo.agent("s1").asked("raise the tax");
    agent.run("make", |shell| {
        shell.write("cart.py", "TAX = 0.2\n");
        (0, String::new())
    });
    let dashboard = dashboard(&repo);
    type_everywhere(&repo, "by hand");
    agent.run("make", |_| (0, String::new()));
    let files = || -> BTreeMap<PathBuf, Vec<u8>> {
        let all = files_below(repo.project_data())
            .into_iter()
            .filter(|file| !file.ends_with("recall.db"));
        all.map(|file| (file.clone(), fs::read(file).unwrap()))
            .collect()
    };
    let before = files();
    assert!(
        crawl(&dashboard)
            .values()
            .any(|page| page.contains("t by hand"))
    );
    assert!(files() == before);
    assert!(
        repo.files_holding("by hand")
            .iter()
            .any(|file| file.ends_with("recall.db"))
    );
    // A reader that took the trails' lock would wait here for ever.
    let locks =
        ["lock", "trails/.lock"].map(|name| File::open(repo.project_data().join(name)).unwrap());
    locks.iter().for_each(|lock| lock.lock().unwrap());
    let resume = dashboard.page(&format!("{}&page=resume", dashboard.project()));
    assert_says(&resume, &["raise the tax"], &[]);
}

#[test]
fn a_linked_worktree_is_shown_as_it_is_there() {
    let repo = TestRepo::initialised();
    let goal = repo.add(["goal", "add", "Gift cards", "--task", "Schema"]);
    repo.commit("Plan");
    let linked = repo.worktree("cards");
    linked
        .crumbs(["task", "add", "Redeem", "--goal", &goal])
        .success();
    let (there, here) = (dashboard(&linked), dashboard(&repo));
    assert_says(&there.page(there.project()), &["Schema", "Redeem"], &[]);
    assert_says(
        &here.page(here.project()),
        &["Schema", "Worktrees"],
        &["Redeem"],
    );
}

#[test]
fn each_data_folder_has_one_dashboard_of_its_own() {
    let repo = TestRepo::new();
    let (first, second) = (dashboard(&repo), dashboard(&repo));
    assert_eq!(first.url, second.url);
    let other = dashboard(&repo.with_home("other"));
    assert!(other.port != first.port && other.token != first.token);
    let borrowed = format!("/?token={}", first.token);
    assert_eq!(other.ask("GET", &borrowed, &[&other.host()]).status, 401);
}

#[test]
fn a_port_that_is_asked_for_is_served_or_reported() {
    let repo = TestRepo::new();
    let usual = dashboard(&repo);
    let extra = Dashboard::start(repo.command(CRUMBS), &["--port", "0"]);
    assert_ne!(extra.port, usual.port);
    assert_says(&extra.page(""), &["No projects yet"], &[]);
    let taken = repo.crumbs(["dashboard", "--no-open", "--port", &extra.port.to_string()]);
    assert_says(
        &taken.exits(1).stderr,
        &["cannot listen on port", "hint: choose another"],
        &[],
    );
}

#[test]
fn an_agent_gets_a_link_without_the_token_while_the_dashboard_is_served() {
    let repo = TestRepo::new();
    repo.save("Raise the tax", "fix the test");
    let mut mcp = repo.mcp();
    let dashboard = dashboard(&repo);
    let (link, _) = dashboard.url.split_once("&token=").unwrap();
    for tool in ["resume", "show"] {
        assert_says(
            &mcp.call(tool, json!({})).unwrap(),
            &[link],
            &[&dashboard.token],
        );
    }
    let token = repo.data().join("dashboard/token");
    assert_eq!(
        repo.files_holding(&dashboard.token),
        std::slice::from_ref(&token)
    );
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&token.metadata().unwrap()) & 0o777,
        0o600
    );
    drop(dashboard);
    assert_says(
        &mcp.call("resume", json!({})).unwrap(),
        &["Raise the tax"],
        &["http://"],
    );
}

#[test]
fn the_users_configuration_keeps_an_mcp_server_from_serving() {
    let repo = TestRepo::new();
    repo.write(repo.data().join("config.toml"), "dashboard = false\n");
    let mut command = repo.command(CRUMBS);
    command.arg("mcp").env_remove("CRUMBS_DASHBOARD");
    let ping = json!({"jsonrpc": "2.0", "id": 1, "method": "ping"});
    let answer = repo.run(&mut command, format!("{ping}\n").as_bytes());
    assert_eq!(answer.success().json()["id"], 1);
    assert!(!repo.data().join("dashboard").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn the_token_is_in_no_cookie_and_on_no_command_line() {
    use std::os::unix::fs::PermissionsExt;
    let repo = TestRepo::new();
    let (opener, seen) = (repo.top().join("bin/xdg-open"), repo.top().join("seen"));
    repo.write(
        &opener,
        format!("#!/bin/sh\nprintf %s \"$*\" > {}\n", seen.display()),
    );
    std::fs::set_permissions(&opener, std::fs::Permissions::from_mode(0o755)).unwrap();
    let mut command = repo.command(CRUMBS);
    command.env(
        "PATH",
        format!("{}/bin:/usr/bin:/bin", repo.top().display()),
    );
    let dashboard = Dashboard::start_with(command, &[]);
    let read = || {
        std::fs::read_to_string(&seen)
            .ok()
            .filter(|it| !it.is_empty())
    };
    let mut tries = (0..500).map(|_| std::thread::sleep(std::time::Duration::from_millis(20)));
    let page = tries.find_map(|()| read()).unwrap();
    assert_says(&page, &[], &[&dashboard.token]);
    assert_says(&repo.read(&page), &[&dashboard.token], &[]);
    assert_eq!(
        std::fs::metadata(&page).unwrap().permissions().mode() & 0o077,
        0
    );
    let answer = dashboard.ask(
        "GET",
        &format!("/?token={}", dashboard.token),
        &[&dashboard.host()],
    );
    assert_says(&answer.head.to_lowercase(), &["200 ok"], &["cookie"]);
}
