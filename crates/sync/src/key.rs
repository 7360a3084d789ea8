//! The user's key. It is an age identity whose public half is never published, so only its holder
//! can write what it decrypts.

use std::{fs, io};

use age::pq::{Identity, Recipient};
use age::secrecy::ExposeSecret;
use crumbtrail_core::{Env, Error, Result, disk, files};
use crumbtrail_model::Doc;
use sha2::{Digest, Sha256};

pub const KEY_VARIABLE: &str = "CRUMBS_SYNC_KEY";

pub struct Key {
    identity: Identity,
    recipient: Recipient,
    /// It has been fed the secret.
    hasher: Sha256,
}

/// The key as the user gives it to another machine. One is made if there is none.
pub fn key_to_show(env: &Env) -> Result<String> {
    let key = match Key::find(env)? {
        Some(key) => key,
        None => {
            let key = Key::generate();
            key.keep_if_first(env)?;
            key
        }
    };
    Ok(key.identity.to_string().expose_secret().to_owned())
}

impl Key {
    fn of(identity: Identity) -> Self {
        Self {
            recipient: identity.to_public(),
            hasher: Sha256::new_with_prefix(identity.to_string().expose_secret()),
            identity,
        }
    }

    pub fn generate() -> Self {
        Self::of(Identity::generate())
    }

    pub fn find(env: &Env) -> Result<Option<Self>> {
        let path = env.data.join(files::SYNC_KEY);
        let (text, source) = match ((env.var)(KEY_VARIABLE), fs::read(&path)) {
            (Some(text), _) => (text, KEY_VARIABLE.to_owned()),
            (None, Err(error)) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            (None, read) => (
                Doc::from_bytes(&read.map_err(Error::io("read", &path))?).text(),
                path.display().to_string(),
            ),
        };
        let typed = text
            .trim_matches(|c: char| c.is_whitespace() || "\"'".contains(c))
            .to_uppercase();
        let identity = typed.parse().map_err(|_| {
            Error::rejected(
                "WRONG_KEY",
                format!("{source} does not hold a key as `crumbs sync key` prints it"),
            )
        })?;
        Ok(Some(Self::of(identity)))
    }

    /// Stores it, unless this machine has a key already.
    pub fn keep_if_first(&self, env: &Env) -> Result {
        let (path, private) = (
            env.data.join(files::SYNC_KEY),
            disk::Replace {
                private: true,
                modified: None,
            },
        );
        if path.exists() {
            return Ok(());
        }
        let text = format!("{}\n", self.identity.to_string().expose_secret());
        let written = disk::create_private_dir(&env.data)
            .and_then(|()| private.write(&path, text.as_bytes()));
        written.map_err(Error::io("write", &path))
    }

    /// A name for `content`, from which only the key's holder can learn or confirm anything.
    pub fn name(&self, content: &[u8]) -> String {
        let hash = self.hasher.clone().chain_update(content).finalize();
        hash[..16]
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect()
    }

    pub fn seal(&self, content: &[u8]) -> Result<Vec<u8>> {
        let sealed = zstd::encode_all(content, 3)
            .and_then(|it| age::encrypt(&self.recipient, &it).map_err(io::Error::other));
        sealed.map_err(|error| Error::Refused(format!("cannot encrypt: {error}")))
    }

    /// `None` if it was changed, or is another key's.
    pub fn open(&self, sealed: &[u8]) -> Option<Vec<u8>> {
        zstd::decode_all(&age::decrypt(&self.identity, sealed).ok()?[..]).ok()
    }
}
