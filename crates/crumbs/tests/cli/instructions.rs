//! The block in `AGENTS.md` and `CLAUDE.md`, the skill's commands, and the invitation to `init`.

use insta::assert_snapshot;

use crate::support::{TestRepo, assert_says};

const ADD: [&str; 2] = ["init", "--instructions"];
const REMOVE: [&str; 2] = ["init", "--remove-instructions"];
const BEGIN: &str = "<!-- crumbtrail:begin -->";
const INVITED: &str = "asking the user whether they should live in the repository";

#[test]
fn the_block_is_added_only_on_request_and_its_own_file_goes_with_it() {
    let repo = TestRepo::new();
    let exists = |file| repo.root.join(file).exists();
    assert_snapshot!(repo.crumbs(REMOVE), @"There is no block for agents to remove");
    assert!(!exists(".crumbs"));
    repo.crumbs(["init"]).success();
    assert!(!exists("AGENTS.md"));
    assert_eq!(repo.json(ADD)["instructions"]["changed"][0], "AGENTS.md");
    // It would hide AGENTS.md from Claude Code.
    assert!(!exists("CLAUDE.md"));
    assert_snapshot!(repo.crumbs(REMOVE), @"Removed the block for agents from AGENTS.md");
    assert!(!exists("AGENTS.md"));
}

#[test]
fn adding_twice_and_removing_gives_every_byte_back() {
    let repo = TestRepo::new();
    for text in [
        "# Mine\n",
        "# Mine",
        "\u{feff}# Mine\r\n\r\n",
        "# Mine\n\n\n",
        "# Mine\r\nMixed\n",
        "\n",
    ] {
        let files = ["AGENTS.md", "CLAUDE.md"];
        files.iter().for_each(|file| repo.write(file, text));
        repo.crumbs(ADD).success();
        assert_says(&repo.crumbs(ADD).success().stdout, &["up to date"], &[]);
        for added in files.map(|file| repo.read(file)) {
            assert!(added.starts_with(text) && added.matches(BEGIN).count() == 1);
            assert_eq!(
                added.contains("-->\r\n## Unfinished"),
                text.ends_with("\r\n")
            );
        }
        repo.crumbs(REMOVE).success();
        assert_eq!(files.map(|file| repo.read(file)), [text, text]);
    }
}

#[test]
fn an_old_block_is_renewed_in_its_place_and_a_second_one_dropped() {
    let repo = TestRepo::new();
    let old = format!("{BEGIN}\nOld\n<!-- crumbtrail:end -->\n");
    repo.write("AGENTS.md", format!("{old}Middle\n\n{old}End\n"));
    repo.crumbs(ADD).success();
    assert_says(
        &repo.read("AGENTS.md"),
        &["crumbs resume", "-->\nMiddle\nEnd\n"],
        &["Old"],
    );
    repo.crumbs(REMOVE).success();
    assert_eq!(repo.read("AGENTS.md"), "Middle\nEnd\n");
}

#[test]
fn a_file_that_cannot_take_the_block_stops_everything() {
    let repo = TestRepo::new();
    repo.write("CLAUDE.md", format!("# Mine\n{BEGIN}\nMy own text\n"));
    assert_snapshot!(repo.crumbs(ADD), @"
    --- stderr
    error: CLAUDE.md has a Crumbtrail marker on line 2 that lacks its partner; nothing was changed
    --- exit 1
    ");
    repo.write("CLAUDE.md", b"\xff\xfe#\0");
    assert_says(
        &repo.crumbs(ADD).stderr,
        &["CLAUDE.md is not saved as UTF-8"],
        &[],
    );
    assert_eq!(repo.git(["status", "--porcelain"]), "?? CLAUDE.md\n");
}

#[cfg(unix)]
#[test]
fn claude_does_not_get_it_twice_and_links_lead_nowhere_else() {
    let repo = TestRepo::new();
    repo.write("CLAUDE.md", "See @AGENTS.md\n");
    repo.crumbs(ADD).success();
    assert_eq!(repo.read("CLAUDE.md"), "See @AGENTS.md\n");

    let claude = repo.root.join("CLAUDE.md");
    let link = |target: &std::path::Path| {
        std::fs::remove_file(&claude).unwrap();
        std::os::unix::fs::symlink(target, &claude).unwrap();
    };
    link("AGENTS.md".as_ref());
    repo.crumbs(ADD).success();
    assert!(claude.is_symlink() && repo.read("CLAUDE.md").matches(BEGIN).count() == 1);

    let outside = repo.home.join("notes.md");
    repo.write(&outside, "Private\n");
    link(&outside);
    assert_says(&repo.crumbs(ADD).stderr, &["no file of this project"], &[]);
    assert_eq!(repo.read(&outside), "Private\n");
}

#[cfg(unix)]
#[test]
fn the_skills_commands_run_as_written() {
    let repo = TestRepo::new();
    repo.write("src/money.js", "function vat(x) {\n  return x;\n}\n");
    let skill = include_str!("../../../../skills/crumbtrail/SKILL.md");
    let examples = skill
        .split("```")
        .filter_map(|part| part.strip_prefix("sh\n"));
    let script = format!(
        "set -e; crumbs() {{ \"$0\" \"$@\"; }}\n{}",
        examples.collect::<String>()
    );
    let mut shell = repo.command("sh");
    repo.run(shell.args(["-c", &script, crate::support::CRUMBS]), b"")
        .success();
    assert_says(&repo.brief(), &["Ship OAuth login", "Safari drops it"], &[]);
    assert_says(
        &repo.crumbs(["note", "ls"]).stdout,
        &["Rounds up on purpose"],
        &[],
    );
}

#[test]
fn the_agent_is_invited_once_and_only_when_its_work_is_wrapped_up() {
    let repo = TestRepo::new();
    let first = repo.agent("s1").asked("Fix the typo");
    first.write("a.py", "1");
    assert_eq!(first.stop("Fixed.") + &first.prompt("Now the totals"), "");
    first.write("b.py", "2");
    assert_eq!(first.stop("Done.") + &first.prompt("Commit that"), "");
    first.commit("Totals");
    first.write("c.py", "3");
    assert_eq!(first.prompt("That too"), "");
    first
        .shell
        .crumbs(["goal", "add", "Totals", "--task", "Round"])
        .success();
    first.shell.crumbs(["task", "start"]).success();
    first.commit("More totals");
    assert_says(&first.prompt("Go on"), &[], &[INVITED]);
    first.shell.crumbs(["task", "done"]).success();
    first.shell.crumbs(["goal", "done"]).success();
    assert_says(&first.prompt("Thanks"), &[INVITED, "crumbs init"], &[]);
    assert_says(&first.compact(), &[], &[INVITED]);
    assert_eq!(first.prompt("And the docs"), "");

    let second = repo.agent("s2").asked("More");
    second.commit("Work");
    assert_says(&second.prompt("Even more"), &[], &[INVITED]);
    assert!(!repo.root.join(".crumbs").exists());
}

#[test]
fn nobody_is_invited_after_init_or_without_a_repository() {
    for repo in [TestRepo::initialised(), TestRepo::plain()] {
        let agent = repo.agent("s1").asked("Work");
        agent.write("a.py", "1");
        agent.run("git commit -m Work", |_| (0, "[main 31f1bf7] Work".into()));
        assert_says(&agent.prompt("More"), &[], &[INVITED]);
    }
}
