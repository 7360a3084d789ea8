//! What a session's trail says of notes. All of it is filed under digests, which can be found in
//! the bytes; parsing the lines would make each call slower than the one before.

use crumbtrail_model::trail::Entry;
use memchr::memmem;

use crate::Project;

pub struct Memory {
    trail: Vec<u8>,
    /// Where the last compaction is.
    remembered_from: usize,
}

impl Memory {
    pub fn of(project: &Project) -> Self {
        let trail = std::fs::read(project.own_trail().path).unwrap_or_default();
        let compactions = memmem::find_iter(&trail, br#""event":"compacting""#);
        Self {
            remembered_from: compactions.last().unwrap_or(0),
            trail,
        }
    }

    /// Whether `digest` has been recorded since the last compaction.
    pub fn has(&self, digest: &str) -> bool {
        memmem::find(&self.trail[self.remembered_from..], digest.as_bytes()).is_some()
    }

    pub fn last_entry_with(&self, digest: &str) -> Option<Entry> {
        let at = memmem::rfind(&self.trail, digest.as_bytes())?;
        let start = memchr::memrchr(b'\n', &self.trail[..at]).map_or(0, |end| end + 1);
        Entry::parse(self.trail[start..].split(|&byte| byte == b'\n').next()?)
    }
}
