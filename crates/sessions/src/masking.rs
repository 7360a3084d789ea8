//! Masks what sessions stored under earlier rules.

use std::path::Path;
use std::{fs, io};

use crumbtrail_core::{Error, Result, disk};
use crumbtrail_model::mask;
use serde_json::Value;

use crate::trail_file::{TrailFile, encode, lines};

impl TrailFile {
    pub fn mask_again(&self) -> Result {
        let _lock = self.lock().map_err(Error::io("lock", &self.path))?;
        let paths = [
            self.path.clone(),
            self.older_path(),
            self.conversation().path,
        ];
        paths.iter().try_for_each(|path| mask_json_lines(path))
    }
}

/// Rewrites a file of JSON lines if it holds a secret. Its mtime stays, since a trail's is its heartbeat.
pub fn mask_json_lines(path: &Path) -> Result {
    let rewrite = || {
        let modified = match fs::metadata(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            other => Some(disk::modified(&other?)),
        };
        let (old, mut new, mut is_changed) = (fs::read(path)?, Vec::new(), false);
        for line in lines(&old) {
            let torn = || Value::from(String::from_utf8_lossy(line));
            let before = serde_json::from_slice(line).unwrap_or_else(|_| torn());
            let mut value = before.clone();
            mask::change_strings(&mut value, &mask::mask);
            if value == before {
                new.extend([line, b"\n"].concat());
            } else {
                is_changed = true;
                encode(&value, &mut new)?;
            }
        }
        if is_changed {
            disk::Replace {
                private: true,
                modified,
            }
            .write(path, &new)?;
        }
        Ok(())
    };
    rewrite().map_err(Error::io("mask", path))
}
