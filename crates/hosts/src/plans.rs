//! Plans. In plan mode an agent writes one to a file in the host's own folder, such as
//! `~/.claude/plans/`. That is the one file whose content is kept.

use crumbtrail_model::conversation::{Kind, Message};

pub(crate) fn message(plan: &str, file: Option<&str>) -> Message {
    let place = file.map_or_else(String::new, |file| format!("(In {file})\n"));
    Message::new(Kind::Plan, place + plan)
}

pub(crate) fn is_plan_file(host_folder: &str, path: &str) -> bool {
    let mut folders = path.rsplit(['/', '\\']).skip(1);
    folders.next() == Some("plans") && folders.any(|folder| folder == host_folder)
}

/// The plan that a write of `content` to `path` made, if that is a plan's file.
pub(crate) fn written(
    host_folder: &str,
    path: Option<&str>,
    content: Option<&str>,
) -> Option<Message> {
    let path = path.filter(|path| is_plan_file(host_folder, path))?;
    Some(message(content?, Some(path)))
}
