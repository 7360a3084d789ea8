//! What the server does between calls: it embeds what has been saved, since writes do not, and
//! pushes it to the team if the user has turned that on.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::Duration;

use crumbtrail_core::{Project, Result};
use crumbtrail_recall::embed_backlog;
use crumbtrail_team::push_in_background;

use crate::context::Context;

/// The server is idle once a whole tick has passed without a call.
const TICK: Duration = Duration::from_secs(1);
/// How many idle ticks pass between two looks for what other processes have saved.
const TICKS_BETWEEN_LOOKS: u32 = 60;

const LAST_PUSH: Duration = Duration::from_secs(3);

/// Counts the beginnings and ends of calls, so it is odd during one.
#[derive(Clone, Default)]
pub struct Activity(Arc<AtomicU64>);

impl Activity {
    /// Runs a call. Work in the background stops at its next step.
    pub fn during<T>(&self, call: impl FnOnce() -> T) -> T {
        self.0.fetch_add(1, Ordering::Relaxed);
        let result = call();
        self.0.fetch_add(1, Ordering::Relaxed);
        result
    }

    fn count(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

/// Starts threads that nobody waits for. Each of their steps is a transaction, so the process may
/// end at any moment.
pub fn embed_when_idle(context: Context, activity: Activity) {
    when_idle(context.clone(), activity.clone(), |project, is_idle| {
        crumbtrail_app::mask_stored_text(&project.env, project.mode);
        embed_backlog(&project, is_idle).map(drop)
    });
    // By itself, so that a team server that is slow or down holds up nothing else.
    when_idle(context, activity, |project, _| push(project));
}

/// Does nothing while another push is under way, which may be waiting for a silent server.
fn push(project: Project) -> Result {
    static PUSHING: Mutex<()> = Mutex::new(());
    match PUSHING.try_lock() {
        Ok(_turn) => push_in_background(project),
        Err(_) => Ok(()),
    }
}

/// A save is often a session's last call. A server that is down delays the exit by at most [`LAST_PUSH`].
pub fn push_before_exit(context: Context) {
    let (done, waiting) = mpsc::channel();
    thread::spawn(move || {
        let _ = done.send(
            Project::open(&context.env, &context.folder)
                .and_then(push)
                .is_ok(),
        );
    });
    let _ = waiting.recv_timeout(LAST_PUSH);
}

fn when_idle(context: Context, activity: Activity, work: fn(Project, &dyn Fn() -> bool) -> Result) {
    thread::spawn(move || {
        let mut idle_ticks = 0;
        loop {
            let before = activity.count();
            let is_idle = || before.is_multiple_of(2) && activity.count() == before;
            thread::sleep(TICK);
            idle_ticks = if is_idle() { idle_ticks + 1 } else { 0 };
            if idle_ticks % TICKS_BETWEEN_LOOKS == 1 {
                // Whatever stops this stops the next search or push too, which has someone to tell.
                let _ = Project::open(&context.env, &context.folder)
                    .and_then(|project| work(project, &is_idle));
            }
        }
    });
}
