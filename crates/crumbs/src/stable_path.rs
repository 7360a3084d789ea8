//! The path that settings name for this program, which has to outlast the run that wrote it.
//!
//! `npx`, `uvx` and their kin run the binary from a cache that they may empty at any time. From
//! there it copies itself to the data folder, and has the copy named instead.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crumbtrail_core::{Env, files};

use crate::report::{Report, Result};

/// The folders that npm, pnpm, Yarn, Bun, uv and pipx unpack a package into for a single run.
fn is_fleeting(binary: &Path) -> bool {
    let names: Vec<_> = binary.iter().filter_map(|name| name.to_str()).collect();
    let is_cache = |name: &str| {
        name.trim_start_matches('.')
            .to_lowercase()
            .starts_with("cache")
    };
    let has = |is_it: &dyn Fn(&str) -> bool| names.iter().any(|name| is_it(name));
    let of_runner = |name: &str| {
        let prefixes = ["dlx-", "bunx-", "archive-v", "environments-v"];
        matches!(name, "_npx" | "dlx") || prefixes.iter().any(|prefix| name.starts_with(prefix))
    };
    has(&of_runner) || (has(&|name| name == "pipx") && has(&is_cache))
}

fn copy_in(data: &Path) -> PathBuf {
    let name = format!("crumbs{}", std::env::consts::EXE_SUFFIX);
    data.join(files::BIN).join(name)
}

/// Where this program can be started from later.
pub fn path(data: &Path) -> PathBuf {
    match std::env::current_exe() {
        Ok(binary) if is_fleeting(&binary) => copy_in(data),
        Ok(binary) => binary,
        Err(_) => "crumbs".into(),
    }
}

/// Makes [`path`] true. Call it before that path is written anywhere.
pub fn settle(env: &Env) -> Result<()> {
    let binary = std::env::current_exe()?;
    if env.program != copy_in(&env.data) || !is_fleeting(&binary) {
        return Ok(());
    }
    copy(&binary, &env.program).map_err(|error| {
        let message = format!("cannot copy crumbs to {}: {error}", env.program.display());
        Report::new("IO_FAILED", message)
    })
}

/// A hook may be running the old copy, so that is replaced and not written to.
fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let folder = to.parent().unwrap_or(to);
    fs::create_dir_all(folder)?;
    let mut new = tempfile::NamedTempFile::new_in(folder)?;
    io::copy(&mut File::open(from)?, &mut new)?;
    (new.as_file()).set_permissions(fs::metadata(from)?.permissions())?;
    new.as_file().sync_all()?;
    if cfg!(windows) {
        // Windows lets a running program be renamed, but not replaced.
        let _ = fs::rename(to, to.with_extension("old"));
    }
    new.persist(to).map(drop).map_err(|error| error.error)
}

#[test]
fn only_the_caches_of_runners_are_fleeting() {
    let fleeting = [
        "/u/.npm/_npx/3f/node_modules/crumbtrail-linux-x64/crumbs",
        "/u/.cache/pnpm/dlx/3f/node_modules/crumbtrail-linux-x64/crumbs",
        "/tmp/bunx-501-crumbtrail@latest/node_modules/crumbtrail-linux-x64/crumbs",
        "/u/.cache/uv/archive-v0/Xy/bin/crumbs",
        "/u/.local/pipx/.cache/3f/bin/crumbs",
        "/u/Library/Caches/pipx/3f/bin/crumbs",
    ];
    let stable_path = [
        "/u/.cargo/bin/crumbs",
        "/u/.local/share/uv/tools/crumbtrail/bin/crumbs",
        "/u/.local/share/pipx/venvs/crumbtrail/bin/crumbs",
        "/usr/lib/node_modules/crumbtrail/node_modules/crumbtrail-linux-x64/crumbs",
    ];
    assert_eq!(fleeting.map(|path| is_fleeting(path.as_ref())), [true; 6]);
    assert_eq!(
        stable_path.map(|path| is_fleeting(path.as_ref())),
        [false; 4]
    );
}
