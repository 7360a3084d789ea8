use std::fs::File;
use std::io::{self, BufReader, IsTerminal};
use std::path::PathBuf;

use crumbtrail_app::{Capture, CaptureFailed, CaptureInput, keep_as_session};
use crumbtrail_core::Error;
use crumbtrail_recall::Models;
use crumbtrail_work::SaveTo;

use crate::context::Context;
use crate::report::{Report, Result};
use crate::ui::Ui;

const EXAMPLE: &str = r#"Without a model the text is kept as a session, which the next brief quotes. For a checkpoint, name a model
in config.toml in your data folder:

  [language_model]
  provider = "agent"                 # an installed agent's own login
  agent = "claude"                   # or codex, gemini, copilot, opencode

[language_model]
  provider = "openai"                # any compatible server, or "anthropic"
  url = "http://localhost:11434/v1"  # may be left out for Anthropic
  model = "llama3.2"
  key_env = "MY_API_KEY"             # the variable that holds the key, if one is needed"#;

/// Bring back notes, a chat or an agent's transcript, as a session or a checkpoint
#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
pub struct Args {
    /// Notes, or a transcript of Claude Code, Codex or Gemini CLI; by default standard input
    file: Option<PathBuf>,
    /// Save to this goal
    #[arg(long, value_name = "REF")]
    goal: Option<String>,
    /// Start a new goal, even if one has the same title
    #[arg(long, conflicts_with = "goal")]
    new: bool,
    /// Keep a new goal out of the repository
    #[arg(long)]
    private: bool,
}

pub fn run(ui: &mut Ui, context: &Context, args: Args) -> Result {
    let project = context.project()?;
    // Nobody should type a page only to hear that the settings are wrong.
    let has_model = match Models::of(&context.env).language_model() {
        Err(Error::NoLanguageModel(_)) => false,
        Err(error) if args.file.is_none() && io::stdin().is_terminal() => return Err(error.into()),
        _ => true,
    };
    let file = args.file.filter(|file| file.as_os_str() != "-");
    let file = file.map(|file| context.folder.join(file));
    let notes = match &file {
        Some(path) => File::open(path).and_then(|file| CaptureInput::read(BufReader::new(file))),
        None if io::stdin().is_terminal() => {
            let end = if cfg!(windows) { "Ctrl-Z" } else { "Ctrl-D" };
            ui.say(&format!(
                "Say where the work stands, then press {end} on a new line."
            ));
            CaptureInput::read(io::stdin().lock())
        }
        None => CaptureInput::read(io::stdin().lock()),
    };
    let notes = notes.map_err(|error| {
        let name = file
            .as_ref()
            .map_or("standard input".into(), |path| path.to_string_lossy());
        Report::new("IO_FAILED", format!("cannot read {name}: {error}"))
    })?;
    // A pipe with a name, as from `<(…)`, is as gone as standard input is.
    let stable_path = file.filter(|path| path.is_file());
    let capture = Capture {
        notes,
        to: SaveTo::of(args.goal, args.new),
        private: args.private,
        keep: stable_path.is_none(),
    };
    let CaptureFailed { error, kept } = if has_model {
        match crumbtrail_app::capture(&project, &capture) {
            Ok(captured) => return ui.show(&captured),
            Err(failed) => failed,
        }
    } else {
        match keep_as_session(&project, &capture.notes, &capture.to) {
            Ok(session) => return ui.show(&session),
            Err(error) => CaptureFailed {
                error: Box::new(error),
                kept: None,
            },
        }
    };
    let mut report = Report::from(*error);
    report.message += &match (stable_path.or(kept), capture.notes.as_str()) {
        (_, "") => String::new(),
        (Some(path), _) => format!(
            "\nNo checkpoint was saved. Your text is in {}",
            path.display()
        ),
        (None, text) => format!("\nNothing could be saved, so here is your text:\n{text}"),
    };
    Err(report)
}
