//! The git merge driver for records.

use std::fs;
use std::path::Path;

use crumbtrail_core::{Error, Project, Result, disk};
use crumbtrail_model::Doc;
use crumbtrail_model::{merge, record};

pub const MERGE_DRIVER_KEY: &str = "merge.crumbs.driver";

/// The command that git runs to merge a record. If `program` is gone or declines, git's own merge
/// takes over; a driver that merely failed would keep our side and leave no markers.
pub fn merge_driver(program: &Path) -> String {
    let program = program
        .display()
        .to_string()
        .replace(std::path::MAIN_SEPARATOR, "/");
    let quoted = program.replace('\'', r"'\''").replace('%', "%%");
    format!(
        "'{quoted}' merge-driver %O %A %B 2>/dev/null || git merge-file -L ours -L base -L theirs %A %O %B"
    )
}

/// Merges into `ours`. Returns false, with nothing changed, for files that it must not rewrite.
pub fn merge_files(base: &Path, ours: &Path, theirs: &Path) -> Result<bool> {
    let read = |path: &Path| {
        let size = fs::metadata(path).map_err(Error::io("read", path))?.len();
        let bytes = (size <= record::MAX_BYTES)
            .then(|| fs::read(path))
            .transpose();
        Ok::<_, Error>(
            bytes
                .map_err(Error::io("read", path))?
                .map(|bytes| Doc::from_bytes(&bytes)),
        )
    };
    let merged = match (read(base)?, read(ours)?, read(theirs)?) {
        (Some(base), Some(ours), Some(theirs)) => {
            merge::merge(&base, &ours, &theirs, jiff::Timestamp::now())
        }
        _ => None,
    };
    merged.map_or(Ok(false), |merged| {
        disk::replace(ours, &merged.to_bytes()).map(|()| true)
    })
}

/// Whether this is a git repository and its configuration now names the driver.
pub fn register_merge_driver(project: &Project) -> bool {
    let driver = merge_driver(&project.env.program);
    project.git().is_some_and(|git| {
        git.config(MERGE_DRIVER_KEY).as_ref() == Some(&driver)
            || git.set_config(MERGE_DRIVER_KEY, &driver).is_some()
    })
}
