//! What the data folder remembers about each settings file: backups, and how to take our edit back.

use std::path::{Path, PathBuf};

use crumbtrail_model::text::digest;
use serde::{Deserialize, Serialize};

use super::disk::{self, Audience};
use super::{Error, Problem};

/// Exists for as long as a file holds entries that this user installed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Receipt {
    /// The file without our entries; `None` if we created it.
    pub original: Option<String>,
    /// The [`digest`] of what we wrote last. While it matches, `original` is still right.
    pub written: String,
    /// Folders that we made for the file, innermost first.
    pub folders: Vec<PathBuf>,
}

/// The folder that holds one file's receipt and backups.
#[derive(Clone, Debug)]
pub struct Drawer {
    folder: PathBuf,
    file_name: String,
}

impl Drawer {
    pub fn of(backups: &Path, file: &Path) -> Self {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let file_name = name.trim_start_matches('.').to_owned();
        let id = digest(&*file.to_string_lossy());
        Self {
            folder: backups.join(format!("{file_name}-{id}")),
            file_name,
        }
    }

    /// A lost or damaged receipt costs only the exact spacing, so it is no reason to stop.
    pub fn receipt(&self) -> Option<Receipt> {
        serde_json::from_str(&disk::read(&self.receipt_path()).ok()??).ok()
    }

    pub fn keep_receipt(&self, receipt: &Receipt) -> Result<(), Error> {
        let path = self.receipt_path();
        let text = serde_json::to_string_pretty(receipt)
            .map_err(|error| Problem::Write(error.into()).at(&path))?;
        write(&path, &text)
    }

    pub fn drop_receipt(&self) {
        // One that stays behind no longer matches the file, and is ignored.
        let _ = disk::store(&self.receipt_path(), None, Audience::Owner);
    }

    /// Named by content, so that no backup replaces another and repeats take no room.
    pub fn backup_path(&self, text: &str) -> PathBuf {
        self.folder
            .join(format!("{}-{}", digest(text), self.file_name))
    }

    pub fn keep_backup(&self, text: &str) -> Result<(), Error> {
        write(&self.backup_path(text), text)
    }

    fn receipt_path(&self) -> PathBuf {
        self.folder.join("receipt.json")
    }
}

fn write(path: &Path, text: &str) -> Result<(), Error> {
    disk::store(path, Some(text), Audience::Owner).map_err(|error| Problem::Write(error).at(path))
}
