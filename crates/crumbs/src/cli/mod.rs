//! The command line: one file for each command.

mod capture;
mod cards;
mod check;
mod checkpoint;
mod completions;
mod dashboard;
mod detour;
mod doctor;
mod export;
mod forget;
mod goal;
mod handoff;
mod help;
mod import;
mod init;
mod log;
mod login;
mod manual;
mod map;
mod merge_driver;
mod model;
mod note;
mod progress;
mod projects;
mod push;
mod quickstart;
mod recall;
mod reindex;
mod restore;
mod resume;
mod run;
mod serve;
mod setup;
mod share;
mod show;
mod switch;
mod sync;
mod task;
mod temp_project;
mod tidy;
mod undo;
mod uninstall;
mod why;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use crumbtrail_core::Shelf;

use crate::context::Context;
use crate::report::{Outcome, Report, Result};
use crate::ui::Ui;
use crate::{hook, mcp};

/// Lets any coding agent, or you, pick up unfinished work exactly where it stopped.
///
/// Without a command it prints the brief. A REF is crumb://ID or crumb://GOAL/ITEM, or the start
/// of an id or words from a title, as long as they fit only one thing.
#[derive(Parser)]
#[command(name = "crumbs", bin_name = "crumbs", version, max_term_width = 100)]
struct Cli {
    /// Run in this folder, or in the project of this name
    #[arg(
        short = 'C',
        global = true,
        value_name = "DIR",
        help_heading = "Global options"
    )]
    folder: Option<PathBuf>,
    /// Answer in JSON
    #[arg(long, global = true, help_heading = "Global options")]
    json: bool,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    #[command(visible_alias = "status")]
    Resume(resume::Args),
    #[command(visible_alias = "save")]
    Checkpoint(checkpoint::Args),
    #[command(visible_alias = "search")]
    Recall(recall::Args),
    Handoff(handoff::Args),
    Run(run::Args),
    Sync(sync::Args),
    Capture(capture::Args),
    Show(show::Args),
    Log(log::Args),
    Why(why::Args),
    /// Plan and claim goals
    #[command(subcommand)]
    Goal(goal::Command),
    /// Work through a goal's tasks
    Task(task::Args),
    /// Leave the plan for a while, and come back
    #[command(subcommand)]
    Detour(detour::Command),
    /// Notes on code, which agents see when they read or edit it
    #[command(subcommand)]
    Note(note::Command),
    /// Standing instructions, given in every brief
    #[command(subcommand)]
    Rule(cards::Rule),
    /// Ideas parked for later
    #[command(subcommand)]
    Idea(cards::Idea),
    /// What was decided, and why
    #[command(subcommand)]
    Decision(cards::Decision),
    /// What was tried and failed, and why
    #[command(subcommand)]
    DeadEnd(cards::DeadEnd),
    Projects(projects::Args),
    Dashboard(dashboard::Args),
    Map(map::Args),
    /// Take back the last change to records
    Undo,
    Restore(restore::Args),
    Forget(forget::Args),
    /// Move records into the repository; a goal takes its checkpoints and dead ends along
    Share(share::Args),
    /// Move records out of the repository, so that they are private
    Unshare(share::Args),
    Check(check::Args),
    Tidy(tidy::Args),
    Import(import::Args),
    /// Print all records, versions and sessions as JSON Lines
    Export,
    /// Rebuild recall's index, and embed all that is not embedded yet
    Reindex,
    /// The model for searching by meaning
    #[command(subcommand)]
    Model(model::Command),
    Login(login::Args),
    Push(push::Args),
    Serve(serve::Args),
    Init(init::Args),
    Quickstart(quickstart::Args),
    Setup(setup::Args),
    Uninstall(uninstall::Args),
    /// Try each agent's hooks and MCP server; exit 1 if a check fails
    Doctor,
    /// Record and brief in this project again
    On,
    /// Record nothing and tell agents nothing in this project
    Off,
    Completions(completions::Args),
    Manual(manual::Args),
    /// Serve the MCP tools on standard input and output
    Mcp {
        /// Also serve another tool's MCP tools, under their names (repeatable)
        #[arg(long, value_name = "SET", value_delimiter = ',')]
        compat: Vec<mcp::Compat>,
    },
    /// Handle one hook event from standard input; always exits 0
    Hook {
        /// The agent that calls it: claude, codex, gemini, cursor, copilot, opencode or hermes
        #[arg(long, value_name = "A")]
        agent: String,
    },
    #[command(hide = true)]
    MergeDriver(merge_driver::Args),
}

fn dispatch(ui: &mut Ui, context: &Context, command: Command) -> Result {
    let project = || context.project();
    // Git waits for the driver, and an agent for its server to start.
    if !matches!(
        command,
        Command::MergeDriver(_) | Command::Mcp { .. } | Command::Hook { .. }
    ) {
        crumbtrail_app::mask_stored_text(&context.env, crumbtrail_core::Mode::Command);
    }
    match command {
        Command::Resume(args) => resume::run(ui, &context.home_project()?, args),
        Command::Checkpoint(args) => checkpoint::run(ui, &context.home_project()?, args),
        Command::Recall(args) => recall::run(ui, &project()?, args),
        Command::Capture(args) => capture::run(ui, context, args),
        Command::Handoff(args) => handoff::run(ui, context, args),
        Command::Run(args) => run::run(ui, context, args),
        Command::Sync(args) => sync::run(ui, context, args),
        Command::Reindex => reindex::run(ui, &project()?),
        Command::Model(command) => model::run(ui, context, command),
        Command::Show(args) => show::run(ui, &project()?, args),
        Command::Log(args) => log::run(ui, &project()?, args),
        Command::Why(args) => why::run(ui, &project()?, args),
        Command::Goal(command) => goal::run(ui, &context.home_project()?, command),
        Command::Task(command) => task::run(ui, &context.home_project()?, command),
        Command::Detour(command) => detour::run(ui, &context.home_project()?, command),
        Command::Note(command) => note::run(ui, &project()?, command),
        Command::Rule(command) => cards::rule(ui, &project()?, command),
        Command::Idea(command) => cards::idea(ui, &project()?, command),
        Command::Decision(command) => cards::decision(ui, &project()?, command),
        Command::DeadEnd(command) => cards::dead_end(ui, &project()?, command),
        Command::Projects(args) => projects::run(ui, context, args),
        Command::Dashboard(args) => dashboard::run(ui, context, args),
        Command::Map(args) => map::run(ui, &project()?, &context.folder, args),
        Command::Undo => undo::run(ui, &context.home_project()?),
        Command::Restore(args) => restore::run(ui, &project()?, args),
        Command::Forget(args) => forget::run(ui, &project()?, args),
        Command::Share(args) => share::run(ui, &project()?, args, Shelf::Shared),
        Command::Unshare(args) => share::run(ui, &project()?, args, Shelf::Private),
        Command::Check(args) => check::run(ui, &project()?, args),
        Command::Tidy(args) => tidy::run(ui, &project()?, args),
        Command::Import(args) => import::run(ui, context, args),
        Command::Export => export::run(ui, &project()?),
        Command::Init(args) => {
            // It names this program as git's merge driver.
            crate::stable_path::settle(&context.env)?;
            init::run(ui, context, args)
        }
        Command::Login(args) => login::run(ui, &project()?, args),
        Command::Push(args) => push::run(ui, &project()?, args),
        Command::Serve(args) => serve::run(ui, context, args),
        Command::Quickstart(args) => quickstart::run(ui, context, args),
        Command::Setup(args) => setup::run(ui, context, args),
        Command::Uninstall(args) => uninstall::run(ui, context, args),
        Command::Completions(args) => completions::run(ui, args),
        Command::Manual(args) => manual::run(ui, context, args),
        Command::Doctor => doctor::run(ui, context),
        Command::On => switch::run(ui, &project()?, true),
        Command::Off => switch::run(ui, &project()?, false),
        Command::Mcp { compat } => mcp::run(context, compat),
        Command::Hook { agent } => {
            hook::run(hook::Request {
                agent,
                folder: Some(context.folder.clone()),
            });
            Ok(Outcome::Success)
        }
        Command::MergeDriver(args) => merge_driver::run(args),
    }
}

pub fn run(arguments: Vec<OsString>) -> ExitCode {
    let mut ui = Ui {
        json: arguments.iter().any(|argument| argument == "--json"),
    };
    let result = match Cli::try_parse_from(&arguments) {
        Ok(cli) => {
            ui.json = cli.json;
            let command = cli
                .command
                .unwrap_or(Command::Resume(resume::Args::default()));
            Context::new(cli.folder.as_deref())
                .and_then(|context| dispatch(&mut ui, &context, command))
        }
        Err(error) if ui.json && error.use_stderr() => {
            let message = error.render().to_string();
            Err(Report::new(
                Report::USAGE,
                message.trim_start_matches("error: ").trim_end(),
            ))
        }
        // Help, or a mistake. The second try ends the same way, but has the whole help.
        Err(error) => {
            let in_full = help::command().try_get_matches_from(arguments).err();
            in_full.unwrap_or(error).exit()
        }
    };
    match result {
        Ok(Outcome::Success) => ExitCode::SUCCESS,
        Ok(Outcome::Finding) => ExitCode::FAILURE,
        Err(report) if report.code == Report::CLOSED_PIPE => ExitCode::SUCCESS,
        Err(report) => {
            ui.report(&report);
            ExitCode::from(if report.code == Report::USAGE { 2 } else { 1 })
        }
    }
}

/// A repeatable flag that replaces a list only if it is given.
fn given<T>(values: Vec<T>) -> Option<Vec<T>> {
    (!values.is_empty()).then_some(values)
}

#[test]
fn the_command_line_is_consistent() {
    <Cli as clap::CommandFactory>::command().debug_assert();
}
