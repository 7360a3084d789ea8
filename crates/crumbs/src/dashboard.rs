//! Serving the dashboard, for its own command and beside the MCP server.

use std::net::TcpListener;

use crumbtrail_app::serves_dashboard;
use crumbtrail_core::{Env, Project};
use crumbtrail_dashboard::{Editor, Endpoint, Server};

use crate::context::var;
use crate::report::{Report, Result};

/// `off` keeps an MCP server from serving the dashboard, and `on` overrides the user's configuration.
pub const SWITCH: &str = "CRUMBS_DASHBOARD";

impl From<crumbtrail_dashboard::Error> for Report {
    fn from(error: crumbtrail_dashboard::Error) -> Self {
        let report = Self::new("IO_FAILED", error.to_string());
        match error {
            crumbtrail_dashboard::Error::Port { .. } => {
                report.hint("choose another with --port, or leave that out")
            }
            _ => report,
        }
    }
}

/// Returns only if serving fails.
pub fn serve(env: &Env, listener: TcpListener) -> Result<()> {
    let server = Server {
        env: env.clone(),
        token: Endpoint::of(env).token()?,
        editor: Editor::from_environment(&var),
    };
    Ok(server.run(listener)?)
}

/// Waits until nobody else serves the dashboard, and then does.
pub fn take_over(env: &Env) -> Result<()> {
    let endpoint = Endpoint::of(env);
    let turn = endpoint.wait_for_turn()?;
    serve(env, endpoint.listen(&turn, None)?)
}

/// Stands by on a thread of its own, which neither delays the MCP server nor keeps it from exiting.
pub fn beside_mcp(env: &Env) {
    let env = env.clone();
    std::thread::spawn(move || {
        let is_wanted = match var(SWITCH).map(|value| value.to_lowercase()).as_deref() {
            Some("off" | "0" | "false" | "no") => false,
            Some(_) => true,
            None => serves_dashboard(&env),
        };
        // The tools work without it. Hosts keep what a server says on standard error in a log.
        if is_wanted && let Err(report) = take_over(&env) {
            eprintln!("crumbs: no dashboard: {}", report.message);
        }
    });
}

/// `status`, with a link for the user if the dashboard is being served.
pub fn with_link(status: String, env: &Env, project: &Project) -> String {
    match Endpoint::of(env).link(project) {
        Some(link) => format!(
            "{status}\nThe user can watch this work at {link} (a new browser needs `crumbs dashboard` once)"
        ),
        None => status,
    }
}
