//! The help: commands grouped by what people want to do, each with an example.

use clap::builder::StyledStr;
use clap::{Command, CommandFactory};

use super::Cli;

/// Each group's heading, and an example for each of its commands, without the word `crumbs`.
const GROUPS: [(&str, &[&str]); 9] = [
    (
        "Every day",
        &[
            "resume that cookie problem",
            r#"checkpoint --done "the login form" --next "test it in Safari""#,
            "recall why we dropped Redis",
            "handoff codex",
            "log --since yesterday",
        ],
    ),
    (
        "Get started",
        &[
            "quickstart",
            "setup --agent claude",
            "import HANDOFF.md",
            "init --private-plans",
            "doctor",
        ],
    ),
    (
        "Plan the work",
        &[
            r#"goal add "Gift cards" --task Schema --task Form"#,
            "task start",
            r#"detour start Currencies --reason "the schema needs them""#,
            r#"idea add "Cache the rates""#,
        ],
    ),
    (
        "Tell later sessions",
        &[
            r#"rule add "Ask before adding a dependency""#,
            r#"note add src/money.js:3-6 "Rounds up on purpose""#,
            r#"decision add "Store cents" --reason "floats drift""#,
            r#"dead-end add Polling "it drains batteries""#,
        ],
    ),
    (
        "Look back",
        &[
            "show gift-cards --pr",
            "why src/money.js:4",
            "projects --status active",
            "dashboard",
            "map gift-cards",
        ],
    ),
    (
        "Move between agents and machines",
        &[
            "run claude codex",
            "sync origin --apply",
            "capture chat.txt",
        ],
    ),
    (
        "Work with a team",
        &[
            "share gift-cards",
            "unshare gift-cards",
            "login https://crumbs.example.com",
            "push",
            "serve",
        ],
    ),
    (
        "Repair and remove",
        &[
            "undo",
            "restore gift-cards",
            "check",
            "tidy --write",
            "forget gift-cards",
            "off",
            "on",
            "uninstall --agent codex",
        ],
    ),
    (
        "Plumbing",
        &[
            "export",
            "reindex",
            "model fetch",
            "completions zsh",
            "manual ~/.local/share/man/man1",
            "mcp",
            "hook --agent claude",
        ],
    ),
];

fn name_in(example: &str) -> &str {
    example.split(' ').next().unwrap_or_default()
}

/// The command line with all of its help. That takes time, so it is built only when help is shown.
pub fn command() -> Command {
    let mut cli = Cli::command();
    let lists = GROUPS.iter().enumerate();
    let lists = lists.map(|(nth, (heading, examples))| list(&cli, heading, examples, nth == 0));
    let lists: String = lists.collect();
    for example in GROUPS.iter().flat_map(|(_, examples)| *examples) {
        cli = cli.mut_subcommand(name_in(example), |command| {
            let more = command.get_after_help().map(|more| format!("\n\n{more}"));
            command.after_help(format!(
                "Example:\n  crumbs {example}{}",
                more.unwrap_or_default()
            ))
        });
    }
    // clap has one heading for all commands, so their lists go into the template as text.
    let style = *cli.get_styles().get_header();
    cli.help_template(format!(
        "{{about-with-newline}}\n{{usage-heading}} {{usage}}\n\n{lists}{style}Options:{style:#}\n{{options}}\n\n\
         `crumbs COMMAND --help` has that command's options and an example."
    ))
}

/// One group, as clap would list it.
fn list(cli: &Command, heading: &str, examples: &[&str], with_examples: bool) -> String {
    let entry = |example: &&str| {
        let command = cli.find_subcommand(name_in(example))?;
        let mut about = command.get_about().map(StyledStr::to_string)?;
        for alias in command.get_visible_aliases() {
            about += &format!(" (also: {alias})");
        }
        if with_examples {
            about += &format!("\n$ crumbs {example}");
        }
        Some(command.clone().visible_alias(None).about(about))
    };
    let entries = examples.iter().filter_map(entry).enumerate();
    let mut group = Command::new("crumbs")
        .subcommands(entries.map(|(nth, entry)| entry.display_order(nth)))
        .disable_help_subcommand(true)
        .max_term_width(100)
        .help_template("{subcommands}");
    let style = cli.get_styles().get_header();
    format!(
        "{style}{heading}:{style:#}\n{}\n",
        group.render_help().ansi()
    )
}

#[test]
fn every_command_is_in_one_group_with_an_example_that_parses() {
    let examples = || GROUPS.iter().flat_map(|(_, examples)| *examples);
    let cli = Cli::command();
    let listed = cli.get_subcommands().filter(|it| !it.is_hide_set());
    let mut listed: Vec<_> = listed.map(Command::get_name).collect();
    let mut grouped: Vec<_> = examples().map(|example| name_in(example)).collect();
    listed.sort_unstable();
    grouped.sort_unstable();
    assert_eq!(grouped, listed);
    for example in examples() {
        let words = shlex::split(&format!("crumbs {example}")).unwrap();
        if let Err(error) = command().try_get_matches_from(words) {
            panic!("{example}: {error}");
        }
    }
}
