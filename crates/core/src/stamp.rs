//! Tells whether a file has changed, without reading it. Every cache uses this one rule.
//!
//! A file that changes twice within one tick of the file system keeps its times. So a cache may
//! store a [`Stamp`] only once it has [settled](Stamp::settled), and until then reads the file again.

use std::fs;
use std::path::Path;
use std::time::Duration;

use crumbtrail_model::text;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::disk;

/// How far the clock that dates files may lag behind the system's: one tick of the kernel.
pub const CLOCK_LAG: Duration = Duration::from_millis(10);

/// A file's size, mtime and ctime.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    pub size: u64,
    /// Seconds and nanoseconds, which are quicker to store than a [`Timestamp`].
    modified: (i64, i32),
    changed: (i64, i32),
}

impl Stamp {
    /// Stands for a file that does not exist.
    pub const ABSENT: Self = Self {
        size: u64::MAX,
        modified: (0, 0),
        changed: (0, 0),
    };

    pub fn of(metadata: &fs::Metadata) -> Self {
        let parts = |time: Timestamp| (time.as_second(), time.subsec_nanosecond());
        Self {
            size: metadata.len(),
            modified: parts(disk::modified(metadata)),
            changed: parts(disk::changed(metadata)),
        }
    }

    /// The stamp of the file that `path` leads to, or [`Stamp::ABSENT`].
    pub fn at(path: &Path) -> Self {
        fs::metadata(path).map_or(Self::ABSENT, |metadata| Self::of(&metadata))
    }

    pub fn modified(self) -> Timestamp {
        Timestamp::new(self.modified.0, self.modified.1).unwrap_or_default()
    }

    /// For how much longer the file could change again and keep this stamp.
    pub fn settles_in(self, now: Timestamp) -> Duration {
        let (seconds, nanoseconds) = self.changed;
        // A file system that keeps whole seconds may count in twos, as FAT does.
        let tick = if nanoseconds == 0 {
            Duration::from_secs(2)
        } else {
            CLOCK_LAG * 2
        };
        let changed = Timestamp::new(seconds, nanoseconds).unwrap_or_default();
        tick.saturating_sub(now.duration_since(changed).unsigned_abs())
    }

    /// This stamp, if any change after `now` is sure to alter it.
    pub fn settled(self, now: Timestamp) -> Option<Self> {
        self.settles_in(now).is_zero().then_some(self)
    }

    pub fn digest(self) -> String {
        text::digest(format!("{self:?}"))
    }
}

#[test]
fn a_stamp_settles_after_one_tick_of_its_file_system() {
    let changed_at = |nanoseconds| Stamp {
        changed: (100, nanoseconds),
        ..Stamp::ABSENT
    };
    let at = |milliseconds| Timestamp::from_millisecond(milliseconds).unwrap();
    let (precise, whole_seconds) = (changed_at(1), changed_at(0));
    assert_eq!(precise.settled(at(100_010)), None);
    assert_eq!(precise.settled(at(100_030)), Some(precise));
    assert_eq!(whole_seconds.settled(at(101_900)), None);
    assert_eq!(whole_seconds.settled(at(102_000)), Some(whole_seconds));
    assert_eq!(Stamp::ABSENT.settled(at(100_000)), Some(Stamp::ABSENT));
}
