use crumbtrail_model::shell::{Analysis, analyze};
use proptest::prelude::*;

#[track_caller]
fn check(property: fn(&Analysis) -> bool, yes: &[&str], no: &[&str]) {
    for (commands, expected) in [(yes, true), (no, false)] {
        for command in commands {
            assert_eq!(property(&analyze(command)), expected, "{command}");
        }
    }
}

#[test]
fn reads_are_paths_without_patterns_or_option_values() {
    for (command, reads) in [
        (
            "cat a.rs 'b c' d\\ e ./a.rs # f",
            &["a.rs", "b c", "d e"][..],
        ),
        (
            "head -n 20 a; tail -f -n +3 /var/log/b 2>/dev/null",
            &["a", "/var/log/b"],
        ),
        (
            "nl -ba a | sed -n '1,80p'; sed -ne 2p b; sed -i s/x/y/ c",
            &["a", "b"],
        ),
        (
            "rg -n -g '*.rs' -tpy -C 3 todo src . && grep -rnA 2 -e x -e y lib",
            &["src", "lib"],
        ),
        ("awk -F , -v n=1 '{print $1}' a; wc -l < b", &["a", "b"]),
        (
            "cd web && cat a ../b; (cd /etc; cat c); cat d",
            &["web/a", "b", "/etc/c", "web/d"],
        ),
        ("cd $DIR; cat a /b; cat $F *.rs ~/c", &["/b"]),
        (
            "sudo -u me env A=1 timeout 5 bash -lc 'cd x && cat \"a\"'; cat b",
            &["x/a", "b"],
        ),
        (
            "echo \"$(cat a)\" `cat b`; diff <(cat c) -",
            &["a", "b", "c"],
        ),
        ("cat > out <<'EOF'\ncat no\nEOF\ncat a", &["a"]),
        (
            "git -C w --no-pager diff main -- a; git show HEAD:b; git blame -L 1,5 c",
            &["w/a", "b", "c"],
        ),
        (
            "Get-Content -Tail 5 -Path src\\a.rs; type b.txt; type cargo",
            &["src\\a.rs", "b.txt"],
        ),
    ] {
        assert_eq!(analyze(command).reads, reads, "{command}");
    }
}

#[test]
fn read_only_means_certain() {
    check(
        |analysis| analysis.read_only,
        &[
            "ls -la && git status --short | head",
            "grep -q 'a > b; rm c' file 2>&1 >/dev/null",
            "find . -name '*.rs' | xargs -n 1 wc -l | sort -n",
            "sed -n '/new/,/end/p' a",
            "for f in a b; do cat $f; done",
            "git branch -a; git stash list; command -v cargo",
        ],
        &[
            "echo failed >&2; exit 3",
            "echo a > b",
            "cat a | tee b",
            "find . -delete",
            "frobnicate",
            "echo $(rm a)",
            "cat <<EOF\n$(rm a)\nEOF",
            "sed -ni p a",
            "sed 's/a/b/w out' a",
            "sort -o a a",
            "awk '{print > \"b\"}' a",
            "git branch -D old",
            "ls | xargs rm",
            "crumbs resume",
            "$TOOL",
        ],
    );
}

#[test]
fn lints_builds_and_type_checks_are_checks_too() {
    check(
        |analysis| !analysis.checks.is_empty(),
        &[
            "mise run lint",
            "mise run test:ci",
            "just check",
            "make",
            "make -j4 build",
            "bun run typecheck",
            "bunx biome check .",
            "pnpm -r lint",
            "npx tsc --noEmit",
            "turbo run typecheck lint",
            "uv run ruff check src",
            "cargo fmt --all -- --check",
            "cargo clippy",
            "go vet ./...",
            "./gradlew assemble",
            "./scripts/lint.sh",
        ],
        &[
            "make migrate",
            "mise install",
            "npm ci",
            "npm run dev",
            "npm install eslint",
            "cargo fmt",
            "cargo run build",
            "ruff format",
            "tsc --version",
        ],
    );
}

#[test]
fn a_check_has_one_name_however_it_is_wrapped() {
    let name = |command| {
        let checks = crumbtrail_model::shell::analyze(command).checks;
        format!("{}|{}", checks[0].folder, checks[0].name)
    };
    for command in [
        "pytest tests",
        "uv run python -m pytest -q tests 2>&1 | tail -5",
    ] {
        assert_eq!(name(command), "|pytest tests");
    }
    assert_eq!(name("cd api && DB=pg pytest"), "api|DB=pg pytest");
}

#[test]
fn test_runners_are_recognised_behind_wrappers() {
    check(
        |analysis| analysis.runs_tests,
        &[
            "cargo +nightly test -p x 2>&1 | tail",
            "cargo insta test",
            "CI=1 npm run test:unit",
            "npm t",
            "pnpm --filter web test",
            "npx -y vitest run",
            "uv run --with x pytest -q",
            "poetry run python3.12 -m unittest",
            "bundle exec rspec",
            "make -C web -j4 lint test",
            "go test ./...",
            "./gradlew :app:test",
            "./scripts/run_tests.sh",
            "bash test.sh",
            "node --test",
            "python manage.py test",
            "vendor/bin/phpunit",
        ],
        &[
            "test -f a",
            "echo cargo test",
            "cargo build --tests",
            "npm install jest",
            "pip install pytest",
            "cat test.sh",
            "git commit -m 'fix; npm test'",
            "./latest.sh",
            "pytest --version",
            "./gradlew build -x test",
        ],
    );
}

#[test]
fn git_commands_are_told_apart() {
    check(
        |analysis| analysis.commits,
        &[
            "git add -A && git -c user.name=me commit -m \"$(cat <<'EOF'\nIt's (done\nEOF\n)\"",
            "git cherry-pick abc",
            "git merge topic",
        ],
        &[
            "git log --grep commit",
            "echo git commit",
            "git commit --dry-run",
            "git merge --abort",
        ],
    );
    check(
        |analysis| analysis.moves_head,
        &[
            "git switch -c topic",
            "git -C web pull",
            "git stash",
            "git reset --hard",
        ],
        &["git stash list", "git commit -m checkout", "git fetch"],
    );
}

#[test]
fn our_own_commands_are_recognised() {
    check(
        |analysis| analysis.ours,
        &["make && ~/bin/crumbs resume", "crumbs.exe"],
        &["echo crumbs", "ls .crumbs"],
    );
    check(
        |analysis| analysis.only_ours,
        &["cd web && crumbs recall 'a; b' --json | jq . | head -5"],
        &[
            "make && crumbs resume",
            "crumbs export > all.json",
            "crumbs; cat a",
            "cd web",
        ],
    );
}

#[test]
fn deep_nesting_is_given_up_on() {
    for opener in ["(", "$(", "\"$(", "<(", "\"`"] {
        assert!(!analyze(&opener.repeat(100_000)).read_only);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_gets_a_consistent_answer(
        command in r#"(cat |cd |git |sh -c |sed |env |crumbs |commit |-C |-- |<<|\$\(|[ -/:-@\\`{|}~a2é\n]){0,30}"#
    ) {
        let analysis = analyze(&command);
        prop_assert!(!(analysis.read_only && (analysis.commits || analysis.moves_head || analysis.ours)));
        prop_assert!(analysis.ours || !analysis.only_ours);
        prop_assert!(analysis.reads.iter().all(|path| !path.is_empty()));
    }
}

#[test]
fn neither_a_shift_nor_a_windows_shell_hides_a_commit() {
    check(
        |analysis| analysis.commits,
        &[
            "n=$((1<<20))\ngit commit -am x",
            "(( n = 1 << bits ))\ngit commit -am x",
            "cmd /c git commit -am x",
            "powershell -NoProfile -Command git commit -am x",
            "pwsh -Command 'git commit -am x' -NoProfile",
        ],
        &[
            "n=$((1<<20))\ncat <<END\ngit commit -am x\nEND",
            "cmd /c git status",
        ],
    );
}
