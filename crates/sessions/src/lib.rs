//! Sessions: what each one did and said, what it has been shown, and which goal it claims.
//!
//! A session has two files. Its *trail* ([`TrailFile`]) gets a short line from each hook call, and is
//! read as a [`RecordedSession`]. Its *conversation* gets the whole messages, from the agent's
//! transcript. [`catch_up_with`] adds to both what no hook has reported.

pub mod calls;
mod catch_up;
mod claims;
mod conversation_file;
mod events;
mod home;
mod limits;
mod masking;
pub mod process;
mod question;
mod recorded;
mod retention;
mod shell;
mod shown;
mod summaries;
mod trail_file;
mod transcript;
mod transfer;

pub use catch_up::{catch_up_with, fill_in_conversations};
pub use claims::{
    claimant, implied_claim, other_holder, refuse_if_claimed, release_all, take_goal, take_notice,
};
pub use conversation_file::Cursor;
pub use events::{
    asked_event, edit_events, kept_command, request_excerpt, requests_in, run_of, runtime_event,
    said_event, todo_event,
};
pub use home::{
    home_for_hook, home_of, leave_visit, other_holder_of, projects_holding, remove_old_homes,
    settle_in, visitors,
};
pub use limits::{free_agent, limits, note_limit};
pub use masking::mask_json_lines;
pub use question::open_question;
pub use recorded::{RecordedSession, SILENCE, is_recent};
pub use retention::{
    all_forgotten, days_kept, forget_session, forgotten_at, has_expired, leave_unread,
    mark_forgotten, mark_switched_on, off_periods, parent_forgotten_at, remove_expired_sessions,
    remove_session,
};
pub use shell::acting_in_shell;
pub use shown::{AlreadyShown, is_first_showing, retain_unshown};
pub use summaries::summaries_of;
pub use trail_file::{
    Tail, TrailFile, last_compaction, new_entry, own_trail, session_named, trail_files, trail_of,
};
pub use transcript::{
    Followed, conversation_of, end_of_conversation, follow_transcript, masked, without_rewound,
};
pub use transfer::SessionCopy;
