//! Tells an open page, by server-sent events, that what it shows has changed.
//!
//! The file system's events only wake the watcher; the projects' stamps decide. So a write to an
//! index, an editor's swap file or a spurious event tells nobody anything. With no page open nothing
//! is watched, and while nothing stirs nothing is read.

use std::collections::HashSet;
use std::convert::Infallible;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::time::{Duration, SystemTime};

use axum::extract::{RawQuery, State};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use crumbtrail_app::{annotated_code, change_stamp, folders_to_watch, look_into, watched_projects};
use crumbtrail_core::Env;
use notify::{RecommendedWatcher, RecursiveMode, Watcher};

use crate::address::{Address, Page};
use crate::pages::Site;

/// An operation writes several files; this lets it finish.
const SETTLE: Duration = Duration::from_millis(60);
/// A busy agent touches its trail many times a second. That is worth two looks a second at most.
const REST: Duration = Duration::from_millis(440);
/// How soon a browser tries again once the server is gone: another is about to take over.
const RETRY: Duration = Duration::from_millis(300);
/// How long a watcher may outlive its page.
const LINGER: Duration = Duration::from_secs(2);

pub async fn stream(State(site): State<Arc<Site>>, RawQuery(query): RawQuery) -> Response {
    let address = Address::parse(&query.unwrap_or_default()).unwrap_or_default();
    let (tell, mut changes) = tokio::sync::mpsc::channel(1);
    std::thread::spawn(move || watch(&site.env, &address, &tell));
    let events = futures_util::stream::poll_fn(move |context| {
        let event = |()| Ok::<_, Infallible>(Event::default().retry(RETRY).data("changed"));
        changes.poll_recv(context).map(|change| change.map(event))
    });
    Sse::new(events)
        .keep_alive(KeepAlive::new())
        .into_response()
}

/// The first word comes at once: something may have changed since the page was rendered.
fn watch(env: &Env, address: &Address, tell: &tokio::sync::mpsc::Sender<()>) {
    let (mut alarm, mut told) = (Alarm::new(), None);
    while !tell.is_closed() {
        let Look { stamp, folders } = Look::at(env, address);
        // What changed before a folder was watched has rung no bell.
        let must_look_again = alarm.cover(folders);
        if told.replace(stamp) != Some(stamp) {
            // If the last one is still unsent, it will do for both.
            let _ = tell.try_send(());
        }
        std::thread::sleep(REST);
        while !(must_look_again || alarm.wait(LINGER) || tell.is_closed()) {}
    }
}

/// The state of what a page shows, and where a change to it would happen.
struct Look {
    stamp: u64,
    folders: HashSet<Folder>,
}

#[derive(PartialEq, Eq, Hash)]
struct Folder {
    path: PathBuf,
    /// Whether its subfolders count.
    is_deep: bool,
    /// One that a checkout removes and makes again is another folder, and needs another watch.
    created: Option<SystemTime>,
}

impl Look {
    fn at(env: &Env, address: &Address) -> Self {
        let mut hasher = DefaultHasher::new();
        let mut folders = vec![(env.data.clone(), true)];
        for watched in watched_projects(env) {
            (&watched.id, &watched.name).hash(&mut hasher);
            if address.project.as_ref().is_none_or(|id| *id == watched.id) {
                change_stamp(&watched.project).hash(&mut hasher);
                folders.extend(folders_to_watch(&watched.project));
                if matches!(
                    address.page,
                    Some(Page::Notes | Page::Decisions | Page::DeadEnds)
                ) {
                    let linked = address
                        .worktree
                        .as_ref()
                        .and_then(|key| look_into(&watched.project, key));
                    let (stamp, holders) = annotated_code(&linked.unwrap_or(watched.project));
                    stamp.hash(&mut hasher);
                    folders.extend(holders.into_iter().map(|folder| (folder, false)));
                }
            }
        }
        let folder = |(path, is_deep): (PathBuf, bool)| Folder {
            created: path.metadata().and_then(|folder| folder.created()).ok(),
            path,
            is_deep,
        };
        Self {
            stamp: hasher.finish(),
            folders: folders.into_iter().map(folder).collect(),
        }
    }
}

/// Rings when something stirs in a set of folders.
struct Alarm {
    /// `None` once the system has refused, for lack of watches say. From then on it always rings.
    watcher: Option<RecommendedWatcher>,
    folders: HashSet<Folder>,
    bell: mpsc::Receiver<()>,
}

impl Alarm {
    fn new() -> Self {
        let (ring, bell) = mpsc::sync_channel(1);
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            // Reading is reported too, our own included.
            if !event.is_ok_and(|event| event.kind.is_access()) {
                let _ = ring.try_send(());
            }
        });
        Self {
            watcher: watcher.ok(),
            folders: HashSet::new(),
            bell,
        }
    }

    /// Watches exactly `folders`, and tells whether any of them is new.
    fn cover(&mut self, folders: HashSet<Folder>) -> bool {
        let (Some(watcher), true) = (self.watcher.as_mut(), folders != self.folders) else {
            return false;
        };
        let mut paths = watcher.paths_mut();
        for gone in self.folders.difference(&folders) {
            let _ = paths.remove(&gone.path);
        }
        let added = folders.difference(&self.folders).try_for_each(|folder| {
            let depth = if folder.is_deep {
                RecursiveMode::Recursive
            } else {
                RecursiveMode::NonRecursive
            };
            paths.add(&folder.path, depth)
        });
        if added.and(paths.commit()).is_err() {
            self.watcher = None;
        }
        self.folders = folders;
        true
    }

    /// Whether it rang within `timeout`.
    fn wait(&self, timeout: Duration) -> bool {
        let rang = self.watcher.is_none() || self.bell.recv_timeout(timeout).is_ok();
        if rang {
            std::thread::sleep(SETTLE);
            let _ = self.bell.try_recv();
        }
        rang
    }
}
