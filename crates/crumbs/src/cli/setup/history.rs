//! The offer to read agents' earlier sessions. Everything works without them, so this step
//! cannot fail `setup`.

use crumbtrail_app::{Import, Imported, import, projects_with_sessions};
use crumbtrail_model::text;
use crumbtrail_sessions::days_kept;

use super::Consent;
use crate::cli::import::apply;
use crate::context::Context;
use crate::ui::Ui;

pub fn what_is_kept(context: &Context) -> String {
    let how_long = match context
        .project()
        .ok()
        .and_then(|project| days_kept(&project))
    {
        Some(days) => format!("for {} (`trail_days`)", text::count(days, "day")),
        None => "until you `crumbs forget` it".to_owned(),
    };
    format!(
        "Hooks keep each session's conversation, with secrets masked, in {} {how_long}. \
         They keep no file contents. `crumbs off` stops them in a project.",
        context.env.data.display()
    )
}

pub fn offer(ui: &Ui, context: &Context, consent: &Consent, all_projects: bool) {
    let Ok(here) = context.project() else {
        return;
    };
    let Ok(found) = import(&here, &Import::default(), false, |_| {}) else {
        return;
    };
    let transcripts = Import {
        only_transcripts: true,
        ..Import::default()
    };
    let (projects, count, place, command) = if all_projects {
        let mut projects = projects_with_sessions(&context.env);
        let mut count = 0;
        projects.retain(|project| {
            let own = import(project, &transcripts, false, |_| {}).map_or(0, |it| sessions(&it));
            count += own;
            own > 0
        });
        let place = text::count(projects.len(), "project");
        (projects, count, place, "crumbs import --all-projects")
    } else {
        (
            vec![here],
            sessions(&found),
            "this project".to_owned(),
            "crumbs import",
        )
    };
    let mut messages = Vec::new();
    if count > 0 {
        let what = |count| format!("{} in {place}", text::count(count, "earlier session"));
        let question = format!("Read {}, for briefs and searches?", what(count));
        messages.push(if consent.dry_run {
            format!("Setup would also read {}.", what(count))
        } else if !consent.yes && ui.confirm(&question) != Some(true) {
            format!("`{command}` reads {}.", what(count))
        } else {
            let read = projects
                .iter()
                .map(|it| apply(it, &transcripts).map(|read| sessions(&read)));
            match read.sum() {
                Ok(count) => format!("Read {}.", what(count)),
                // Worth saying even to a script.
                Err(report) => {
                    return ui.say(&format!(
                        "Earlier sessions were not read: {}",
                        report.message
                    ));
                }
            }
        });
    }
    // Records can end up in the repository, so they get a preview of their own.
    let others = found
        .sources
        .iter()
        .filter(|source| source.sessions.is_empty() && source.has_changes());
    let others: Vec<_> = others.map(|source| source.path.as_str()).collect();
    if !others.is_empty() {
        messages.push(format!("`crumbs import` brings in {}.", others.join(", ")));
    }
    if !ui.json {
        messages.iter().for_each(|message| ui.say(message));
    }
}

fn sessions(imported: &Imported) -> usize {
    imported
        .sessions()
        .filter(|session| session.effect.is_change())
        .count()
}
