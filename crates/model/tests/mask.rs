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

/// A rule that reads the whole line again at each word would not finish this.
#[test]
fn a_secret_is_found_after_a_very_long_line() {
    for piece in ["aB", "key=", "a_1", "\"", ".", "ana:", "token "] {
        let text = format!("{}=1\npassword={NOISE}", piece.repeat(100_000));
        assert!(mask(&text).ends_with("\npassword=[masked]"), "{piece}");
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
        ")",
        "&",
        ",",
        "<",
        ">",
        "/",
        " | ",
        " is ",
        "key ",
        "id ",
        "login ",
        "value",
        "пароль",
    ];
    prop::collection::vec(prop::sample::select(PIECES), 0..24).prop_map(|pieces| pieces.concat())
}

#[test]
fn a_long_run_of_secrets_that_hide_each_other_is_masked_to_its_end() {
    assert_eq!(find(&mask(&"hunter2password:".repeat(40))), []);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn masked_text_has_no_findings(text in prop_oneof![9 => soup(), 1 => any::<String>()]) {
        prop_assert_eq!(find(&mask(&text)), []);
    }

    /// Where masking one secret exposes the next, a long run of them outlasts the passes.
    #[test]
    fn repeated_text_is_masked_to_the_end(text in soup()) {
        prop_assert_eq!(find(&mask(&text.repeat(12))), []);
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

/// The ways people paste a secret, which stands at `§`. Any kind of value can stand in these.
#[rustfmt::skip]
const SHAPES: &[&str] = &[
    // Settings
    "SECRET_KEY=§", "export DB_PASSWORD=§", "DB_PASSWORD_PROD=§", "API_KEY_2=§", "TOKEN_FOR_CI=§",
    "SECRET_KEY = '§'", "SECRET_KEY = 'django-insecure-§'", "PGPASSWORD=§ psql -h db", "SMTP_PASS=§",
    "set MYSQL_PWD=§", "$env:API_TOKEN = \"§\"", "setx OPENAI_KEY \"§\"", "set -gx API_KEY §",
    "ENV JWT_SECRET §", "ARG NPM_TOKEN=§", "STRIPE_KEY_LIVE=§", "APP_KEY=base64:§", "AUTH_SALT=§",
    "password: §", "  - POSTGRES_PASSWORD=§", "client_secret: \"§\"", "spring.datasource.password=§",
    "aws_secret_access_key = §", "secret_id: §", "requirepass §", "psk=\"§\"", "PresharedKey = §",
    "{\"password\":\"§\",\"user\":\"ana\"}", "{\"apiKeyProd\": \"§\"}", "{\"auth\": \"§\"}",
    "{\\\"secret_value\\\": \\\"§\\\"}", "Server=db;User Id=sa;Password=§;Encrypt=true",
    "host=db password=§ dbname=shop", "grant_type=password&client_secret=§&username=ana",
    "rootpw §", "DBPASS=§",
    // Code
    "const apiKey = `§`;", "static SECRET: &[u8] = b\"§\";", "password := \"§\"", "'secret' => '§',",
    "define('DB_PASSWORD', '§');", "conn.setPassword(\"§\");", "#define WIFI_PASSWORD \"§\"",
    "os.environ.setdefault(\"API_KEY\", \"§\")", "process.env.SECRET || '§'", "auth=(\"ana\", \"§\")",
    "smtp.login(\"ana@example.com\", \"§\")", "jwt.sign(payload, '§')", "storePassword '§'",
    "headers.set('X-Api-Key', '§')", "new NetworkCredential(\"ana\", \"§\")",
    "ConvertTo-SecureString '§' -AsPlainText",
    // XML and pairs
    "<password>§</password>", "<db:Password>§</db:Password>", "<apiKey type=\"live\">§</apiKey>",
    "<secret><![CDATA[§]]></secret>", "<add key=\"ApiKey\" value=\"§\" />",
    "<property name=\"password\" value=\"§\"/>", "<string name=\"maps_api_key\">§</string>",
    "<key>Password</key>\n<string>§</string>", "<name>db.password</name>\n<value>§</value>",
    "- name: DB_PASSWORD\n  value: §", "{\"name\": \"API_TOKEN\", \"value\": \"§\"}",
    "ParameterKey=DBPassword,ParameterValue=§", "variable \"db_password\" {\n  default = \"§\"\n}",
    "| Password | § |", "| API key | `§` | staging |", "password,§", "secret\t§",
    // The next line
    "Password:\n§", "password: |\n  §", "secret: >-\n  §", "Here is the API key:\n\n§",
    "My token:\n```\n§\n```", "API_KEY =\n    \"§\"", "<password>\n  §\n</password>",
    "The password for staging:\r\n§\r\n", "tokens:\n  - §",
    // SQL and .netrc
    "CREATE ROLE app WITH PASSWORD '§'", "alter user app with encrypted password '§';",
    "CREATE USER 'app'@'%' IDENTIFIED BY '§';", "SET PASSWORD FOR 'app'@'localhost' = '§';",
    "ALTER USER app IDENTIFIED WITH mysql_native_password BY '§';",
    "CREATE LOGIN app WITH PASSWORD = N'§';", "AUTH §", "machine example.com login ana password §",
    "machine example.com\n  login ana\n  password §",
    // Pipes
    "echo § | docker login --password-stdin", "echo '§' | gh auth login --with-token",
    "printf '%s' '§' | helm registry login example.com", "echo 'ana:§' | chpasswd",
    "echo '§' | sudo -S apt update", "echo -n '§' | wrangler secret put DB",
    "docker login -u ana --password-stdin <<< '§'",
    // Arguments
    "mysql -u root -p'§' shop", "mysqldump --password=§ shop", "redis-cli -h cache -a § ping",
    "sqlcmd -S db -U sa -P '§'", "mongosh -u ana -p '§'", "sshpass -p § ssh host",
    "curl -u 'ana:§' example.com", "http -a ana:§ example.com", "smbclient //host/share -U 'ana%§'",
    "lftp -u 'ana,§' example.com", "ldapsearch -x -D cn=admin -w '§'", "zip -P '§' out.zip notes",
    "7z a -p'§' out.7z", "mosquitto_pub -u ana -P § -t news", "ssh-keygen -t ed25519 -N '§'",
    "openssl pkcs12 -export -passout pass:§", "keytool -list -storepass §", "vault login §",
    "htpasswd -b .htpasswd ana §", "az login --service-principal -u app -p §",
    "gh secret set DEPLOY --body '§'", "aws configure set aws_secret_access_key §",
    "kubectl create secret generic db --from-literal=pw=§", "ngrok config add-authtoken §",
    "npm config set //registry.example.com/:_authToken §", "rabbitmqctl change_password ana §",
    "nmcli dev wifi connect home password §", "wpa_passphrase home §",
    "dotnet user-secrets set \"Db:Pass\" \"§\"", "security add-generic-password -a ana -w §",
    "sqlplus ana/§@shop",
    // URLs and headers
    "postgres://app:§@db:5432/shop", "app:§@tcp(db:3306)/shop", "PRIVATE-TOKEN: §", "X-Auth-Key: §",
    "Authorization: SSWS §",
    // Prose
    "the password is §", "API key: §", "Secret access key: §", "**Client secret:** §",
    "The password for the staging database is §.", "I changed the password to § yesterday",
    "use this token § for now", "§ is the admin password", "Use § as the API key.",
    "creds: ana / §", "Your new key (keep it safe): §", "user ana, pw §", "recovery code: §",
    // Other languages
    "Passwort: §", "Das Datenbankpasswort lautet §", "API-Schlüssel: §", "mot de passe : §",
    "La clé API est §", "la contraseña es §", "clave: §", "a senha é §", "la chiave è §",
    "wachtwoord=§", "hasło: §", "şifre: §", "Пароль от базы: §", "токен §", "数据库密码是§，请连接",
    "密钥：§", "パスワードは§です", "APIキー: §", "비밀번호: §", "mật khẩu: §", "كلمة المرور: §",
    "पासवर्ड: §",
];

/// The characters and the length of each kind of generated value.
fn generators() -> [(String, usize); 7] {
    let (lower, digits) = ("abcdefghijklmnopqrstuvwxyz", "0123456789");
    let plain = format!("{lower}{}{digits}", lower.to_uppercase());
    [
        (plain.clone(), 16),
        (format!("{plain}-_"), 43),
        (format!("{plain}+/"), 40),
        (format!("{digits}abcdef"), 32),
        (format!("{lower}{digits}"), 24),
        (format!("{plain}!@#$%^&*()-_=+;,"), 24),
        // Django's
        (format!("{lower}{digits}!@#$%^&*(-_=+)"), 50),
    ]
}

/// The same values on every run, from a linear congruential generator.
fn generate(state: &mut u64, alphabet: &str, len: usize) -> String {
    let next = |_| {
        *state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        char::from(alphabet.as_bytes()[(*state >> 33) as usize % alphabet.len()])
    };
    (0..len).map(next).collect()
}

fn leaks(masked: &str, secret: &str) -> bool {
    (0..=secret.len() - 6).any(|start| masked.contains(&secret[start..start + 6]))
}

#[test]
fn generated_values_are_masked_however_they_are_pasted() {
    const ROUNDS: usize = 20;
    let (mut state, mut all_missed) = (1, 0);
    let tries = ROUNDS * generators().len();
    let mut weak_shapes = Vec::new();
    for shape in SHAPES {
        let mut missed = Vec::new();
        for (alphabet, len) in generators() {
            for _ in 0..ROUNDS {
                let secret = generate(&mut state, &alphabet, len);
                let text = format!("Deploy it.\n{}\nThanks", shape.replace('§', &secret));
                let masked = mask(&text);
                assert_eq!(mask(&masked), masked);
                assert!(masked.starts_with("Deploy it.\n") && masked.ends_with("\nThanks"));
                if leaks(&masked, &secret) {
                    missed.push(masked.into_owned());
                }
            }
        }
        all_missed += missed.len();
        if missed.len() * 20 > tries {
            weak_shapes.push((missed.len(), missed.swap_remove(0)));
        }
    }
    let all = tries * SHAPES.len();
    println!(
        "{} shapes: {all_missed} of {all} values missed",
        SHAPES.len()
    );
    assert_eq!(weak_shapes, [], "each shape must reach 95%");
    assert!(all_missed * 100 <= all, "all together must reach 99%");
}

#[test]
fn a_value_with_symbols_is_masked_whole() {
    for secret in ["ab&9(x;k,2q", "(7&k!x_2)z=q8", "$9x!k2(v&w", "x7'k2<q9|z"] {
        for template in ["SECRET_KEY=§", "password: §", "the password is § now"] {
            assert_eq!(
                mask(&template.replace('§', secret)),
                template.replace('§', "[masked]")
            );
        }
    }
}

#[test]
fn what_is_left_of_a_partly_masked_value_is_masked() {
    let text = format!("SECRET_KEY=[masked]&{NOISE}");
    assert_eq!(mask(&text), "SECRET_KEY=[masked]");
}

#[test]
fn a_made_up_password_is_masked_where_the_syntax_leaves_no_doubt() {
    for (template, secret) in [
        ("DB_PASSWORD_PROD=§", "swordfish"),
        ("<password>§</password>", "swordfish"),
        ("- name: DB_PASSWORD\n  value: §", "hunter2"),
        ("<add key=\"Password\" value=\"§\"/>", "open sesame"),
        ("CREATE ROLE app PASSWORD '§';", "swordfish"),
        ("CREATE USER app IDENTIFIED BY '§';", "open sesame"),
        ("machine example.com login ana password §", "swordfish"),
        ("Server=db;Password=§;Database=shop", "sword&fish"),
        ("The password for staging is §", "Summer2024!"),
        ("Пароль: §", "hunter2"),
        ("password: §", "Password123"),
        ("deploy --password §", "secret-sauce"),
    ] {
        assert_eq!(
            mask(&template.replace('§', secret)),
            template.replace('§', "[masked]")
        );
    }
}

#[test]
fn hashes_ids_paths_and_code_near_a_telling_word_are_kept() {
    let mut state = 1;
    let hash = generate(&mut state, "0123456789abcdef", 40);
    for template in [
        "the token: expired",
        "password: String",
        "Fixed the password reset in HASH",
        "HASH Fix the password reset",
        "3c058db Rotate the API key\n9f2e1a7 Hash the password",
        "The token bug is in commit HASH",
        "The password fix is 9f2e1a7, then 3c058db..9f2e1a7",
        "Reset password a1b2c3d4",
        "Token 9f2e1a73c058 may write shop",
        "token count: 25\\nOutput:\\nNOISE",
        "16 => TrafficSecrets::Aes128Gcm { key, iv },",
        "password_hash: HASH",
        "cache key: HASH",
        "public_key = \"NOISE\"",
        "key_id: NOISE",
        "{\"input_tokens\": 3, \"id\": \"msg_NOISE\"}",
        "login failed for request req_NOISE",
        "Rotate the password\ncommit: HASH",
        "Rotate the password. Build NOISE passed",
        "title: Rotate the password\ngoal: rotate-k3f9x2",
        "secret_file: /tmp/NOISE/secret.txt",
        "the key is in /var/folders/zz/NOISE/T/keys",
        "the token docs: https://example.com/d/NOISE/edit",
        "auth@sha256:HASH",
        "HASH  src/auth/token.rs",
        "\"js-tokens\": { \"integrity\": \"sha512-NOISE==\" }",
        "const PASSWORD_RULE = /^(?=.*[A-Z])(?=.*[0-9]).{8,}$/;",
        "let key = hmac_sha256(&secret[..32], b\"v2\");",
        "token = tokens[i+1]",
        "the password is hashed with pbkdf2 or Argon2id",
        "key: x86_64-pc-windows-msvc",
        "PASSWORD_MIN_LENGTH=12 password_field=\"current\"",
        "secret: Arc<RwLock<HashMap<u64, Vec<u8>>>>,",
        "the machine asks for a password twice",
        "Das Passwort ist abgelaufen, la contraseña es incorrecta, пароль устарел",
        "zip -r out.zip src && ssh -p 2222 host && mkdir -p out",
    ] {
        let text = template.replace("HASH", &hash).replace("NOISE", NOISE);
        assert_eq!(mask(&text), text);
    }
}
