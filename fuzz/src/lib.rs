//! What Crumbtrail's parsers must do with any input.
//!
//! Each module is one [`Target`]: a `check` that panics if a promise is broken, and the `seeds` that
//! a fuzzer starts from, which are made from the repository's fixtures. Where a target has several
//! modes, an input's first byte picks one; where it needs several texts, NUL bytes part them.

#![allow(clippy::unwrap_used, reason = "a panic is how a finding is reported")]

pub mod importers;
pub mod payloads;
pub mod records;
pub mod shell;
pub mod transcripts;

use std::fs;
use std::path::{Path, PathBuf};

pub struct Target {
    pub name: &'static str,
    pub check: fn(&[u8]),
    pub seeds: fn() -> Vec<Vec<u8>>,
}

macro_rules! targets {
    ($($name:ident),+) => {
        [$(Target { name: stringify!($name), check: $name::check, seeds: $name::seeds }),+]
    };
}

pub static TARGETS: [Target; 5] = targets![records, payloads, transcripts, shell, importers];

/// Wherever it stands as a word, it must be masked.
const SECRET: &str = concat!("ghp_", "Zq8Lw3Xv7Kp2Rt9Ym4Nb6Hc1Jd5Fg0Sa8Ue3");

/// The first `N` pieces between NUL bytes. Those that are missing are empty.
fn parts<const N: usize>(input: &[u8]) -> [&[u8]; N] {
    let mut pieces = input.splitn(N, |&byte| byte == 0);
    std::array::from_fn(|_| pieces.next().unwrap_or_default())
}

fn seed(mode: usize, parts: &[&[u8]]) -> Vec<u8> {
    [vec![mode.try_into().unwrap()], parts.join(&0)].concat()
}

fn in_crates(path: &str) -> PathBuf {
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("crates");
    crates.join(path)
}

/// The files at or below `path` whose names end in `ending`, in a fixed order.
fn fixtures(path: &Path, ending: &str) -> Vec<Vec<u8>> {
    if path.is_file() {
        let is_wanted = path.to_string_lossy().ends_with(ending);
        return Vec::from_iter(is_wanted.then(|| fs::read(path).unwrap()));
    }
    let entries = fs::read_dir(path).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.iter().flat_map(|p| fixtures(p, ending)).collect()
}

/// The same text as Windows would have saved it, if it has only line feeds so far.
fn with_crlf(bytes: &[u8]) -> Option<String> {
    let text = str::from_utf8(bytes).ok()?;
    (!text.contains(['\r', '\u{feff}'])).then(|| text.replace('\n', "\r\n"))
}

#[test]
fn every_seed_passes_its_check() {
    for target in &TARGETS {
        let seeds = (target.seeds)();
        assert!(seeds.len() >= 10, "{} has lost its fixtures", target.name);
        seeds.iter().for_each(|seed| (target.check)(seed));
    }
}
