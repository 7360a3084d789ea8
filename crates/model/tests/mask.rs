//! Fake keys are put together from pieces, so that scanners do not report this file.

use std::borrow::Cow;

use crumbtrail_model::mask::{find, mask};
use proptest::prelude::*;

const NOISE: &str = "q7Zr2LmX9vKd4TnB8wYc3HsJ6pFg1AeU5oRi";

#[test]
fn tokens_are_known_by_their_prefix() {
    for (prefix, kind) in [
        ("sk-ant-api03-", "Anthropic key"),
        ("sk-proj-", "OpenAI key"),
        ("sk-", "API key"),
        ("sk_live_", "Stripe key"),
        ("ghp_", "GitHub token"),
        ("github_pat_11A_", "GitHub token"),
        ("glpat-", "GitLab token"),
        ("AIza", "Google key"),
        ("ya29.", "Google token"),
        ("xoxb-12-34-", "Slack token"),
        ("npm_", "npm token"),
        ("pypi-AgE", "PyPI token"),
        ("hf_", "Hugging Face token"),
        ("SG.a1.", "SendGrid key"),
        ("eyJhbGciOiJub25lIn0.eyJhIjoxfQ.", "JSON web token"),
        ("123456789:AA", "Telegram token"),
    ] {
        for (before, after) in [
            ("use ", "."),
            ("**", "**"),
            ("a\\n", "\\n"),
            ("-", ""),
            ("\x1b[1;31m", "\x1b[0m"),
            ("q%3D", "&b"),
            ("MY_TOKEN=", " x"),
        ] {
            let text = format!("é\n{before}{prefix}{NOISE}{after}");
            assert_eq!(mask(&text), format!("é\n{before}[masked]{after}"));
            assert_eq!((find(&text)[0].kind, find(&text)[0].line), (kind, 2));
        }
    }
    assert_eq!(
        mask(&format!("id {}{}", "AKIA", "Q7ZR2LMX4VKD4TNB")),
        "id [masked]"
    );
}

#[test]
fn secrets_are_known_by_where_they_stand() {
    for (template, secret) in [
        ("postgres://app:§@db/shop", "p@ss#1"),
        ("redis://:§@cache", "hunter"),
        ("https://§@example.com/repo.git", NOISE),
        (
            "[docs](https://example.com/?page=2&api_key=§&x=1)",
            "abcdef",
        ),
        ("GET /blob?sig=§ failed", NOISE),
        ("https://hooks.slack.com/services/§", "T01/B02/q7Zr2LmX9vKd"),
        ("curl -H 'Authorization: Bearer §' example.com", "abc123"),
        ("{\"Authorization\": \"Basic §\"}", "dXNlcjpwYXNz"),
        ("send Bearer § along", NOISE),
        ("X-Api-Key: §", NOISE),
        ("Cookie: sid=§", "abc; theme=dark"),
        ("Set-Cookie: sid=§; Path=/; Secure", "abc"),
        ("deploy --password § --force", "x"),
        ("deploy --token=§", "x"),
        ("curl -s example.com/login \\\n -u me:§", "b"),
        ("mysql -uroot -p§ shop", "X"),
        ("sshpass -p '§' ssh -p 22 host", "a b"),
        ("docker login -u me -p §", "hunter"),
        ("export DB_PASSWORD=§ && run", "swordfish"),
        ("AWS_SECRET_ACCESS_KEY=§", "wJq7/Zr2LmX9+vKd4TnB8w"),
        ("Server=db;Pwd=§;", "hunter"),
        ("//registry.example.com/:_authToken=§", NOISE),
        ("{\"clientSecret\": \"§\", \"id\": 1}", "keyboard cat"),
        ("\"{\\\"password\\\":\\\"§\\\"}\"", "hunter"),
        ("db:\n  password: §\n  port: 1", "swordfish"),
        ("- **Password:** `§`.", "hunter2"),
        ("| password=§| next |", "hunter2"),
        ("const API_KEY: &str = \"§\";", "abcdefgh"),
        ("notes password=§", "hunter2secret"),
        ("env['TOKEN'] = '§'", NOISE),
        ("token = §", NOISE),
        ("the admin password is §, try it", "hunter2"),
    ] {
        assert_eq!(
            mask(&template.replace('§', secret)),
            template.replace('§', "[masked]")
        );
    }
}

#[test]
fn a_private_key_is_masked_up_to_where_it_ends() {
    let armour = |edge| format!("-----{edge} RSA {} KEY-----", "PRIVATE");
    let (begin, end) = (armour("BEGIN"), armour("END"));
    for (text, expected) in [
        (
            format!("```\n{begin}\n{NOISE}\nAb==\n{end}\n```"),
            "```\n[masked]\n```",
        ),
        (
            format!("\"{begin}\\n{NOISE}\\n{end}\\n\""),
            "\"[masked]\\n\"",
        ),
        (
            format!("{begin}\r\nProc-Type: 4,ENCRYPTED\r\n\r\n{NOISE}\r\n{end}"),
            "[masked]",
        ),
        (
            format!("{begin}\n{NOISE}\n{NOISE}\n\n## Next\nGo on"),
            "[masked]\n\n## Next\nGo on",
        ),
    ] {
        assert_eq!(mask(&text), expected);
    }
    assert_eq!(
        find(&format!(
            "It starts with {begin} and then the key follows on lines."
        )),
        []
    );
}

#[test]
fn text_that_only_names_a_secret_is_kept() {
    for text in [
        r#"api_key = os.environ["API_KEY"]"#,
        "API_KEY=process.env.API_KEY",
        "token: String",
        "password: Option<String>,",
        "password: string",
        "password=$DB_PASSWORD TOKEN=${TOKEN} SECRET=\"$(pass show x)\"",
        "token: ${{ secrets.GITHUB_TOKEN }}",
        "let token = next_token();",
        "let token = base64Value;",
        "connect(password=pw, api_key=api_key)",
        "self.password = password",
        "if password == expected",
        "print(\"password:\", name, \"ok\")",
        "{\"password\": \"Password is required\", \"token\": \"identifier\"}",
        "the token: refresh it hourly",
        "the password: rotate it",
        "the password is base64 and the token is expired",
        "private_key: ed25519.Ed25519PrivateKey",
        "\"gtoken\": \"^8.0.0\"",
        "max_tokens=4096 token_limit=100000 pass: 123456",
        "commit 3c058dbac3b1879c2063014c673e54546b2938ed",
        "session cb0b5631-1bf0-4094-a38f-56a598aaabc6",
        "task-scheduler-refactor-branch sk-learn-upgrade-and-retrain-k3f9x2",
        "crumb://fix-token-refresh-k3f9x2 token: fix-token-refresh-k3f9x2",
        "ssh://git@host:22/repo http://localhost:3000?to=a@b.c postgres://app:${PW}@db",
        "hf_hub_download_with_retries_and_backoff npm_config_registry",
        "use the --token flag, or --password-stdin, or --token TOKEN",
        "Authorization: Bearer $TOKEN, a Bearer token, bearer authentication",
        "the cookie: SameSite=None",
        "mkdir -p src && mysql -p shop; docker run mysql -p3306:3306",
        "API_KEY=your-key-here PRIVATE_KEY=./id.pem SORT_KEY=name PWD=/srv",
    ] {
        assert!(
            matches!(mask(text), Cow::Borrowed(_)),
            "{text}\n{}",
            mask(text)
        );
    }
}

fn soup() -> impl Strategy<Value = String> {
    const PIECES: &[&str] = &[
        "password",
        "TOKEN",
        "api_key",
        "--token",
        "Cookie",
        "Authorization",
        "Bearer ",
        "curl ",
        "-u",
        "mysql ",
        "-p",
        "https://",
        "ghp_",
        "eyJ",
        "sk-",
        NOISE,
        "hunter2",
        "[masked]",
        "-----BEGIN ",
        "-----END ",
        "PRIVATE KEY-----",
        "=",
        "=",
        ":",
        ": ",
        " ",
        " ",
        "\"",
        "'",
        "\\",
        "\n",
        "@",
        ";",
        ".",
        "?",
        "%",
        "é",
        "`",
        "a",
        "$",
        "(",
        "-",
    ];
    prop::collection::vec(prop::sample::select(PIECES), 0..24).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn masked_text_has_no_findings(text in prop_oneof![9 => soup(), 1 => any::<String>()]) {
        prop_assert_eq!(find(&mask(&text)), []);
    }

    #[test]
    fn findings_are_in_order_and_only_a_private_key_spans_lines(text in soup()) {
        let mut end = 0;
        for secret in find(&text) {
            prop_assert!(end <= secret.range.start && !secret.range.is_empty());
            prop_assert_eq!(secret.line, text[..secret.range.start].matches('\n').count() + 1);
            end = secret.range.end;
            prop_assert!(secret.kind == "private key" || !text[secret.range].contains('\n'));
        }
    }
}
