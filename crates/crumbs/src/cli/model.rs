use std::path::PathBuf;

use crumbtrail_core::Error;
use crumbtrail_embed::LocalEmbedder;
use crumbtrail_recall::Models;
use serde::Serialize;

use super::progress;
use crate::context::Context;
use crate::report::{Report, Result};
use crate::ui::Ui;
use crate::view::{NAME, PLAIN, Page, View};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Download the model (91 MB), or check and repair it
    ///
    /// It goes into the data folder, or into CRUMBS_MODELS if that is set.
    Fetch {
        /// A mirror or a folder with vocab.txt and model.safetensors, in place of huggingface.co
        #[arg(long, value_name = "URL|DIR")]
        from: Option<String>,
    },
}

pub fn run(ui: &mut Ui, context: &Context, Command::Fetch { from }: Command) -> Result {
    let from = from.map(|from| {
        if from.contains("://") {
            from
        } else {
            context.folder.join(from).display().to_string()
        }
    });
    ui.show(&fetch(&Models::of(&context.env), from.as_deref())?)
}

pub fn fetch(models: &Models, from: Option<&str>) -> Result<Fetched> {
    let bar = progress::bar("Model {wide_bar} {decimal_bytes}/{decimal_total_bytes}");
    models.fetch(from, bar).map_err(|error| match error {
        Error::Model(_) => Report::from(error)
            .hint("try `crumbs model fetch` again, or give it a mirror or a folder with --from"),
        other => other.into(),
    })?;
    Ok(Fetched {
        model: LocalEmbedder::MODEL,
        folder: models.files().folder().to_owned(),
    })
}

#[derive(Serialize)]
pub struct Fetched {
    model: &'static str,
    folder: PathBuf,
}

impl View for Fetched {
    fn write(&self, page: &mut Page) {
        let folder = self.folder.display().to_string();
        page.line(&[
            (PLAIN, "The model is checked and ready in "),
            (NAME, &folder),
        ]);
    }
}
