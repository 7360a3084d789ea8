//! What the last survey found, filed so that a file's cards are a few small reads away.
//!
//! It is a cache like the index, but a file of its own, because opening SQLite would be a third of
//! what the hook costs. It is replaced whole, so readers need no lock.
//!
//! The file is a hash table: the number of buckets, the offset at which each starts and the last
//! one ends (all as little-endian `u64`), and then the buckets. A bucket is a run of rows, and a
//! row is [`FIELDS`] texts that each end in NUL.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;

use crumbtrail_model::text;

use crate::store::INDEX_FILE;
use crate::{Project, disk};

/// It is in the file's name, so no release reads or replaces another's.
const FORMAT: u32 = 1;
/// Key, folder, name, stamp and entry.
const FIELDS: usize = 5;

/// A file in a folder of cards. With an empty name, the folder itself.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot {
    pub folder: String,
    pub name: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Filing {
    /// At least one.
    pub keys: BTreeSet<String>,
    /// Empty while another change might not alter it.
    pub stamp: String,
    pub entry: String,
}

pub type Filed = HashMap<Slot, Filing>;

/// One worktree's. A file that is absent or damaged holds nothing.
pub struct Table(PathBuf);

impl Table {
    /// Its name starts as the index's does, so that whatever purges that takes it along.
    pub fn of(project: &Project) -> Self {
        let worktree = text::digest(&project.worktree_id);
        Self((project.data).join(format!("{INDEX_FILE}-notes{FORMAT}.{worktree}")))
    }

    pub fn all(&self) -> Filed {
        let read = || {
            let (mut reader, mut filed) = (Reader::open(self)?, Filed::new());
            collect(&reader.buckets(0, reader.count)?, |_| true, &mut filed)?;
            Some(filed)
        };
        read().unwrap_or_default()
    }

    /// What is filed under any of `keys`.
    pub fn under(&self, keys: &BTreeSet<String>) -> Filed {
        let read = || {
            let (mut reader, mut filed) = (Reader::open(self)?, Filed::new());
            for key in keys {
                let nth = bucket_of(key, reader.count);
                collect(&reader.buckets(nth, nth + 1)?, |own| own == key, &mut filed)?;
            }
            Some(filed)
        };
        read().unwrap_or_default()
    }

    /// Hooks do without if this fails, only more slowly.
    pub fn replace(&self, filed: &Filed) {
        let count = filed.len() + 1;
        let mut buckets = vec![String::new(); count];
        for (slot, filing) in filed {
            for key in filing.keys.iter().map(|key| key.replace('\0', "")) {
                let row = [&key, &slot.folder, &slot.name, &filing.stamp, &filing.entry];
                let bucket = &mut buckets[bucket_of(&key, count as u64) as usize];
                bucket.extend(row.into_iter().flat_map(|field| [field, "\0"]));
            }
        }
        let mut bytes = Vec::from((count as u64).to_le_bytes());
        let mut offset = 8 * (count as u64 + 2);
        bytes.extend(offset.to_le_bytes());
        for bucket in &buckets {
            offset += bucket.len() as u64;
            bytes.extend(offset.to_le_bytes());
        }
        buckets
            .iter()
            .for_each(|bucket| bytes.extend(bucket.as_bytes()));
        let _ = disk::replace(&self.0, &bytes);
    }
}

/// By FNV-1a, which unlike the standard library's hash is the same in every build.
fn bucket_of(key: &str, count: u64) -> u64 {
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    key.bytes().fold(0xcbf2_9ce4_8422_2325, step) % count
}

fn collect(rows: &str, is_wanted: impl Fn(&str) -> bool, filed: &mut Filed) -> Option<()> {
    let fields: Vec<_> = rows.split_terminator('\0').collect();
    let (rows, rest) = fields.as_chunks::<FIELDS>();
    for &[key, folder, name, stamp, entry] in rows.iter().filter(|row| is_wanted(row[0])) {
        let (folder, name) = (folder.to_owned(), name.to_owned());
        let filing = filed.entry(Slot { folder, name }).or_default();
        filing.keys.insert(key.to_owned());
        (filing.stamp, filing.entry) = (stamp.to_owned(), entry.to_owned());
    }
    rest.is_empty().then_some(())
}

struct Reader {
    file: File,
    length: u64,
    count: u64,
}

impl Reader {
    fn open(table: &Table) -> Option<Self> {
        let file = File::open(&table.0).ok()?;
        let (length, count) = (file.metadata().ok()?.len(), 0);
        let mut reader = Self {
            file,
            length,
            count,
        };
        reader.count = reader
            .number(0)
            .filter(|count| (1..length / 8).contains(count))?;
        (reader.number(reader.count + 1)? == length).then_some(reader)
    }

    fn read(&mut self, at: u64, bytes: &mut [u8]) -> Option<()> {
        self.file.seek(SeekFrom::Start(at)).ok()?;
        self.file.read_exact(bytes).ok()
    }

    fn number(&mut self, nth: u64) -> Option<u64> {
        let mut bytes = [0; 8];
        self.read(8 * nth, &mut bytes)?;
        Some(u64::from_le_bytes(bytes))
    }

    /// From the start of bucket `first` to that of bucket `end`.
    fn buckets(&mut self, first: u64, end: u64) -> Option<String> {
        let (start, end) = (self.number(first + 1)?, self.number(end + 1)?);
        let length = end.checked_sub(start).filter(|_| end <= self.length)?;
        let mut bytes = vec![0; usize::try_from(length).ok()?];
        self.read(start, &mut bytes)?;
        String::from_utf8(bytes).ok()
    }
}

#[test]
fn it_gives_back_what_was_filed_and_nothing_from_a_file_that_is_cut_short() {
    let folder = tempfile::tempdir().unwrap();
    let table = Table(folder.path().join("table"));
    let row = |n: usize| {
        let (folder, name) = ("notes".to_owned(), format!("{n}.md"));
        let keys = [format!("key{}", n % 50), format!("own{n}")].into();
        let (stamp, entry) = (String::new(), format!("{{\"é\":{n}}}"));
        (Slot { folder, name }, Filing { keys, stamp, entry })
    };
    let filed: Filed = (0..200).map(row).collect();
    table.replace(&filed);
    assert_eq!(table.all(), filed);
    let found = table.under(&["key7".into(), "own8".into(), "absent".into()].into());
    let names: BTreeSet<_> = found.keys().map(|slot| slot.name.as_str()).collect();
    assert_eq!(names, ["7.md", "57.md", "107.md", "157.md", "8.md"].into());

    let bytes = std::fs::read(&table.0).unwrap();
    for length in [0, 7, 8, 900, bytes.len() - 1] {
        std::fs::write(&table.0, &bytes[..length]).unwrap();
        assert!(table.all().is_empty() && table.under(&["key7".into()].into()).is_empty());
    }
}
