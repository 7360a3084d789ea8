//! Getting the local model, and using another embedder.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::{CRUMBS, MODEL, Reply, StandIn, TestRepo, assert_says};

/// An OpenAI-style answer with these vectors.
fn vectors(all: &[[f32; 2]]) -> Reply {
    let item = |(index, vector)| json!({"index": index, "embedding": vector});
    let data: Vec<Value> = all.iter().enumerate().map(item).collect();
    Reply::json(&json!({ "data": data }))
}

#[test]
fn the_model_is_fetched_from_a_folder_and_a_wrong_file_is_refused() {
    let repo = TestRepo::plain();
    repo.write("wrong/vocab.txt", "hello");
    assert_snapshot!(repo.crumbs(["model", "fetch", "--from", "wrong"]), @r"
    --- stderr
    error: $TMP/shop/wrong/vocab.txt is not the expected file: its SHA-256 should be 07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3
    hint: try `crumbs model fetch` again, or give it a mirror or a folder with --from
    --- exit 1
    ");

    let folder = MODEL.folder().to_str().unwrap();
    assert_snapshot!(repo.crumbs(["model", "fetch", "--from", folder]), @r"The model is checked and ready in $TMP/home/crumbs-data/models/all-MiniLM-L6-v2");
    repo.add(["idea", "add", "Bake sourdough on Fridays"]);
    assert_eq!(repo.recall("making bread"), ["Bake sourdough on Fridays"]);
}

#[test]
fn setup_downloads_from_the_chosen_mirror_and_outlives_a_failure() {
    let repo = TestRepo::new();
    let file = |name| Reply::new(200, &[], std::fs::read(MODEL.folder().join(name)).unwrap());
    let gone = Reply::new(404, &[], "");
    let mirror = StandIn::playing([gone, file("vocab.txt"), file("model.safetensors")]);
    repo.configure(&format!("[embedder]\nsource = '{}'\n", mirror.url));
    let setup = |flags: &[&str]| {
        let start = ["setup", "--agent", "gemini", "--yes"];
        repo.crumbs([&start, flags].concat()).success().stderr
    };
    let doctor = || {
        let answer = repo.crumbs(["doctor", "--json"]).json();
        let mut checks = answer["checks"].as_array().unwrap().iter();
        checks.find(|check| check["subject"] == "model").unwrap()["status"].clone()
    };

    assert_says(&setup(&["--dry-run"]), &["would also download"], &[]);
    assert_says(&setup(&["--no-model"]), &[], &["ownload"]);
    assert_eq!(mirror.requests().len(), 0);
    assert_says(
        &setup(&[]),
        &["was not downloaded", "404", "crumbs model fetch"],
        &[],
    );
    assert_eq!(doctor(), "warning");
    assert_says(&setup(&[]), &["Downloaded the model"], &[]);
    assert_eq!(doctor(), "ok");
    assert_says(&setup(&[]), &[], &["ownload", "model"]);
}

#[test]
fn a_server_embeds_for_recall_but_never_for_a_hook_or_a_save() {
    let repo = TestRepo::new().with_model();
    repo.add(["dead-end", "add", "Polling", "it drains batteries"]);
    repo.crumbs(["reindex"]).success();
    // The query, four sentences for a baseline, then the dead end and its title.
    let (near, far) = ([1.0, 0.0], [0.0, 1.0]);
    let server = StandIn::playing([vectors(&[near]), vectors(&[far; 4]), vectors(&[near; 2])]);
    let url = &server.url;
    repo.configure(&format!(
        "[embedder]\nprovider = 'openai'\nurl = '{url}/v1'\nmodel = 'e5'\n"
    ));

    let agent = repo.agent("hooked");
    assert_says(
        &agent.prompt("Try polling for batteries"),
        &["it drains batteries"],
        &[],
    );
    agent.shell.save("Fix the badge", "try polling");
    assert_eq!(server.requests().len(), 0);

    let other = repo.at("../other");
    other.add(["dead-end", "add", "Polling", "it drains batteries"]);
    let hit = &other.json(["recall", "parrots"])["hits"][0];
    assert_eq!(
        (&hit["title"], &hit["weak"]),
        (&json!("Polling"), &json!(false))
    );
    assert_eq!(server.requests()[0].path, "/v1/embeddings");

    // It has no more answers, and the words still work.
    let by_words = other.crumbs(["recall", "polling"]).success();
    assert_says(&by_words.stdout, &["Polling"], &[]);
    assert_says(&by_words.stderr, &["by meaning", "418"], &[]);
}

#[test]
fn bedrock_gets_signed_requests_and_its_vectors_do_not_mix_with_others() {
    let repo = TestRepo::new().with_model();
    repo.add(["idea", "add", "Cache the feed"]);
    assert_eq!(repo.json(["reindex"])["embedded"], 1);
    let server = StandIn::playing([Reply::json(&json!({"embedding": [1.0, 0.0]}))]);
    let url = &server.url;
    repo.configure(&format!(
        "[embedder]\nprovider = 'bedrock'\nregion = 'eu-west-1'\nurl = '{url}'\n"
    ));
    assert_snapshot!(repo.crumbs(["reindex"]), @r"
    --- stderr
    error: the environment variable AWS_ACCESS_KEY_ID is not set
    --- exit 1
    ");

    let mut reindex = repo.command(CRUMBS);
    reindex
        .arg("reindex")
        .env("AWS_ACCESS_KEY_ID", "dummy")
        .env("AWS_SECRET_ACCESS_KEY", "dummy");
    assert_snapshot!(repo.run(&mut reindex, b""), @r"Indexed 1 text, and embedded 1 with bedrock/amazon.titan-embed-text-v2:0/512");
    assert_says(
        &server.requests()[0].headers["authorization"],
        &["eu-west-1/bedrock"],
        &[],
    );

    repo.configure("");
    assert_eq!(repo.json(["reindex"])["embedded"], 0);
}

#[test]
fn a_wrong_setting_is_named_with_its_line() {
    let repo = TestRepo::new();
    let settings = [
        "[embedder]\nurl = 'http://localhost:1'",
        "[embedder]\nprovider = 'ollama'",
        "[language_model]\nprovider = 'anthropic'\nmodel = 'm'\nbase_url = 'http://localhost:1'",
        "[language_model]\nprovider = 'anthropic'\nmodel = 'm'\nkey_env = 'sk-1'",
        "[language_model]\nprovider = 'openai'\nmodel = 'm'",
    ];
    let findings = settings.map(|toml| {
        repo.configure(toml);
        let found = repo.crumbs(["check"]).exits(1).stdout;
        found
            .lines()
            .next()
            .unwrap()
            .split_once("config.toml")
            .unwrap()
            .1
            .to_owned()
    });
    assert_snapshot!(findings.join("\n"), @r"
    :1: `provider` in [embedder] must be given
    :2: `provider` in [embedder] must be local, none, openai or bedrock
    :4: [language_model] has no `base_url`; it takes provider, url, model, key_env, timeout, agent
    :4: `key_env` in [language_model] must be the name of an environment variable, not the key itself
    :1: `url` in [language_model] must be given
    ");
}

#[test]
fn a_server_never_gets_sensitive_records() {
    let repo = TestRepo::initialised();
    let goal = repo.add([
        "checkpoint",
        "--intent",
        "Leave the vendor",
        "--rejected",
        "Suing",
        "slow",
    ]);
    repo.edit(
        repo.file_of(&goal),
        "---\n",
        "---\nsensitivity: sensitive\n",
    );
    repo.add(["idea", "add", "Cache the feed"]);
    let server = StandIn::playing([vectors(&[[1.0, 0.0]; 2])]);
    let settings = format!(
        "provider = 'openai'\nurl = '{}/v1'\nmodel = 'm'\n",
        server.url
    );
    repo.configure(&format!(
        "[embedder]\n{settings}[language_model]\n{settings}"
    ));
    repo.crumbs(["reindex"]);
    let refusal = repo.crumbs(["resume", "--welcome"]).exits(1);
    assert_says(&refusal.stderr, &["marked as sensitive"], &[]);
    assert_eq!(repo.recall("vendor"), ["Leave the vendor"]);
    let sent = server
        .requests()
        .into_iter()
        .map(|request| request.body.to_string());
    let sent: String = sent.filter(|body| !body.contains("[\"vendor\"]")).collect();
    assert_says(&sent, &["Cache the feed"], &["vendor", "Suing"]);
}

#[test]
fn a_server_gets_conversations_only_by_their_own_setting_and_never_those_on_a_marked_goal() {
    let sent_with = |setting: &str| {
        let repo = TestRepo::initialised();
        repo.agent("open")
            .asked("Speed up the feed")
            .stop("It is cached now.");
        let secret = repo.agent("secret").asked("Draft the lawsuit");
        let goal = secret.shell.save("Leave the vendor", "write");
        repo.edit(
            repo.file_of(&goal),
            "---\n",
            "---\nsensitivity: sensitive\n",
        );
        let server = StandIn::playing([vectors(&[[1.0, 0.0]]), vectors(&[[1.0, 0.0]])]);
        let url = &server.url;
        repo.configure(&format!(
            "[embedder]\nprovider = 'openai'\nurl = '{url}/v1'\nmodel = 'm'\n{setting}"
        ));
        repo.crumbs(["reindex"]);
        server
            .requests()
            .iter()
            .map(|request| request.body.to_string())
            .collect::<String>()
    };
    assert_says(&sent_with(""), &[], &["feed", "lawsuit"]);
    assert_says(
        &sent_with("conversations = true"),
        &["Speed up the feed"],
        &["lawsuit"],
    );
}

#[test]
fn records_stay_sensitive_when_a_search_passes_over_them() {
    let repo = TestRepo::initialised();
    let marked = "---\nsensitivity: sensitive\ngoal: leave\n---\nSue the vendor\n";
    repo.write(".crumbs/goals/leave.md", "# Leave the vendor\n");
    repo.write(".crumbs/dead-ends/sue.md", marked);
    repo.write(".crumbs/decisions/sue.md", marked);
    repo.write(".crumbs/ideas/feed.md", "Cache the feed\n");
    crate::recall::rest();
    repo.recall("cache");
    // The query, the baseline, and the backlog.
    let server = StandIn::playing([1, 4, 1].map(|count| vectors(&vec![[1.0, 0.0]; count])));
    let url = &server.url;
    repo.configure(&format!(
        "[embedder]\nprovider = 'openai'\nurl = '{url}/v1'\nmodel = 'm'\n"
    ));
    repo.recall("cache");
    let sent: String = server
        .requests()
        .iter()
        .map(|it| it.body.to_string())
        .collect();
    assert_says(&sent, &["Cache the feed"], &["vendor"]);
}
