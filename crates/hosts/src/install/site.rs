//! What a host needs installed, and the operations on its settings at one scope.

use std::path::{Path, PathBuf};

use crumbtrail_model::text::digest;
use serde_json::{Value, json};

use super::disk::{self, Audience};
use super::entry::{Entry, Placed};
use super::hook_switch;
use super::plan::{Draft, Drafts, Original};
use super::receipt::Drawer;
use super::{
    Error, Installed, InstalledHook, Machine, Part, Plan, Problem, Program, Scope, format,
};

const NOT_PORTABLE: &str = "These files name a path on your machine. Before you commit them, put \
                            this `crumbs` on your PATH and set them up again.";

const BESIDE_PLUGIN: &str =
    "Our plugin is installed too. Nothing arrives twice, but either is enough.";

pub struct Installer {
    /// The value of `--agent`, and the name of the host's program.
    pub name: &'static str,
    /// The folder of the user's settings.
    pub(super) folder: fn(&Machine) -> PathBuf,
    pub(super) entries: fn(&Site) -> Vec<Placed>,
    /// Why the host would not heed the file with this path and text.
    pub(super) obstacles: fn(&Path, &str) -> Vec<String>,
    /// The folders of a work tree whose settings can switch off the user's own hooks too.
    pub(super) switch_folders: &'static [&'static str],
    /// What the user has to do once these parts are installed.
    pub(super) next_steps: fn(&Scope, &[Part]) -> Vec<&'static str>,
    /// Further edits that the removal of the hooks calls for.
    pub(super) after_hook_removal: Option<FollowUp>,
    /// Whether it reads settings in a work tree.
    pub has_project_scope: bool,
    /// Whether a project's MCP server is sure to start wherever a plugin's does.
    pub starts_project_servers: bool,
    /// Whether the user has installed our plugin, which needs no `setup`.
    pub(super) has_plugin: fn(&Machine) -> bool,
    pub(super) start_event: &'static str,
}

type FollowUp = fn(&Site, &Installed, &mut Drafts) -> Result<(), Error>;

impl Installer {
    /// A host that needs nothing but its entries.
    pub(super) const fn plain(
        name: &'static str,
        folder: fn(&Machine) -> PathBuf,
        entries: fn(&Site) -> Vec<Placed>,
    ) -> Self {
        Self {
            name,
            folder,
            entries,
            obstacles: |_, _| Vec::new(),
            switch_folders: &[],
            next_steps: |_, _| Vec::new(),
            after_hook_removal: None,
            has_project_scope: true,
            starts_project_servers: false,
            has_plugin: |_| false,
            start_event: "SessionStart",
        }
    }

    /// The name that people know the host by.
    pub fn title(&self) -> &'static str {
        crate::find(self.name).map_or(self.name, |host| host.title())
    }

    /// Whether the host is on this machine. Editors bring their own copy, which is on no `PATH`
    /// but leaves the same folder.
    pub fn is_present(&self, machine: &Machine) -> bool {
        (self.folder)(machine).is_dir() || machine.find_program(self.name).is_some()
    }

    /// What the host tells a hook when a new session starts in `folder`.
    pub fn sample_start(&self, session: &str, folder: &str) -> Value {
        json!({
            "hook_event_name": self.start_event,
            "source": "startup",
            "session_id": session,
            "cwd": folder,
        })
    }
}

pub struct Site<'a> {
    pub installer: &'static Installer,
    pub scope: Scope,
    pub(super) machine: &'a Machine,
    pub(super) program: Program,
}

impl<'a> Site<'a> {
    pub fn new(installer: &'static Installer, machine: &'a Machine, scope: Scope) -> Self {
        Self {
            installer,
            program: Program::choose(machine, &scope),
            scope,
            machine,
        }
    }

    /// Adds these parts, or points them at this binary. Parts left out stay as they are.
    pub fn plan_install(&self, parts: &[Part]) -> Result<Plan, Error> {
        let mut drafts = self.drafts();
        for Placed { path, entry } in self.entries(parts) {
            let draft = drafts.open(&path)?;
            let is_new = entry
                .remove(draft.text(), "")
                .is_ok_and(|rest| rest == draft.text());
            let verb = if is_new { "add" } else { "update" };
            let summary = format!("{verb} {}: {}", entry.title(), entry.detail());
            draft.edit(summary, |text| entry.add(text))?;
        }
        // A server without hooks, and without a receipt, was entered by hand.
        let is_first = self.inspect().is_ok_and(|found| found.hooks.is_empty());
        let mut notes = Vec::new();
        for draft in drafts.iter_mut() {
            if is_first && draft.receipt.is_none() {
                draft.users_own = draft.before.clone().unwrap_or_default();
            }
            draft.original = Some(self.original(draft));
            let obstacles = (self.installer.obstacles)(&draft.path, draft.text());
            notes.extend(obstacles.into_iter().map(|obstacle| obstacle + "."));
        }
        if self.scope != Scope::User && !self.program.is_bare() {
            notes.push(NOT_PORTABLE.to_owned());
        }
        let changes = drafts.into_changes()?;
        if !changes.is_empty() {
            let steps = (self.installer.next_steps)(&self.scope, parts);
            notes.extend(steps.into_iter().map(str::to_owned));
            notes.extend(
                (self.installer.has_plugin)(self.machine).then(|| BESIDE_PLUGIN.to_owned()),
            );
        }
        Ok(Plan { changes, notes })
    }

    /// Removes these parts. A file that nobody else has changed gets its old bytes back.
    pub fn plan_uninstall(&self, parts: &[Part]) -> Result<Plan, Error> {
        let installed = self.inspect_parts(parts)?;
        // A permission that names somebody else's server is theirs too.
        let parts: Vec<_> = parts
            .iter()
            .copied()
            .filter(|part| *part != Part::Mcp || !installed.clash)
            .collect();

        let (mut drafts, mut notes) = (self.drafts(), Vec::new());
        for Placed { path, entry } in self.entries(&parts) {
            let summary = format!("remove {}", entry.title());
            let draft = drafts.open(&path)?;
            let before = draft.users_own.clone();
            if is_users_server(&*entry, &before) {
                notes.push(format!(
                    "The MCP server in {} stays, since `setup` did not add it.",
                    path.display()
                ));
            }
            draft.edit(summary, |text| remove_ours(&*entry, text, &before))?;
        }
        for draft in drafts
            .iter_mut()
            .filter(|draft| draft.before != draft.after)
        {
            let original = self.original(draft);
            if self.without_entries(draft, draft.text(), &draft.users_own) == draft.text() {
                draft.after.clone_from(&original.0);
            }
            // The receipt also stays while it tells the user's own entries from ours.
            if self.without_entries(draft, draft.text(), "") != draft.text() {
                draft.original = Some(original);
            }
        }
        if let Some(follow_up) = self.installer.after_hook_removal {
            follow_up(self, &installed, &mut drafts)?;
        }
        Ok(Plan {
            changes: drafts.into_changes()?,
            notes,
        })
    }

    pub fn inspect(&self) -> Result<Installed, Error> {
        self.inspect_parts(Part::ALL)
    }

    /// What our plugin starts, if the user has installed it.
    pub fn plugin_hook(&self) -> Option<InstalledHook> {
        let hook = InstalledHook::direct(Program::bare(), self.installer.name);
        (self.installer.has_plugin)(self.machine).then_some(hook)
    }

    /// Whether this user's `setup` wrote the entries here, as opposed to a teammate's.
    pub fn was_set_up_here(&self) -> bool {
        self.entries(Part::ALL).iter().any(|Placed { path, .. }| {
            Drawer::of(&self.machine.backups(), &disk::resolve(path))
                .receipt()
                .is_some()
        })
    }

    /// Whether all that is here is a server that the user entered by hand.
    pub fn has_only_users_server(&self) -> bool {
        let found = self.inspect().unwrap_or_default();
        found.server.is_some() && found.hooks.is_empty() && !self.was_set_up_here()
    }

    /// The host's name for people, and the scope unless it is the usual one.
    pub fn title(&self) -> String {
        let scope = if self.scope == Scope::User {
            ""
        } else {
            " (project)"
        };
        format!("{}{scope}", self.installer.title())
    }

    /// What in the work tree at `root` switches these hooks off, whichever scope they have.
    pub fn obstacles_in(&self, root: &Path) -> Vec<String> {
        let folders = self.installer.switch_folders.iter();
        let found = folders.filter_map(|folder| hook_switch::in_folder(&root.join(folder)));
        found.collect()
    }

    /// The user's settings folder, or the project's, which has this name.
    pub(super) fn folder(&self, in_project: &str) -> PathBuf {
        match &self.scope {
            Scope::User => (self.installer.folder)(self.machine),
            Scope::Project(root) => root.join(in_project),
        }
    }

    fn inspect_parts(&self, parts: &[Part]) -> Result<Installed, Error> {
        let mut installed = Installed::default();
        for Placed { path, entry } in self.entries(parts) {
            let text = disk::read(&path)?.unwrap_or_default();
            entry
                .inspect(&text, &mut installed)
                .map_err(|problem| problem.at(&path))?;
            installed
                .obstacles
                .extend((self.installer.obstacles)(&path, &text));
        }
        installed.obstacles.dedup();
        Ok(installed)
    }

    /// The file as it would be had we never touched it, with everybody else's changes kept.
    fn original(&self, draft: &Draft) -> Original {
        let Some(text) = &draft.before else {
            return Original(None);
        };
        let rest = self.without_entries(draft, text, &draft.users_own);
        Original(match &draft.receipt {
            Some(receipt) if receipt.written == digest(text) => receipt.original.clone(),
            Some(receipt) if receipt.original.is_none() && format::is_blank(&rest) => None,
            // All of it was ours.
            _ if rest.is_empty() && !text.is_empty() => None,
            _ => Some(rest),
        })
    }

    fn without_entries(&self, draft: &Draft, text: &str, users_own: &str) -> String {
        let in_file = self
            .entries(Part::ALL)
            .into_iter()
            .filter(|it| it.path == draft.path);
        // A section that is too malformed to edit holds nothing that we put there.
        in_file.fold(text.to_owned(), |text, it| {
            remove_ours(&*it.entry, &text, users_own).unwrap_or(text)
        })
    }

    fn entries(&self, parts: &[Part]) -> Vec<Placed> {
        let mut entries = (self.installer.entries)(self);
        entries.retain(|placed| parts.contains(&placed.entry.part()));
        entries
    }

    fn drafts(&self) -> Drafts {
        let audience = match self.scope {
            Scope::User => Audience::Owner,
            Scope::Project(_) => Audience::Anyone,
        };
        Drafts::new(self.machine.backups(), audience)
    }
}

/// Whether `entry` is a server which the user had `before` our first edit.
fn is_users_server(entry: &dyn Entry, before: &str) -> bool {
    let mut had = Installed::default();
    entry.inspect(before, &mut had).is_ok() && had.server.is_some()
}

fn remove_ours(entry: &dyn Entry, text: &str, before: &str) -> Result<String, Problem> {
    if is_users_server(entry, before) {
        return Ok(text.to_owned());
    }
    entry.remove(text, before)
}
