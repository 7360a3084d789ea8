//! `crumbs hook`: one payload in, at most one answer out, and exit code 0 whatever happens.

mod deadline;

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use crumbtrail_app::{HookCall, run_hook};
use crumbtrail_core::{Env, Project, Session, failures};
use crumbtrail_hosts::{Hook, Host, Reply};
use crumbtrail_sessions::leave_unread;
use crumbtrail_sessions::process;
use serde_json::Value;

use crate::context;
use deadline::Deadline;

/// A host writes the payload at once, so after this long none is coming.
const WAIT_FOR_PAYLOAD: Duration = Duration::from_secs(1);
/// What can be done without is given up after this long.
const SOFT_DEADLINE: Duration = Duration::from_millis(2500);
const DEADLINE: Duration = Duration::from_secs(5);
/// Hosts cut or divert anything much longer.
const MAX_OUTPUT: usize = 9000;

pub struct Request {
    pub agent: String,
    /// Used if the payload names no folder.
    pub folder: Option<PathBuf>,
}

/// The request, if the arguments ask for a hook and not for its help. Unknown ones are ignored: the
/// hook may have been installed by another release.
pub fn requested(arguments: &[OsString]) -> Option<Request> {
    let mut words = arguments.iter().skip(1).map(|word| word.to_string_lossy());
    let mut request = Request {
        agent: String::new(),
        folder: None,
    };
    let mut is_hook = false;
    while let Some(word) = words.next() {
        match &*word {
            "-h" | "--help" => return None,
            "hook" => is_hook = true,
            "-C" => request.folder = words.next().map(|folder| folder.as_ref().into()),
            "--agent" if is_hook => request.agent = words.next().unwrap_or_default().into(),
            "--json" => {}
            _ if !is_hook => return None,
            _ => request.agent.extend(word.strip_prefix("--agent=")),
        }
    }
    is_hook.then_some(request)
}

pub fn run(request: Request) -> ExitCode {
    let Ok(env) = context::env() else {
        return ExitCode::SUCCESS;
    };
    crate::logging::to_hook_log(&env);
    let (panic_env, agent) = (env.clone(), request.agent.clone());
    std::panic::set_hook(Box::new(move |panic| {
        failures::record(&panic_env, &agent, &panic.to_string());
        std::process::exit(0)
    }));
    let (late_env, agent) = (env.clone(), request.agent.clone());
    let watchdog = Deadline::start(WAIT_FOR_PAYLOAD, move || {
        let message = "gave up waiting: the agent sent no input, or the machine is too busy";
        failures::record(&late_env, &agent, message);
    });
    if let Err(error) = handle(&env, &request, &watchdog) {
        failures::record(&env, &request.agent, &error.to_string());
    }
    ExitCode::SUCCESS
}

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

fn handle(env: &Env, request: &Request, watchdog: &Deadline) -> Result {
    let deadline = Instant::now() + SOFT_DEADLINE;
    let host = crumbtrail_hosts::find(&request.agent);
    let host = host.ok_or_else(|| format!("--agent `{}` is not a known agent", request.agent))?;
    let (payload, key) = crumbtrail_hosts::read_payload(&mut std::io::stdin().lock())?;
    watchdog.extend(DEADLINE - WAIT_FOR_PAYLOAD);
    let host = crumbtrail_hosts::sender(host, &payload, &context::var);
    let answer = answer(env, request, host, &payload, key, deadline);
    let text = answer.as_ref().ok().and_then(Option::as_deref);
    std::io::stdout().write_all(text.unwrap_or(host.facts().silence).as_bytes())?;
    answer.map(drop)
}

fn answer(
    env: &Env,
    request: &Request,
    host: &'static dyn Host,
    payload: &Value,
    key: u64,
    deadline: Instant,
) -> Result<Option<String>> {
    let Some(mut hook) = host.parse(payload)? else {
        return Ok(None);
    };
    if context::var("CRUMBS_OFF").is_some_and(|value| value != "0") {
        leave_unread(
            env,
            &Session::new(&hook.session, None, Default::default()).id,
        )?;
        return Ok(None);
    }
    if let (None, Some(home)) = (&hook.transcript, &env.home) {
        hook.transcript = host.transcript_of(&hook.session, home, &context::var);
    }
    let folder = hook.cwd.as_ref().or(request.folder.as_ref());
    // An agent can delete the folder that it is in.
    let folder = folder.and_then(|folder| folder.ancestors().find(|above| above.is_dir()));
    let project = Project::open(env, folder.unwrap_or(".".as_ref()))?;
    let announced = || {
        host.facts()
            .pid_variable
            .and_then(context::var)?
            .parse()
            .ok()
    };
    let call = HookCall {
        host,
        hook: &hook,
        key,
        deadline,
    };
    let reply = run_hook(project, call, || process::of_host(host.name(), announced()))?;
    Ok(within_limit(host, payload, &hook, reply))
}

/// The host's answer, less whole lines from the end of the text if escapes have made it too long.
fn within_limit(host: &dyn Host, payload: &Value, hook: &Hook, mut reply: Reply) -> Option<String> {
    loop {
        let answer = host.reply(payload, hook, &reply)?;
        if answer.len() <= MAX_OUTPUT {
            return Some(answer);
        }
        let (Reply::Context(text) | Reply::Hold(text) | Reply::Refuse(text)) = &mut reply else {
            return None;
        };
        let frame_end = text.rfind('\n')?;
        text.replace_range(text[..frame_end].rfind('\n')?..frame_end, "");
    }
}
