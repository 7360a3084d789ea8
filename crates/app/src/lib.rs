//! What spans the features: the hooks, and operations such as `forget`, `import`, `export` and `show`.
//!
//! [`run_hook`] is the way in for every hook call. [`checkpoint`] and [`change_plan`] save, and then
//! ask recall whether the new text comes near a dead end.

mod attach;
mod capture;
mod export;
mod forget;
mod handoff;
mod hooks;
mod import;
mod init;
mod instructions;
mod log;
mod lookup;
mod marks;
mod merge_driver;
mod needs;
mod overview;
mod past_saves;
mod projects;
mod pull_request;
mod save;
mod show;
mod standup;
mod sync;
mod timeline;
mod turns;
mod undo;
mod upgrade;
mod watch;
mod why;

pub use attach::attach;
pub use capture::{
    Capture, CaptureFailed, CaptureInput, Captured, KeptAsSession, capture, keep_as_session,
    welcome_back,
};
pub use export::export;
pub use forget::{Forget, Forgotten, forget};
pub use handoff::{Handover, MAX_TEXT_BYTES, Ticket, text_for_chat};
pub use hooks::{HookCall, run_hook};
pub use import::{
    Effect, Import, Imported, ImportedRecord, ImportedSource, import, projects_with_sessions,
};
pub use init::{Init, Initialised, init, left_by_init, switch};
pub use instructions::{Instructions, remove_instructions};
pub use log::{LogEntry, LogKind, history};
pub use merge_driver::{merge_files, register_merge_driver};
pub use needs::{Need, NeedKind, as_argument, command_in, handoff_command};
pub use overview::{ProjectStatus, WorkStatus, latest_state, overview};
pub use past_saves::{PastSave, goal_file, past_saves};
pub use projects::{list_projects, scan_for_projects};
pub use pull_request::{PullRequest, pull_request};
pub use save::{change_plan, checkpoint};
pub use show::{Content, Shown, show, show_record, show_save};
pub use standup::{Standup, WorkDone, standup, time_named};
pub use sync::sync;
pub use timeline::{SessionSpan, TimelineEntry, list_sessions, timeline};
pub use turns::{Part, Reading, Turn, TurnKind, Turns, WhichPage, page_of_turns, read_session};
pub use undo::{restore, undo};
pub use upgrade::mask_stored_text;
pub use watch::{
    Absence, Watched, absence_of, all_checkouts, annotated_code, change_stamp, current_checkout,
    existing_file, folders_to_watch, look_into, problems_of, serves_dashboard, stamp_of_records,
    watched_projects,
};
pub use why::{Link, Why, why};
