//! A progress bar on standard error. It is drawn only on a terminal, and leaves nothing behind.

use crumbtrail_embed::Progress;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Something to call with each step. `template` is indicatif's.
pub fn bar(template: &str) -> impl FnMut(Progress) {
    let style = ProgressStyle::with_template(template);
    let bar = ProgressBar::no_length()
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_finish(ProgressFinish::AndClear);
    move |Progress { done, total }| {
        bar.set_length(total);
        bar.set_position(done);
    }
}

pub fn embedding() -> impl FnMut(Progress) {
    bar("Embedding {wide_bar} {pos}/{len}, {eta} left")
}
