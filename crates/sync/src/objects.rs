//! The contents on the remote, checked and decrypted, and those that are about to join them.

use std::collections::{BTreeMap, HashMap};

use crumbtrail_core::{Error, Result};
use rayon::prelude::*;

use crate::index::{ABSENT, FORMAT, Index};
use crate::key::Key;
use crate::remote::{Remote, Tree};

const INDEX: &str = "index";

pub struct Objects<'a> {
    pub key: &'a Key,
    remote: &'a Remote,
    /// The remote's.
    tree: Tree,
    /// As of this machine's last sync. A merge starts from the contents there.
    earlier: Tree,
    /// Encrypted, by name.
    sealed: HashMap<String, Vec<u8>>,
}

fn path_of(name: &str) -> String {
    let (folder, file) = name.split_at_checked(1).unwrap_or_default();
    format!("{folder}/{file}")
}

fn changed() -> Error {
    let message = "what the remote holds has been changed or damaged since it was synced, so nothing was taken in; \
                   delete its ref there, and the next sync sends it all again";
    Error::rejected("DAMAGED", message)
}

impl<'a> Objects<'a> {
    /// Checks every object that is new since the `earlier` tree.
    pub fn open(
        key: &'a Key,
        remote: &'a Remote,
        tree: Option<Tree>,
        earlier: Tree,
    ) -> Result<(Self, Index)> {
        let mut objects = Self {
            key,
            remote,
            tree: Tree::new(),
            earlier,
            sealed: HashMap::new(),
        };
        let Some(tree) = tree else {
            return Ok((objects, Index::default()));
        };
        let new: BTreeMap<_, _> = tree
            .iter()
            .filter(|&(path, blob)| path == INDEX || objects.earlier.get(path) != Some(blob))
            .collect();
        let blobs = remote.blobs(new.values().map(|blob| blob.as_str()))?;
        let sealed = |path: &str| blobs.get(tree.get(path)?);
        let index = sealed(INDEX)
            .and_then(|it| key.open(it))
            .ok_or_else(changed)?;
        if serde_json::from_slice::<serde_json::Value>(&index)
            .is_ok_and(|it| it["format"].as_u64() > Some(FORMAT.into()))
        {
            return Err(Error::Newer(remote.url.clone().into()));
        }
        let index: Index = serde_json::from_slice(&index).map_err(|_| changed())?;
        let names = index.contents();
        let is_whole = |name: &&str| {
            let path = path_of(name);
            let is_right = || {
                sealed(&path)
                    .and_then(|it| key.open(it))
                    .is_some_and(|it| key.name(&it) == *name)
            };
            tree.contains_key(&path) && (!new.contains_key(&path) || is_right())
        };
        if tree.len() != names.len() + 1 || !names.par_iter().all(is_whole) {
            return Err(changed());
        }
        objects.sealed = names
            .iter()
            .filter_map(|&name| Some((name.to_owned(), sealed(&path_of(name))?.clone())))
            .collect();
        objects.tree = tree;
        Ok((objects, index))
    }

    /// `None` for [`ABSENT`], and for an old content that is no longer kept.
    pub fn get(&self, name: &str) -> Result<Option<Vec<u8>>> {
        if let Some(sealed) = self.sealed.get(name) {
            return Ok(self.key.open(sealed));
        }
        let path = path_of(name);
        let Some(blob) = self
            .tree
            .get(&path)
            .or(self.earlier.get(&path))
            .filter(|_| name != ABSENT)
        else {
            return Ok(None);
        };
        let blobs = self.remote.blobs([blob.as_str()].into_iter())?;
        Ok(blobs.get(blob).and_then(|sealed| self.key.open(sealed)))
    }

    /// For a content that the index names.
    pub fn require(&self, name: &str) -> Result<Vec<u8>> {
        self.get(name)?.ok_or_else(changed)
    }

    /// Returns its name.
    pub fn add(&mut self, content: &[u8]) -> Result<String> {
        let name = self.key.name(content);
        if !self.tree.contains_key(&path_of(&name)) && !self.sealed.contains_key(&name) {
            self.sealed.insert(name.clone(), self.key.seal(content)?);
        }
        Ok(name)
    }

    /// Commits `index` with all that it names. Also returns how many bytes of that are new.
    pub fn commit(&self, index: &Index, parent: Option<&str>) -> Result<(String, usize)> {
        let (mut kept, mut new) = (Tree::new(), Vec::new());
        for name in index.contents() {
            let path = path_of(name);
            match self.tree.get(&path) {
                Some(blob) => drop(kept.insert(path, blob.clone())),
                None => new.push((path, self.sealed.get(name).ok_or_else(changed)?.clone())),
            }
        }
        new.push((
            INDEX.to_owned(),
            self.key
                .seal(serde_json::json!(index).to_string().as_bytes())?,
        ));
        let bytes = new.iter().map(|(_, sealed)| sealed.len()).sum();
        Ok((self.remote.commit(parent, &kept, &new)?, bytes))
    }
}
