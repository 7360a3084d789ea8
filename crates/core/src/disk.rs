//! The file operations that durability and privacy rest on.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use crumbtrail_model::Doc;
use crumbtrail_model::note::Glob;
use jiff::Timestamp;

use crate::error::{Error, Result};

/// Creates a folder, and its parents, that only this user can enter.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Opens a file for appending. It and its folder are created for this user alone.
pub fn append_private(path: &Path) -> io::Result<File> {
    path.parent().map_or(Ok(()), create_private_dir)?;
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.append(true).create(true).open(path)
}

/// Writes a new file through to the disk. Whatever had that name is gone, and is not followed.
pub fn write_synced(path: &Path, bytes: &[u8]) -> io::Result<()> {
    Replace::default().create(path, bytes)
}

/// Replaces a file so that a crash leaves either the old content or the new.
pub fn replace(path: &Path, bytes: &[u8]) -> Result {
    let written = Replace::default().write(path, bytes);
    written.map_err(Error::io("write", path))
}

/// [`replace`], with options.
#[derive(Clone, Copy, Default)]
pub struct Replace {
    /// Only this user may read the file. Otherwise it keeps the permissions that it had.
    pub private: bool,
    /// The mtime that the file gets.
    pub modified: Option<Timestamp>,
}

impl Replace {
    /// Writes a temporary file beside `path`, and renames it.
    pub fn write(self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let temporary = path.with_file_name(format!(".{name}.{}.tmp", std::process::id()));
        self.create(&temporary, bytes)?;
        if let (false, Ok(old)) = (self.private, fs::metadata(path)) {
            fs::set_permissions(&temporary, old.permissions())?;
        }
        fs::rename(&temporary, path)?;
        path.parent().map_or(Ok(()), sync_dir)
    }

    fn create(self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        remove_if_present(path)?;
        let mut options = File::options();
        #[cfg(unix)]
        if self.private {
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        }
        let mut file = options.write(true).create_new(true).open(path)?;
        let written = file
            .write_all(bytes)
            .and_then(|()| self.modified.map_or(Ok(()), |at| set_modified(&file, at)))
            .and_then(|()| file.sync_all());
        if written.is_err() {
            let _ = fs::remove_file(path);
        }
        written
    }
}

/// Whether this is the name of a temporary file, which a killed writer may have left behind.
pub fn is_temporary(name: &str) -> bool {
    name.starts_with('.') && name.ends_with(".tmp")
}

/// A file that came with the repository, and so may have any size.
pub fn read_bounded(path: &Path) -> io::Result<Vec<u8>> {
    const MAX_BYTES: u64 = 8 << 20;
    match fs::metadata(path)? {
        file if !file.is_file() => Err(io::Error::other("not a regular file")),
        file if file.len() > MAX_BYTES => Err(io::Error::other("over the limit of 8 MiB")),
        _ => fs::read(path),
    }
}

/// The last `bytes` of a file, or all of a shorter one.
pub fn tail(path: &Path, bytes: u64) -> io::Result<Vec<u8>> {
    let mut file = File::open(path)?;
    let length = file.metadata()?.len();
    file.seek(SeekFrom::Start(length.saturating_sub(bytes)))?;
    let mut tail = Vec::new();
    file.read_to_end(&mut tail)?;
    Ok(tail)
}

pub fn remove_if_present(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        other => other,
    }
}

/// Gets rid of a cache. Windows cannot remove a file that another process has open, but can empty it.
pub fn discard(path: &Path) -> io::Result<()> {
    remove_if_present(path).or_else(|_| fs::write(path, []))
}

/// Makes a rename in `path` last. Windows has no such call, and some file systems refuse it.
pub fn sync_dir(path: &Path) -> io::Result<()> {
    if cfg!(windows) {
        return Ok(());
    }
    // The parent of a bare file name is the empty path.
    File::open(path.join("."))?
        .sync_all()
        .or_else(|e| match e.kind() {
            io::ErrorKind::InvalidInput | io::ErrorKind::Unsupported => Ok(()),
            _ => Err(e),
        })
}

#[cfg(unix)]
pub fn is_read_only_mount(path: &Path) -> bool {
    use rustix::fs::{StatVfsMountFlags, statvfs};
    statvfs(path).is_ok_and(|mount| mount.f_flag.contains(StatVfsMountFlags::RDONLY))
}

#[cfg(not(unix))]
pub fn is_read_only_mount(_path: &Path) -> bool {
    false
}

pub fn open_or_create(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    options.read(true).append(true).create(true).open(path)
}

/// Takes the operating system's lock on `file`, which ends with the process. `None` after `timeout`.
pub fn lock(file: File, timeout: Duration) -> io::Result<Option<File>> {
    match file.try_lock() {
        Ok(()) => return Ok(Some(file)),
        Err(TryLockError::Error(error)) => return Err(error),
        Err(TryLockError::WouldBlock) => {}
    }
    // Waiting in the kernel makes writers queue; polling would let newcomers starve them.
    let (send, receive) = mpsc::channel();
    std::thread::Builder::new().spawn(move || drop(send.send(file.lock().map(|()| file))))?;
    receive.recv_timeout(timeout).ok().transpose()
}

pub fn modified(metadata: &fs::Metadata) -> Timestamp {
    let time = metadata.modified().ok();
    time.and_then(|time| time.try_into().ok())
        .unwrap_or_default()
}

pub fn set_modified(file: &File, at: Timestamp) -> io::Result<()> {
    file.set_modified(at.try_into().map_err(io::Error::other)?)
}

/// When a file last changed in any way. Unlike [`modified`], a move or `cp -p` counts on Unix.
pub fn changed(metadata: &fs::Metadata) -> Timestamp {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let nanoseconds = metadata.ctime_nsec().try_into().unwrap_or_default();
        Timestamp::new(metadata.ctime(), nanoseconds).unwrap_or_default()
    }
    #[cfg(not(unix))]
    modified(metadata)
}

/// Folds `.` and `..` without asking the disk.
pub fn normalise(path: &Path) -> PathBuf {
    let mut out = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(out.pop()),
            other => out.push(other),
        }
    }
    out
}

/// Resolves the links in as much of `path` as exists.
pub fn resolve(path: &Path) -> PathBuf {
    let resolved = path.ancestors().find_map(|existing| {
        let rest = path.strip_prefix(existing).ok()?;
        Some(dunce::canonicalize(existing).ok()?.join(rest))
    });
    normalise(resolved.as_deref().unwrap_or(path))
}

/// Random lower-case letters and digits, without those that look alike.
pub fn random_id(length: usize) -> Result<String> {
    const ALPHABET: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
    let mut bytes = vec![0; length];
    getrandom::fill(&mut bytes)
        .map_err(|error| Error::Refused(format!("the system gave no random numbers: {error}")))?;
    let letter = |byte: &u8| char::from(ALPHABET[usize::from(byte % 32)]);
    Ok(bytes.iter().map(letter).collect())
}

/// What a shell in `folder` makes of a pattern: `*` passes over hidden names, and a pattern that
/// matches nothing stands for itself. Only so many folders are listed, and so many paths returned.
pub fn expand(folder: &Path, pattern: &str) -> Vec<String> {
    const MAX_PATHS: usize = 256;
    let mut paths = vec![String::new()];
    for part in pattern.split_inclusive('/') {
        let (name, slash) = part.split_at(part.trim_end_matches('/').len());
        if !Glob::is_pattern(name) {
            paths.iter_mut().for_each(|path| path.push_str(part));
            continue;
        }
        let glob = Glob::new(name);
        let fits = |entry: &String| {
            (name.starts_with(['.', '{']) || !entry.starts_with('.')) && glob.matches(entry)
        };
        let below = |path: &String| {
            let entries = folder.join(path).read_dir().into_iter().flatten().flatten();
            let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
            names
                .filter(fits)
                .map(|name| format!("{path}{name}{slash}"))
                .collect::<Vec<_>>()
        };
        paths = paths.iter().flat_map(below).take(MAX_PATHS).collect();
    }
    paths.sort();
    if paths.is_empty() {
        vec![pattern.to_owned()]
    } else {
        paths
    }
}

/// Adds `line` to a file that lacks it, such as `.gitignore`.
pub fn ensure_line(path: &Path, line: &str) -> io::Result<()> {
    if path.is_symlink() {
        return Err(io::Error::other("shelves do not follow symbolic links"));
    }
    let old = match read_bounded(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        other => other.map_err(|e| io::Error::new(e.kind(), format!("{}: {e}", path.display())))?,
    };
    if Doc::from_bytes(&old)
        .text()
        .lines()
        .any(|old| old.trim() == line)
    {
        return Ok(());
    }
    let gap = if old.last().is_none_or(|&byte| byte == b'\n') {
        ""
    } else {
        "\n"
    };
    io::Write::write_all(
        &mut open_or_create(path)?,
        format!("{gap}{line}\n").as_bytes(),
    )
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn a_replaced_file_keeps_its_permissions_unless_it_is_private() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("run.sh");
        let mode = || fs::metadata(&path).unwrap().permissions().mode() & 0o777;
        fs::write(&path, "old").unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o750)).unwrap();
        replace(&path, b"new").unwrap();
        assert_eq!((mode(), fs::read(&path).unwrap()), (0o750, b"new".to_vec()));

        let private = Replace {
            private: true,
            modified: None,
        };
        private.write(&path, b"token").unwrap();
        assert_eq!(mode(), 0o600);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
