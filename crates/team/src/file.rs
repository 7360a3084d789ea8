//! Small JSON files that only this user can read, and that several processes may change.

use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use crumbtrail_core::{Error, Result, disk};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const FORMAT: u32 = 1;
const TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    #[serde(flatten)]
    content: T,
}

/// The default, if there is no file.
pub fn read<T: DeserializeOwned + Default>(path: &Path) -> Result<T> {
    let text = match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(T::default()),
        bytes => {
            crumbtrail_model::doc::Doc::from_bytes(&bytes.map_err(Error::io("read", path))?).text()
        }
    };
    // The parser's own message could quote a token.
    let damaged = |error: serde_json::Error| {
        let (path, line) = (path.display(), error.line());
        Error::rejected(
            "DAMAGED",
            format!("{path}:{line} cannot be read; repair it, or delete it and log in again"),
        )
    };
    if serde_json::from_str::<Versioned<()>>(&text)
        .map_err(damaged)?
        .format
        > FORMAT
    {
        return Err(Error::Newer(path.to_owned()));
    }
    let file: Versioned<T> = serde_json::from_str(&text).map_err(damaged)?;
    Ok(file.content)
}

/// Locks, rereads, changes and replaces it.
pub fn update<T, R>(path: &Path, change: impl FnOnce(&mut T) -> R) -> Result<R>
where
    T: Serialize + DeserializeOwned + Default,
{
    let folder = path.parent().unwrap_or(path);
    let lock = disk::create_private_dir(folder)
        .and_then(|()| disk::open_or_create(&path.with_extension("lock")))
        .and_then(|file| disk::lock(file, TIMEOUT));
    let lock = lock.map_err(Error::io("lock", path))?;
    let _held = lock.ok_or(Error::Busy(TIMEOUT.as_secs()))?;
    let mut content = read(path)?;
    let result = change(&mut content);
    let format = FORMAT;
    let json = serde_json::to_vec_pretty(&Versioned { format, content });
    let private = disk::Replace {
        private: true,
        modified: None,
    };
    let replace = || private.write(path, &json?);
    replace().map_err(Error::io("write", path))?;
    Ok(result)
}
