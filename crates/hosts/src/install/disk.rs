//! Reading and replacing files that belong to somebody else.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write as _};
use std::path::{Path, PathBuf};

use super::{Error, Problem};

/// Who may read a file that did not exist before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    /// A user's settings come to hold tokens.
    Owner,
    /// Whoever the umask allows.
    Anyone,
}

/// The text of a file, or `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<String>, Error> {
    match fs::read(path) {
        Ok(bytes) => String::from_utf8(bytes)
            .map(Some)
            .map_err(|_| Problem::Encoding.at(path)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Problem::Read(error).at(path)),
    }
}

/// Where the contents of `path` really live. Unlike `canonicalize` it also answers for a file
/// that does not exist yet, even behind a link.
pub fn resolve(path: &Path) -> PathBuf {
    match dunce::canonicalize(path) {
        Ok(real) => real,
        // Not a loop of links, which has an error of its own, so the recursion ends.
        Err(error) if error.kind() == ErrorKind::NotFound => {
            match (path.parent(), path.file_name(), fs::read_link(path)) {
                (Some(folder), _, Ok(target)) => resolve(&folder.join(target)),
                (Some(folder), Some(name), Err(_)) => resolve(folder).join(name),
                _ => path.to_owned(),
            }
        }
        Err(_) => path.to_owned(),
    }
}

/// The folders that would have to be made for `file`, innermost first.
pub fn missing_folders(file: &Path) -> Vec<PathBuf> {
    let missing = |folder: &&Path| !folder.as_os_str().is_empty() && !folder.exists();
    file.ancestors()
        .skip(1)
        .take_while(missing)
        .map(Path::to_owned)
        .collect()
}

/// Removes those of `folders` that are empty.
pub fn remove_empty(folders: &[PathBuf]) {
    for folder in folders {
        // Failing is the normal way to learn that the host has put its own files there.
        let _ = fs::remove_dir(folder);
    }
}

/// Replaces or deletes `file` in one step, so that a host never reads half of it. It keeps its
/// mode and owner. `file` must be [resolved](resolve), or a link would be replaced.
pub fn store(file: &Path, text: Option<&str>, audience: Audience) -> io::Result<()> {
    let Some(text) = text else {
        return fs::remove_file(file);
    };
    let folder = file.parent().ok_or(ErrorKind::InvalidInput)?;
    fs::create_dir_all(folder)?;
    let old = fs::metadata(file).ok();

    let mut builder = tempfile::Builder::new();
    builder.prefix(".crumbs-");
    if old.is_none() && audience == Audience::Anyone {
        os::use_umask(&mut builder);
    }
    let mut new = builder.tempfile_in(folder)?;
    new.write_all(text.as_bytes())?;
    if let Some(old) = old {
        os::copy_owner(&old, new.as_file());
        new.as_file().set_permissions(old.permissions())?;
    }
    new.as_file().sync_all()?;
    new.persist(file)?;
    // The file is in place by now, and not every system can sync a folder.
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}

#[cfg(unix)]
mod os {
    use std::fs::{File, Metadata, Permissions};
    use std::os::unix::fs::{MetadataExt as _, PermissionsExt as _, fchown};

    pub fn use_umask(builder: &mut tempfile::Builder) {
        builder.permissions(Permissions::from_mode(0o666));
    }

    /// Matters under `sudo`, which is also the only case in which it is sure to be allowed.
    pub fn copy_owner(old: &Metadata, new: &File) {
        let _ = fchown(new, Some(old.uid()), Some(old.gid()));
    }
}

/// A new file takes its access rights from its folder.
#[cfg(not(unix))]
mod os {
    pub fn use_umask(_: &mut tempfile::Builder) {}

    pub fn copy_owner(_: &std::fs::Metadata, _: &std::fs::File) {}
}
