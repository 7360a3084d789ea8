//! Agents' earlier sessions, as the trails that hooks would have left.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crumbtrail_core::git::Worktree;
use crumbtrail_core::{Env, Project, Result, Session, disk};
use crumbtrail_embed::Progress;
use crumbtrail_hosts::history::{self, Transcript, User};
use crumbtrail_model::Ref;
use crumbtrail_model::observed::Runtime;
use crumbtrail_model::text;
use crumbtrail_model::trail::Event;
use crumbtrail_sessions::{
    Followed, TrailFile, follow_transcript, forgotten_at, has_expired, remove_session, trail_of,
};

use super::replay::{Replayed, replay_transcript};
use super::report::{Effect, ImportedSession, ImportedSource};

/// Those of sessions in `folders`, but not in another project that lies within them.
pub fn transcripts_found(project: &Project, folders: &[PathBuf]) -> Vec<Transcript> {
    let Some(home) = &project.env.home else {
        return Vec::new();
    };
    let var = project.env.var;
    let owns_subfolders =
        project.worktree.is_some() || !disk::resolve(home).starts_with(&project.root);
    let is_ours = |folder: &Path| {
        let mut between = folder
            .ancestors()
            .take_while(|above| !folders.iter().any(|own| own == above));
        between.all(|above| owns_subfolders && Worktree::at(above).is_none())
    };
    history::find(&User { home, var }, folders, is_ours)
}

/// Each project on this machine that an agent has had a session in, unless it is switched off or its folder is gone.
pub fn projects_with_sessions(env: &Env) -> Vec<Project> {
    let Some(home) = &env.home else {
        return Vec::new();
    };
    // Every path starts with the empty one.
    let all = history::find(&User { home, var: env.var }, &[PathBuf::new()], |_| true);
    let folders: BTreeSet<_> = all.into_iter().filter_map(|it| it.folder).collect();
    let projects = folders
        .iter()
        .filter(|it| it.is_dir())
        .filter_map(|it| Project::open(env, it).ok());
    let mut seen = BTreeSet::new();
    projects
        .filter(|it| !it.is_off() && seen.insert(it.main_root()))
        .collect()
}

/// One report for each host. A transcript that `is_named` is taken however old it is, unless it was forgotten.
pub fn take_transcripts(
    project: &Project,
    transcripts: Vec<Transcript>,
    folders: &[PathBuf],
    is_named: bool,
    write: bool,
    mut progress: impl FnMut(Progress),
) -> Result<Vec<ImportedSource>> {
    let is_recent = |transcript: &Transcript| !has_expired(project, transcript.modified);
    let (mut done, total) = (
        0,
        transcripts.iter().map(|transcript| transcript.bytes).sum(),
    );
    let mut reports = Vec::new();
    for host in crumbtrail_hosts::HOSTS {
        let own: Vec<_> = transcripts
            .iter()
            .filter(|t| t.host.name() == host.name())
            .collect();
        let mut report = ImportedSource::new(
            host.name(),
            host.title(),
            project.shorten(&common_path(&own)),
        );
        let mut forgotten = 0;
        for transcript in &own {
            let id = Session::new(&transcript.session, None, Runtime::default()).id;
            let trail = trail_of(project, &id);
            let mut effect = effect_on(&trail, transcript);
            let is_forgotten = forgotten_at(project, &id).is_some();
            if effect.is_change() && (is_forgotten || !(is_recent(transcript) || is_named)) {
                forgotten += usize::from(is_forgotten);
                effect = Effect::Skipped;
            } else if write && is_from_hooks(&trail) {
                follow_transcript(
                    project,
                    &Followed {
                        trail: &trail,
                        host: Some(transcript.host),
                        transcript: transcript.path.to_str(),
                        now: transcript.modified,
                    },
                );
            } else if effect.is_change() && write {
                match replay_transcript(project, transcript, folders) {
                    // All of it was said while the project was off.
                    Ok(replayed) if replayed.is_empty() => effect = Effect::Skipped,
                    Ok(Replayed {
                        entries,
                        lines,
                        cursor,
                    }) => {
                        remove_session(project, &trail)?;
                        trail.conversation().advance(None, &lines, &cursor)?;
                        let heartbeat =
                            entries.last().map_or(transcript.modified, |entry| entry.at);
                        trail
                            .tail()?
                            .append(&entries, heartbeat.min(project.now()))?;
                    }
                    Err(error) => {
                        report.remarks.push(format!(
                            "{} is left out: {error}",
                            transcript.path.display()
                        ));
                        effect = Effect::Skipped;
                    }
                }
            }
            let reference = Ref::to(&id);
            report.sessions.push(ImportedSession { reference, effect });
            done += transcript.bytes;
            progress(Progress { done, total });
        }
        if forgotten > 0 {
            let sessions = text::count(forgotten, "forgotten session");
            report.remarks.push(format!("{sessions} left out"));
        }
        if let Some(days) = project.config().trail_days
            && let old @ 1.. = own
                .iter()
                .filter(|transcript| !is_recent(transcript))
                .count()
        {
            report.remarks.push(format!(
                "{} ended over {} ago, and sessions are not kept that long; to keep them, raise or remove `trail_days` in {}",
                text::count(old, "session"),
                text::count(days as usize, "day"),
                project.env.config_file().display()
            ));
        }
        reports.extend((!own.is_empty()).then_some(report));
    }
    Ok(reports)
}

fn is_from_hooks(trail: &TrailFile) -> bool {
    trail.entries().iter().any(|entry| entry.key.is_some())
}

/// A trail that hooks have written to is the better one, and only gets its conversation filled in.
/// One that was imported is made anew once its transcript has grown.
fn effect_on(trail: &TrailFile, transcript: &Transcript) -> Effect {
    let entries = trail.entries();
    let read = entries
        .iter()
        .flat_map(|entry| &entry.events)
        .find_map(|event| match event {
            Event::Transcript { path, cursor } => Some((Path::new(path), *cursor)),
            _ => None,
        });
    match read {
        _ if entries.is_empty() => Effect::New,
        _ if trail.conversation().cursor().is_none() => Effect::Updated,
        _ if is_from_hooks(trail) => Effect::Unchanged,
        Some((path, bytes)) if path == transcript.path && bytes != transcript.bytes => {
            Effect::Updated
        }
        _ => Effect::Unchanged,
    }
}

/// The one file, or the folder that holds them all.
fn common_path(transcripts: &[&Transcript]) -> PathBuf {
    let mut above = transcripts
        .first()
        .into_iter()
        .flat_map(|first| first.path.ancestors());
    above
        .find(|above| transcripts.iter().all(|t| t.path.starts_with(above)))
        .unwrap_or(Path::new(""))
        .into()
}
