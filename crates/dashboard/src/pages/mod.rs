//! The pages, one file each, and the way from an address to one of them.

mod banner;
mod cards;
mod conversation;
mod details;
mod goal;
mod home;
mod icon;
mod lists;
mod notes;
mod overviews;
mod parts;
mod prompt;
mod recall;
mod resume;
mod sessions;
mod settings;
mod shell;
mod sidebar;

use crumbtrail_app::{Absence, Watched, absence_of, current_checkout, look_into, watched_projects};
use crumbtrail_core::{Env, Project, Result};
use crumbtrail_model::Kind;
use crumbtrail_work::{ListedGoal, goal_on_offer, list_goals};
use maud::Markup;

use crate::address::{Address, Page};
use crate::{Editor, stored};
use icon::Icon;
use shell::{Body, Shell};

pub use shell::{locked, nowhere, redirect};

/// What lasts from one request to the next.
pub struct Site {
    pub env: Env,
    editor: Editor,
    overviews: overviews::Overviews,
    last_recall: recall::LastAnswer,
}

/// The project that a request is about.
struct Here<'a> {
    project: &'a Project,
    name: String,
    address: Address,
    /// The whole roadmap.
    goals: Vec<ListedGoal>,
}

impl Site {
    pub fn new(env: Env, editor: Editor) -> Self {
        Self {
            env,
            editor,
            overviews: overviews::Overviews::default(),
            last_recall: recall::LastAnswer::default(),
        }
    }

    /// Where there is nothing to show the page says why, and stays live: that may change.
    pub fn render(&self, address: Address) -> Markup {
        let all = watched_projects(&self.env);
        let Some(id) = &address.project else {
            return self.without_project(&all, &address, home::page(self, &all, &address));
        };
        let Some(watched) = all.iter().find(|watched| watched.id == *id) else {
            let (title, why) = match absence_of(&self.env, id) {
                Absence::NothingRecorded => (
                    "Nothing is recorded here yet",
                    "This page fills as soon as an agent works in the project, or you save something there.",
                ),
                Absence::Off => (
                    "This project is switched off",
                    "To switch it on, run `crumbs on` in its folder.",
                ),
                Absence::FolderGone => (
                    "This project's folder is gone",
                    "If it has moved, run `crumbs projects --scan .` in its new place.",
                ),
            };
            let body = Body::notice(title, parts::rich(why));
            return self.without_project(&all, &address, body);
        };
        let linked = (address.worktree.as_ref()).and_then(|key| look_into(&watched.project, key));
        let project = linked.as_ref().unwrap_or(&watched.project);
        let mut here = Here {
            name: stored::line(&watched.name),
            address: Address {
                worktree: current_checkout(project).key,
                ..address
            },
            goals: Vec::new(),
            project,
        };
        let body = here.body(self).unwrap_or_else(|error| {
            Body::notice("This cannot be shown", parts::rich(&error.to_string()))
        });
        let shell = Shell {
            place: &here.name,
            sidebar: sidebar::of_project(&all, &here),
            details: (here.address.item.as_ref()).map(|item| details::panel(&here, item)),
            address: &here.address,
            editor: &self.editor,
        };
        shell.around(Body {
            title: format!("{} · {}", body.title, here.name),
            ..body
        })
    }

    fn without_project(&self, all: &[Watched], address: &Address, body: Body) -> Markup {
        let shell = Shell {
            place: "Crumbtrail",
            sidebar: sidebar::of_home(all),
            details: None,
            editor: &self.editor,
            address,
        };
        shell.around(body)
    }
}

impl Here<'_> {
    /// Also completes the address, with the goal or page that stands in for one left out.
    fn body(&mut self, site: &Site) -> Result<Body> {
        self.goals = list_goals(self.project, true)?;
        let address = &mut self.address;
        if address.page.is_none() && address.goal.is_none() {
            address.goal = goal_on_offer(self.project)?.map(|goal| goal.id);
        }
        match (address.page, address.goal.clone()) {
            (None, Some(id)) => goal::page(self, &id),
            (None | Some(Page::Resume), _) => {
                address.page = Some(Page::Resume);
                resume::page(self)
            }
            (Some(Page::Sessions), _) => match address.session.clone() {
                Some(id) => conversation::page(self, &id),
                None => sessions::page(self),
            },
            (Some(Page::Rules), _) => cards::page(self, Kind::Rule),
            (Some(Page::Decisions), _) => cards::page(self, Kind::Decision),
            (Some(Page::DeadEnds), _) => cards::page(self, Kind::DeadEnd),
            (Some(Page::Ideas), _) => cards::page(self, Kind::Idea),
            (Some(Page::Notes), _) => notes::page(self),
            (Some(Page::Recall), _) => recall::page(self, &site.last_recall),
        }
    }

    fn listed(&self, id: &str) -> Option<&ListedGoal> {
        let mut goals = self.goals.iter();
        goals.find(|goal| goal.located.reference.id == id)
    }
}
