//! What the surveys found, filed so that a file's cards are a few small reads away.
//!
//! It is a cache like the index, but a file of its own, because opening SQLite would be a third of
//! what the hook costs. It is only appended to or replaced whole, so readers need no lock.
//!
//! The file is a hash table: the number of buckets, the offset at which each starts and the last
//! one ends (all as little-endian `u64`), the buckets, and a tail of the latest changes. Buckets and
//! tail are runs of [`Row`]s, of which the last for a slot counts. The last bucket has the rows
//! without a key.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::PathBuf;

use crumbtrail_model::note::KINDS;
use crumbtrail_model::record::Kind;
use crumbtrail_model::text;
use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use crate::disk::Stamp;
use crate::store::{INDEX_FILE, Place, Shelf};
use crate::{Project, disk};

/// It is in the file's name, so no release reads or replaces another's.
pub const FORMAT: u32 = 2;
/// Every hook reads the whole tail, so a longer one is worked into the buckets.
const MAX_TAIL: usize = 16 * 1024;
const TYPICAL_ROW: usize = 128;

/// A file in a folder of cards. With an empty name, the folder itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Slot<'a> {
    pub shelf: Shelf,
    pub kind: Kind,
    pub name: &'a str,
}

impl<'a> Slot<'a> {
    pub fn of(place: &'a Place) -> Self {
        let (shelf, kind, name) = (place.shelf, place.kind, place.file());
        Self { shelf, kind, name }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Filing<'a> {
    pub keys: [Option<&'a str>; 2],
    /// `None` while another change might not alter it.
    pub stamp: Option<Stamp>,
    pub entry: &'a [u8],
}

/// `None` empties the slot.
type Row<'a> = (Slot<'a>, Option<Filing<'a>>);

pub type Filings<'a> = HashMap<Slot<'a>, Filing<'a>>;

/// Rows as they are stored.
#[derive(Debug, Default)]
pub struct Rows(Vec<u8>);

impl Rows {
    pub fn push(&mut self, slot: Slot, filing: Option<Filing>) {
        let _ = postcard::to_io(&(slot, filing), &mut self.0);
    }

    /// Visits the rows up to the first that is torn or damaged, and returns whether there is none.
    fn visit<'a>(&'a self, mut visit: impl FnMut(Row<'a>)) -> bool {
        let mut rest = &self.0[..];
        // The zeros that a crash can leave would read as goals.
        while let Ok((row, after)) = postcard::take_from_bytes::<Row>(rest)
            && KINDS.contains(&row.0.kind)
        {
            visit(row);
            rest = after;
        }
        rest.is_empty()
    }

    pub fn filings(&self) -> Filings<'_> {
        self.filings_where(|_| true)
    }

    pub fn filings_under(&self, keys: &BTreeSet<String>) -> Filings<'_> {
        self.filings_where(|filing| filing.keys.iter().flatten().any(|&key| keys.contains(key)))
    }

    fn filings_where(&self, is_wanted: impl Fn(&Filing) -> bool) -> Filings<'_> {
        let mut filings = Filings::with_capacity(self.0.len() / TYPICAL_ROW);
        self.visit(|(slot, filing)| match filing.filter(&is_wanted) {
            Some(filing) => drop(filings.insert(slot, filing)),
            None => drop(filings.remove(&slot)),
        });
        filings
    }
}

/// One worktree's. A file that is absent or damaged holds nothing.
pub struct Table(PathBuf);

impl Table {
    /// Its name starts as the index's does, so that whatever purges that takes it along.
    pub fn of(project: &Project) -> Self {
        let worktree = text::digest(&project.worktree_id);
        Self((project.data).join(format!("{INDEX_FILE}-notes{FORMAT}.{worktree}")))
    }

    pub fn all(&self) -> Rows {
        let read = || {
            let (mut reader, mut rows) = (Reader::open(self)?, Rows::default());
            let start = reader.offset(0)?;
            reader.read(start..reader.length, &mut rows)?;
            Some(rows)
        };
        read().unwrap_or_default()
    }

    /// Enough for [`Rows::filings_under`] the same keys.
    pub fn under(&self, keys: &BTreeSet<String>) -> Rows {
        let read = || {
            let (mut reader, mut rows) = (Reader::open(self)?, Rows::default());
            for key in keys {
                let bucket = reader.bucket(bucket_of(Some(key), reader.count))?;
                reader.read(bucket, &mut rows)?;
            }
            reader.read(reader.tail..reader.length, &mut rows)?;
            Some(rows)
        };
        read().unwrap_or_default()
    }

    /// Only under the project's lock. Hooks do without if this fails, only more slowly.
    ///
    /// A reader may see just the first of the `changes`, so a folder's must come after its files'.
    pub fn amend(&self, changes: &Rows) {
        let append = || {
            let (mut reader, mut tail) = (Reader::open(self)?, Rows::default());
            reader.read(reader.tail..reader.length, &mut tail)?;
            let fits = tail.0.len() + changes.0.len() <= MAX_TAIL && tail.visit(|_| ());
            let file = fits.then(|| disk::open_or_create(&self.0))?;
            file.and_then(|mut file| file.write_all(&changes.0)).ok()
        };
        if !changes.0.is_empty() && append().is_none() {
            let mut all = Rows::default();
            (self.all()).visit(|(slot, filing)| all.push(slot, filing));
            all.0.extend(&changes.0);
            self.replace(&all.filings());
        }
    }

    fn replace(&self, filings: &Filings) {
        let count = filings.len() as u64 + 2;
        let mut buckets: Vec<_> = (0..count).map(|_| Rows::default()).collect();
        for (&slot, &filing) in filings {
            let [first, second] = filing.keys;
            for key in [first].into_iter().chain(second.map(Some)) {
                buckets[bucket_of(key, count) as usize].push(slot, Some(filing));
            }
        }
        let mut bytes = Vec::from(count.to_le_bytes());
        let mut offset = 8 * (count + 2);
        bytes.extend(offset.to_le_bytes());
        for bucket in &buckets {
            offset += bucket.0.len() as u64;
            bytes.extend(offset.to_le_bytes());
        }
        buckets.iter().for_each(|bucket| bytes.extend(&bucket.0));
        let _ = disk::replace(&self.0, &bytes);
    }
}

/// By FNV-1a, which unlike the standard library's hash is the same in every build.
fn bucket_of(key: Option<&str>, count: u64) -> u64 {
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let hash = |key: &str| key.bytes().fold(0xcbf2_9ce4_8422_2325, step);
    key.map_or(count - 1, |key| hash(key) % (count - 1))
}

struct Reader {
    file: File,
    length: u64,
    count: u64,
    /// Where the tail starts.
    tail: u64,
}

impl Reader {
    fn open(table: &Table) -> Option<Self> {
        let file = File::open(&table.0).ok()?;
        let (length, count, tail) = (file.metadata().ok()?.len(), 0, 0);
        let mut reader = Self {
            file,
            length,
            count,
            tail,
        };
        [reader.count] = reader.numbers(0)?;
        (2..length / 8).contains(&reader.count).then_some(())?;
        reader.tail = reader.offset(reader.count)?;
        (reader.tail <= length).then_some(reader)
    }

    fn numbers<const N: usize>(&mut self, first: u64) -> Option<[u64; N]> {
        let mut bytes = [[0; 8]; N];
        self.file.seek(SeekFrom::Start(8 * first)).ok()?;
        self.file.read_exact(bytes.as_flattened_mut()).ok()?;
        Some(bytes.map(u64::from_le_bytes))
    }

    fn offset(&mut self, bucket: u64) -> Option<u64> {
        self.numbers(bucket + 1).map(|[offset]| offset)
    }

    fn bucket(&mut self, nth: u64) -> Option<Range<u64>> {
        self.numbers(nth + 1).map(|[start, end]| start..end)
    }

    fn read(&mut self, span: Range<u64>, rows: &mut Rows) -> Option<()> {
        let length = (span.end.checked_sub(span.start)).filter(|_| span.end <= self.length)?;
        if length > 0 {
            let before = rows.0.len();
            rows.0.resize(before + usize::try_from(length).ok()?, 0);
            self.file.seek(SeekFrom::Start(span.start)).ok()?;
            self.file.read_exact(&mut rows.0[before..]).ok()?;
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;

    use super::*;

    /// For each file's name, its key.
    type Model = BTreeMap<String, String>;

    fn change(table: &Table, changes: &[(String, Option<String>)]) {
        let mut rows = Rows::default();
        for (name, key) in changes {
            let (shelf, kind) = (Shelf::Shared, Kind::Note);
            let filing = key.as_deref().map(|key| Filing {
                keys: [Some(key), Some("every")],
                stamp: None,
                entry: &[0; 500],
            });
            rows.push(Slot { shelf, kind, name }, filing);
        }
        table.amend(&rows);
    }

    fn model(filings: Filings) -> Model {
        let pair =
            |(slot, filing): (Slot, Filing)| (slot.name.into(), filing.keys[0].unwrap().into());
        filings.into_iter().map(pair).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(32))]
        #[test]
        fn it_gives_back_the_last_that_was_filed(
            batches in prop::collection::vec(
                prop::collection::vec(("[a-z]", prop::option::of("[a-e]")), 0..20), 1..20),
        ) {
            let folder = tempfile::tempdir().unwrap();
            let (table, mut expected) = (Table(folder.path().join("table")), Model::new());
            for batch in batches {
                change(&table, &batch);
                for (name, key) in batch {
                    match key {
                        Some(key) => expected.insert(name, key),
                        None => expected.remove(&name),
                    };
                }
                prop_assert_eq!(&model(table.all().filings()), &expected);
                let (keys, mut some) = (["a".into(), "c".into()].into(), expected.clone());
                some.retain(|_, key| key == "a" || key == "c");
                prop_assert_eq!(model(table.under(&keys).filings_under(&keys)), some);
            }
        }
    }

    #[test]
    fn a_crash_loses_only_the_last_changes_and_a_file_cut_shorter_holds_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let table = Table(folder.path().join("table"));
        let add = |name: &str| change(&table, &[(name.to_owned(), Some("key".to_owned()))]);
        let names = || Vec::from_iter(model(table.all().filings()).into_keys()).join(" ");
        add("a");
        let buckets = std::fs::read(&table.0).unwrap();
        add("b");
        let with_tail = std::fs::read(&table.0).unwrap();
        assert_eq!(with_tail[..buckets.len()], buckets);

        let torn = with_tail[..with_tail.len() - 1].to_vec();
        for crashed in [torn, [&buckets[..], &[0; 99]].concat()] {
            std::fs::write(&table.0, crashed).unwrap();
            assert_eq!(names(), "a");
            add("c");
            assert_eq!(names(), "a c");
        }
        for length in [0, 7, 8, 100, buckets.len() - 1] {
            std::fs::write(&table.0, &buckets[..length]).unwrap();
            assert_eq!(names(), "");
        }
    }
}
