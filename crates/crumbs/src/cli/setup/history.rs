//! The offer to read this project's earlier sessions. Everything works without them, so this step
//! cannot fail `setup`.

use crumbtrail_app::{Import, Imported, import};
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

pub fn offer(ui: &Ui, context: &Context, consent: &Consent) {
    let Ok(project) = context.project() else {
        return;
    };
    let Ok(found) = import(&project, &Import::default(), false, |_| {}) else {
        return;
    };
    let mut messages = Vec::new();
    if let count @ 1.. = sessions(&found) {
        let what = format!("{} in this project", text::count(count, "earlier session"));
        let transcripts = Import {
            only_transcripts: true,
            ..Import::default()
        };
        messages.push(if consent.dry_run {
            format!("Setup would also read {what}.")
        } else if !consent.yes
            && ui.confirm(&format!("Read {what}, for resume and recall?")) != Some(true)
        {
            format!("`crumbs import` reads {what}.")
        } else {
            match apply(&project, &transcripts) {
                Ok(read) => format!(
                    "Read {} in this project.",
                    text::count(sessions(&read), "earlier session")
                ),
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
