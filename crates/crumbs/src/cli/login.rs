use std::io::{self, IsTerminal, Read};

use crumbtrail_core::Project;
use crumbtrail_model::Doc;
use crumbtrail_team::{TOKEN_VARIABLE, logged_in, login, logout};

use crate::context::var;
use crate::report::Result;
use crate::ui::Ui;
use crate::view::team::LoggedOut;

/// Connect this project to a team server; without URL, check the connection
///
/// The token is taken from CRUMBS_TEAM_TOKEN, else asked for or read from standard input. A machine
/// that keeps nothing can set CRUMBS_TEAM_URL too, and needs no login.
#[derive(clap::Args)]
pub struct Args {
    /// The server's address
    url: Option<String>,
    /// Remove this project's token from the machine
    #[arg(long, conflicts_with = "url")]
    remove: bool,
}

pub fn run(ui: &mut Ui, project: &Project, args: Args) -> Result {
    match args.url {
        Some(url) => ui.show(&login(project, &url, &token()?)?),
        None if args.remove => ui.show(&LoggedOut {
            server: logout(project)?,
        }),
        None => ui.show(&logged_in(project)?),
    }
}

/// Never from an argument, which other users and the shell's history would see.
fn token() -> io::Result<String> {
    if let Some(token) = var(TOKEN_VARIABLE) {
        return Ok(token);
    }
    let terminal = console::Term::stderr();
    if io::stdin().is_terminal() && terminal.is_term() {
        terminal.write_str("Token: ")?;
        return terminal.read_secure_line();
    }
    let mut bytes = Vec::new();
    io::stdin().take(4096).read_to_end(&mut bytes)?;
    Ok(Doc::from_bytes(&bytes).text())
}
