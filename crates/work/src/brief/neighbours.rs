//! The other repositories that a session is likely to work in: those in the folder that it started
//! in, and the other roots of its editor's window.

use std::path::PathBuf;

use crumbtrail_core::registry::Registration;
use crumbtrail_core::{Project, Store, disk};
use crumbtrail_model::Ref;
use crumbtrail_model::brief::{Brief, OtherWork, Quoted};

use crate::focus::rules_in_force;
use crate::select::Selector;
use crate::topic::main_request;

const MAX_NEIGHBOURS: usize = 8;

/// Adds their rules, and a line for the latest work of each.
pub fn add_neighbours(project: &Project, brief: &mut Brief) {
    for root in roots_of(project).iter().take(MAX_NEIGHBOURS) {
        let Ok(there) = Project::open(&project.env, root).map(|it| project.beside(it)) else {
            continue;
        };
        if there.data != project.data
            && !there.is_off()
            && !project.is_late()
            && let Ok(store) = Store::open(&there)
        {
            let name = project.shorten(&there.root);
            let placed = |rule: Quoted| Quoted {
                text: format!("In {name}: {}", rule.text),
                ..rule
            };
            brief
                .rules
                .extend(rules_in_force(&store).into_iter().map(placed));
            brief
                .others
                .extend(latest_work(&Selector::catch_up(&store), &name));
        }
    }
}

/// The most recently used first.
fn roots_of(project: &Project) -> Vec<PathBuf> {
    let mut inside = Vec::new();
    if project.worktree.is_none() && project.env.home.as_ref() != Some(&project.root) {
        inside = Registration::all(&project.env);
        inside.retain(|(_, known)| {
            known
                .path
                .ancestors()
                .skip(1)
                .take(2)
                .any(|it| it == project.root)
        });
        inside.sort_by_cached_key(|(data, _)| {
            std::cmp::Reverse(data.metadata().ok().map(|it| disk::modified(&it)))
        });
    }
    let inside = inside.into_iter().map(|(_, known)| known.path);
    project.other_roots.iter().cloned().chain(inside).collect()
}

fn latest_work(selector: &Selector, folder: &str) -> Option<OtherWork> {
    let choice = selector.latest();
    let worker = choice.last_worker().map(|(session, _)| session);
    let (reference, title, at) = match choice.goal {
        Some(goal) => {
            let saved = choice
                .checkpoints
                .first()
                .map_or(goal.at(), |saved| saved.at());
            (goal.reference(), goal.summary.title.clone(), saved)
        }
        None => (
            Ref::to(&worker?.id),
            main_request(&choice.work())?,
            worker?.heartbeat,
        ),
    };
    Some(OtherWork {
        reference,
        title,
        branch: selector.store.project.branch.clone(),
        worktree: None,
        state: format!("in {folder} (`crumbs -C \"{folder}\" resume` has its brief)"),
        next: String::new(),
        at,
    })
}
