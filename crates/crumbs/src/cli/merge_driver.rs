use std::path::PathBuf;

use crumbtrail_app::merge_files;

use crate::report::{Outcome, Result};

/// Merge two versions of a record into the first, as git asks a merge driver to
#[derive(clap::Args)]
pub struct Args {
    base: PathBuf,
    ours: PathBuf,
    theirs: PathBuf,
}

/// Exit code 1 leaves the files as they were, for git's own merge to take over.
pub fn run(args: Args) -> Result {
    let merged = merge_files(&args.base, &args.ours, &args.theirs)?;
    Ok(Outcome::finding_if(!merged))
}
