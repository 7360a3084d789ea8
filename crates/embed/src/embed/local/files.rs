//! The local model's files, and how they get there.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::LocalEmbedder;
use crate::remote::{self, Network, hex};

const HUB: &str = "https://huggingface.co/sentence-transformers/all-MiniLM-L6-v2/resolve/main";

struct Artifact {
    name: &'static str,
    size: u64,
    sha256: &'static str,
}

const VOCABULARY: Artifact = Artifact {
    name: "vocab.txt",
    size: 231_508,
    sha256: "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3",
};
const WEIGHTS: Artifact = Artifact {
    name: "model.safetensors",
    size: 90_868_376,
    sha256: "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
};
/// The small file comes first, so that a wrong source fails early.
const ARTIFACTS: [Artifact; 2] = [VOCABULARY, WEIGHTS];

/// Where to get `vocab.txt` and `model.safetensors`. Every source must have the same bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Source {
    /// The model's own repository on huggingface.co.
    #[default]
    Hub,
    /// The address of a folder that holds the two files.
    Mirror(String),
    /// A folder on this machine that holds the two files.
    Folder(PathBuf),
}

/// Bytes in place so far, over all files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    pub done: u64,
    pub total: u64,
}

/// Why the model could not be installed. Nothing half-written is left in its place.
#[derive(Debug, thiserror::Error)]
pub enum FetchError {
    #[error("could not get {from}: {cause}")]
    Read { from: String, cause: io::Error },
    #[error("{from} is not the expected file: its SHA-256 should be {expected}")]
    Checksum {
        from: String,
        expected: &'static str,
    },
    #[error("could not write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
}

/// The local model's place in a cache folder, whether or not it is there yet.
#[derive(Clone, Debug)]
pub struct ModelFiles {
    folder: PathBuf,
}

impl ModelFiles {
    pub fn in_cache(cache: &Path) -> Self {
        Self {
            folder: cache.join(LocalEmbedder::MODEL),
        }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Two `stat` calls. The checksums were compared before the files got their names.
    pub fn is_installed(&self) -> bool {
        ARTIFACTS.iter().all(|artifact| {
            fs::metadata(self.folder.join(artifact.name)).is_ok_and(|m| m.len() == artifact.size)
        })
    }

    /// Gets each file that is missing or has the wrong checksum, so it also repairs.
    pub fn fetch(
        &self,
        source: &Source,
        network: &Network,
        mut progress: impl FnMut(Progress),
    ) -> Result<(), FetchError> {
        // Fetches queue, so they can share one temporary name, and the next fetch overwrites what
        // a killed one left behind.
        let _lock = self.lock().map_err(write_error(&self.folder))?;
        let total = ARTIFACTS.iter().map(|artifact| artifact.size).sum();
        let mut before = 0;
        for artifact in &ARTIFACTS {
            let mut report = |bytes| {
                let done = before + bytes;
                progress(Progress { done, total });
            };
            let path = self.folder.join(artifact.name);
            if !artifact.is_at(&path) {
                artifact.install(source, network, &path, &mut report)?;
            }
            report(artifact.size);
            before += artifact.size;
        }
        Ok(())
    }

    pub(super) fn vocabulary(&self) -> PathBuf {
        self.folder.join(VOCABULARY.name)
    }

    pub(super) fn weights(&self) -> PathBuf {
        self.folder.join(WEIGHTS.name)
    }

    fn lock(&self) -> io::Result<File> {
        fs::create_dir_all(&self.folder)?;
        let file = File::create(self.folder.join(".lock"))?;
        file.lock()?;
        Ok(file)
    }
}

impl Source {
    /// Returns the file's name for messages, and its bytes.
    fn open(&self, name: &str, network: &Network) -> (String, io::Result<Box<dyn Read>>) {
        let base = match self {
            Self::Hub => HUB,
            Self::Mirror(base) => base.trim_end_matches('/'),
            Self::Folder(folder) => {
                let path = folder.join(name);
                let file = File::open(&path).map(|file| Box::new(file) as _);
                return (path.display().to_string(), file);
            }
        };
        let url = format!("{base}/{name}");
        let body = remote::download(&url, network).map(|body| Box::new(body) as _);
        (url, body)
    }
}

impl Artifact {
    fn is_at(&self, path: &Path) -> bool {
        File::open(path).is_ok_and(|file| self.copy(file, io::sink(), &mut |_| {}).is_ok())
    }

    fn install(
        &self,
        source: &Source,
        network: &Network,
        path: &Path,
        report: &mut dyn FnMut(u64),
    ) -> Result<(), FetchError> {
        let part = path.with_extension("part");
        let (from, reader) = source.open(self.name, network);
        let installed = reader.map_err(Fault::Read).and_then(|reader| {
            let file = File::create(&part).map_err(Fault::Write)?;
            self.copy(reader, &file, report)?;
            file.sync_all().map_err(Fault::Write)?;
            drop(file);
            fs::rename(&part, path).map_err(Fault::Write)
        });
        installed.map_err(|fault| {
            // The fault matters more than a failure to tidy up after it.
            let _ = fs::remove_file(&part);
            match fault {
                Fault::Read(cause) => FetchError::Read { from, cause },
                Fault::Write(cause) => write_error(path)(cause),
                Fault::Checksum => FetchError::Checksum {
                    from,
                    expected: self.sha256,
                },
            }
        })
    }

    fn copy(
        &self,
        reader: impl Read,
        mut writer: impl Write,
        report: &mut dyn FnMut(u64),
    ) -> Result<(), Fault> {
        // One byte too many spoils the checksum, and an endless reply cannot fill the disk.
        let mut reader = reader.take(self.size + 1);
        let (mut hash, mut copied) = (Sha256::new(), 0);
        let mut block = Vec::new();
        loop {
            block.clear();
            let read = (&mut reader).take(1 << 18).read_to_end(&mut block);
            if read.map_err(Fault::Read)? == 0 {
                break;
            }
            hash.update(&block);
            writer.write_all(&block).map_err(Fault::Write)?;
            copied += block.len() as u64;
            report(copied.min(self.size));
        }
        if hex(&hash.finalize()) == self.sha256 {
            Ok(())
        } else {
            Err(Fault::Checksum)
        }
    }
}

/// A [`FetchError`] that does not know its file yet.
enum Fault {
    Read(io::Error),
    Write(io::Error),
    Checksum,
}

fn write_error(path: &Path) -> impl FnOnce(io::Error) -> FetchError {
    let path = path.to_owned();
    |cause| FetchError::Write { path, cause }
}
