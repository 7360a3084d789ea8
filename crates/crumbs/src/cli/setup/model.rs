//! The last step of `setup`. Everything works without the model, so this step cannot fail it.

use crumbtrail_recall::{Embedding, Models};

use super::Consent;
use crate::cli::model::fetch;
use crate::context::Context;
use crate::ui::Ui;

const WHAT: &str = "the model for searching by meaning (91 MB)";

pub fn offer(ui: &Ui, context: &Context, consent: &Consent) {
    let models = Models::of(&context.env);
    if !matches!(
        models.embedding(),
        Ok(Embedding::Local { installed: false })
    ) {
        return;
    }
    let folder = models.files().folder().display().to_string();
    let message = if consent.dry_run {
        format!("Setup would also download {WHAT} into {folder}.")
    } else if !consent.yes && ui.confirm(&format!("Download {WHAT}?")) != Some(true) {
        format!("`crumbs model fetch` downloads {WHAT}.")
    } else if let Err(report) = fetch(&models, None) {
        // Worth saying even to a script.
        return ui.say(&format!(
            "The model was not downloaded: {}\n\
             Recall searches by words alone until `crumbs model fetch` succeeds.",
            report.message
        ));
    } else {
        format!("Downloaded {WHAT} into {folder}.")
    };
    if !ui.json {
        ui.say(&message);
    }
}
