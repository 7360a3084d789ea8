//! What each hook records and says.
//!
//! No hook writes to the work tree. [`tool`] is the hot path, and as a rule opens no store.

mod call;
mod start;
mod tool;
mod turn;

use std::time::Instant;

use crumbtrail_core::{Mode, Project, Result, Session};
use crumbtrail_hosts::{Hook, HookEvent, Host, Reply, Source};
use crumbtrail_model::observed::Runtime;
use crumbtrail_model::trail::{Event, Process};
use crumbtrail_notes::update_cache_if_behind;
use crumbtrail_sessions::{home_for_hook, own_trail, settle_in};

use self::call::Call;

/// One call of the hook program.
pub struct HookCall<'a> {
    pub host: &'static dyn Host,
    pub hook: &'a Hook,
    /// A hash of the payload.
    pub key: u64,
    /// Optional work is skipped after this.
    pub deadline: Instant,
}

/// Records what the hook reports, and says what to tell the agent. `process` is asked for the host's
/// process at a session's start.
pub fn run_hook(
    project: Project,
    call: HookCall,
    process: impl FnOnce() -> Option<Process>,
) -> Result<Reply> {
    let HookCall {
        host,
        hook,
        key,
        deadline,
    } = call;
    let session = Session::new(&hook.session, Some(host.name()), Runtime::default());
    let mut here = project.acting_as(session).in_mode(Mode::Hook { deadline });
    here.other_roots.clone_from(&hook.roots);
    let is_off_here = here.is_off();
    // A session that is resumed in another folder has moved there.
    let is_start =
        matches!(hook.event, HookEvent::SessionStart(source) if source != Source::Compact);
    let project = &if is_start { here } else { home_for_hook(here) };
    if (matches!(hook.event, HookEvent::SessionStart(_)) || !own_trail(project).path.exists())
        && let Err(error) = settle_in(project)
    {
        log::warn!("{error}");
    }
    if is_off_here || project.is_off() {
        return Ok(Reply::Nothing);
    }
    let call = Call {
        project,
        host,
        hook,
        key,
    };
    call.or_log(call.keep_talk());
    match &hook.event {
        HookEvent::Talk => Ok(Reply::Nothing),
        HookEvent::BeforeTool(tool) => call.before_tool(tool),
        HookEvent::AfterTool(tool) => call.after_tool(tool.as_ref()),
        HookEvent::SubagentStart => call.subagent_start(),
        _ if hook.subagent.is_some() => Ok(Reply::Nothing),
        HookEvent::SessionStart(source) => call.session_start(*source, process()),
        HookEvent::Prompt(text) => {
            update_cache_if_behind(project);
            call.prompt(text)
        }
        HookEvent::Stop { last_words } => call.stop(last_words.as_deref()),
        HookEvent::BeforeCompaction => call.pause(Event::Compacting),
        HookEvent::Failed(why) => call.pause(Event::Failed { why: *why }),
        HookEvent::SessionEnd => call.pause(Event::Ended),
    }
}
