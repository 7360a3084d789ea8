//! The client of a team server. Nothing here runs unless the user asks for the team.
//!
//! [`login`] keeps the user's tokens and finds the [`client`] for a project. [`memories`] decides
//! what may leave the machine, [`push`] sends it and [`forget`] takes it back; the [`link`] is what
//! those two remember. [`recall`] reads. No lock is ever held while the server is waited for.

mod client;
mod file;
mod forget;
mod lineage;
mod link;
mod login;
mod memories;
mod outbox;
mod push;
mod recall;
mod removals;

pub use forget::{
    TeamForgetting, Withdrawn, forget_on_team, plan_team_forgetting, tell_team_to_forget,
};
pub use login::{LoggedIn, TOKEN_VARIABLE, logged_in, login, logout};
pub use push::{Push, Pushed, push_in_background, push_to_team, stop_pushing_in_background};
pub use recall::{recall_from_team, resume_from_team, resume_team};
