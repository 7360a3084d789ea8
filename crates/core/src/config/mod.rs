//! The two `config.toml` files: the repository's, and the user's.
//!
//! The repository's comes from whoever can push to it, so it has no key that could name a server,
//! a model endpoint or a program.

mod agents;
mod file;
mod models;

pub use agents::own_arguments;
pub use file::{ConfigFile, FORMAT, is_key};
pub use models::{EmbedderSetting, ModelSetting, Server, Settings};

use std::path::Path;

use crumbtrail_model::brief;
use toml_edit::Item;

use crate::files;

#[derive(Debug)]
pub struct Config {
    pub name: Option<String>,
    pub private_plans: bool,
    /// No record may be committed or leave the machine.
    pub sensitive: bool,
    pub brief_bytes: usize,
    /// `None` keeps sessions until they are forgotten.
    pub trail_days: Option<i64>,
    /// The project's key on a team server.
    pub team_project: Option<String>,
    pub shared: ConfigFile,
    pub user: ConfigFile,
}

impl Config {
    pub fn read(shelf: &Path, data: &Path) -> Self {
        let mut shared = if shelf.is_symlink() {
            ConfigFile::default()
        } else {
            ConfigFile::read(&shelf.join(files::CONFIG), false)
        };
        let mut user = ConfigFile::read(&data.join(files::CONFIG), true);
        // Only for its problems: the models belong to the user, and are read where they are used.
        Settings::read(&mut user);
        let private_plans = shared.value("private_plans", "true or false", Item::as_bool);
        // If the file may have asked for privacy and cannot be understood, privacy it is.
        let private_plans = private_plans.unwrap_or(!shared.problems.is_empty());
        let sizes = brief::MIN_BYTES as i64..=brief::MAX_BYTES as i64;
        let brief_bytes = [&mut user, &mut shared].map(|f| f.number("brief_bytes", sizes.clone()));
        let brief_bytes = brief_bytes.into_iter().flatten().next();
        Self {
            name: shared.value("name", "a text", |item| item.as_str().map(str::to_owned)),
            private_plans,
            sensitive: shared.has_mark(),
            brief_bytes: brief_bytes.map_or(brief::DEFAULT_BYTES, |bytes| bytes as usize),
            trail_days: user.number("trail_days", 1..=3650),
            team_project: shared.value("team_project", "a text", |item| {
                item.as_str().map(|key| key.trim().to_owned())
            }),
            shared,
            user,
        }
    }
}
