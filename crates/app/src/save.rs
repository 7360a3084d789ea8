//! Saving a checkpoint or a plan, and then warning of the dead ends that it comes near.

use crumbtrail_core::{Project, Result};
use crumbtrail_recall::{attempts_near_plan, attempts_near_save};
use crumbtrail_work::{Change, PlanChanged, Save, Saved, apply_changes, save_checkpoint};

pub fn checkpoint(project: &Project, save: &Save) -> Result<Saved> {
    let mut saved = save_checkpoint(project, save)?;
    let attempts = attempts_near_save(project, &save.update, &saved.dead_ends);
    saved.notices.extend(attempts);
    Ok(saved)
}

pub fn change_plan(project: &Project, changes: &[Change]) -> Result<PlanChanged> {
    let mut changed = apply_changes(project, changes)?;
    changed.notices.extend(attempts_near_plan(project, changes));
    Ok(changed)
}
