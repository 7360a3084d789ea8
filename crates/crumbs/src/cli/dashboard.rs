use std::time::Duration;

use crumbtrail_app::watched_projects;
use crumbtrail_dashboard::Endpoint;
use crumbtrail_work::list_goals;
use serde_json::json;

use crate::context::Context;
use crate::dashboard::{serve, take_over};
use crate::report::{Outcome, Report, Result};
use crate::ui::Ui;

/// Watch every project's work in the browser; runs until interrupted
#[derive(clap::Args)]
pub struct Args {
    /// Listen on this port; 0 is any free one. By default, where the dashboard last was
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Only print the address
    #[arg(long)]
    no_open: bool,
}

pub fn run(ui: &mut Ui, context: &Context, args: Args) -> Result {
    const PAUSE: Duration = Duration::from_millis(50);
    let (env, endpoint) = (&context.env, Endpoint::of(&context.env));
    // Whoever has the turn may have only just got it, or be about to exit.
    for _ in 0..100 {
        let turn = endpoint.try_turn()?;
        let listener = match (&turn, endpoint.serving(), args.port) {
            (Some(turn), _, port) => endpoint.listen(turn, port)?,
            (None, Some(served), Some(port)) if port != served => Endpoint::bind(port)?,
            (None, Some(served), _) => {
                announce(ui, context, served, &args)?;
                ui.say(
                    "Another crumbs process is serving it. This one takes over if that one exits.",
                );
                return take_over(env).map(|()| Outcome::Success);
            }
            (None, None, _) => {
                std::thread::sleep(PAUSE);
                continue;
            }
        };
        announce(ui, context, listener.local_addr()?.port(), &args)?;
        return serve(env, listener).map(|()| Outcome::Success);
    }
    let report = Report::new(
        "BUSY",
        "another crumbs process holds the dashboard and does not serve it",
    );
    Err(report.hint("look for a suspended crumbs process"))
}

fn announce(ui: &mut Ui, context: &Context, port: u16, args: &Args) -> Result<()> {
    let project = context.project()?;
    // Reading is what makes a fresh clone's shared records known.
    if !project.is_off() {
        list_goals(&project, false)?;
    }
    let is_known = (watched_projects(&context.env).iter()).any(|known| known.id == project.id());
    let endpoint = Endpoint::of(&context.env);
    let token = endpoint.token()?;
    let url = Endpoint::entrance(port, &token, is_known.then_some(&project));
    // Not through `Ui::show`, which would mask the token as the secret that it is.
    ui.show_verbatim(&if ui.json {
        format!("{}\n", json!({"url": url, "port": port}))
    } else {
        format!("{url}\n")
    })?;
    if !args.no_open {
        ui.say(match open::that_detached(endpoint.door(&url)?) {
            Ok(()) => "If your browser does not show the dashboard, paste that address into it.",
            Err(_) => "No browser could be started; open that address in one.",
        });
    }
    Ok(())
}
