//! The work itself: plans, checkpoints, and the brief that hands them to the next session.
//!
//! A [`Selector`] chooses the work, and [`offer`] gathers the brief about it. [`save_checkpoint`]
//! asks the same selector which goal a save is for. [`apply_changes`] edits plans.

mod brief;
mod cards;
mod check;
mod checkpoint;
mod files;
mod focus;
mod go_on;
mod latest;
mod plan;
mod quoted_title;
mod roadmap;
mod saves;
mod select;
mod share;
mod succession;
mod tidy;
mod topic;
mod waiting;
mod worktrees;

pub use brief::{
    MERGED, Offer, Wanted, brief_about, offer, other_work, resume, sessions_near, sessions_of,
    stretches_of,
};
pub use cards::{
    CardEdit, ListedCard, NewCard, add_card, edit_card, list_cards, listed_as, remove_card,
    trust_rules,
};
pub use check::check_project;
pub use checkpoint::{SAVED, Save, SaveTo, Saved, save_checkpoint};
pub use focus::{focus_of, rules_in_force};
pub use go_on::says_go_on;
pub use latest::{LatestGoal, latest_goals};
pub use plan::{
    Change, GoalEdit, PlanChanged, Position, Step, TaskEdit, WhichTask, apply_changes, plan_of,
};
pub use quoted_title::RequestTitles;
pub use roadmap::{ListedGoal, goal_on_offer, list_goals};
pub use select::{Choice, Pinned, Selector};
pub use share::{Chosen, count_unshareable, move_to};
pub use succession::predecessor_of;
pub use tidy::{Tidied, tidy};
pub use topic::{main_request, telling_request};
pub use waiting::{Waiting, set_waiting};
