//! One dashboard for each data folder: where it is, its token, and whose turn it is to serve it.
//!
//! The turn is the operating system's lock on a file. Every other candidate waits for that lock in
//! the kernel, at no cost, and gets it the moment the owner exits, however that happens. The port
//! and the token outlast the owner, so an open page only has to reconnect.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crumbtrail_core::{Env, Project, files};

use crate::address::Address;

/// Below the ports that systems hand to outgoing connections, so ours is still free tomorrow.
const PORTS: Range<u32> = 20_000..32_000;
/// A token of another length is replaced. Shorter ones were kept as cookies, where other servers saw them.
const TOKEN_BYTES: usize = 20;
/// How long a port may lag behind the lock, while one owner exits or the next one starts.
const HANDOVER: [Duration; 20] = [Duration::from_millis(25); 20];

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot use {}: {source}", path.display())]
    File { path: PathBuf, source: io::Error },
    #[error("cannot listen on port {port}: {source}")]
    Port { port: u16, source: io::Error },
}

type Result<T> = std::result::Result<T, Error>;

/// The dashboard's files in a data folder.
#[derive(Clone, Debug)]
pub struct Endpoint {
    folder: PathBuf,
}

/// The right to serve at the endpoint's port. It ends with this value, or with the process.
#[derive(Debug)]
pub struct Turn {
    _lock: File,
}

impl Endpoint {
    pub fn of(env: &Env) -> Self {
        let folder = env.data.join(files::DASHBOARD);
        Self { folder }
    }

    /// The secret that admits a browser. It is made once, and only this user can read it.
    pub fn token(&self) -> Result<String> {
        self.with_file("token", |mut file| {
            file.lock()?;
            let stored = io::read_to_string(&file).unwrap_or_default();
            if stored.len() == 2 * TOKEN_BYTES && stored.bytes().all(|b| b.is_ascii_hexdigit()) {
                return Ok(stored);
            }
            let mut bytes = [0; TOKEN_BYTES];
            getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
            let token = bytes.map(|byte| format!("{byte:02x}")).concat();
            rewrite(&mut file, &token).map(|()| token)
        })
    }

    /// The turn, unless another process has it.
    pub fn try_turn(&self) -> Result<Option<Turn>> {
        self.with_file("turn", |file| match file.try_lock() {
            Ok(()) => Ok(Some(Turn { _lock: file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        })
    }

    /// Blocks until whoever has the turn exits.
    pub fn wait_for_turn(&self) -> Result<Turn> {
        self.with_file("turn", |file| file.lock().map(|()| Turn { _lock: file }))
    }

    /// Listens on `port`, or else where the last owner did, or else anywhere; and notes where.
    pub fn listen(&self, _: &Turn, port: Option<u16>) -> Result<TcpListener> {
        let listener = match port {
            Some(port) => Self::bind(port)?,
            None => (self.port().and_then(bind_patiently).or_else(bind_at_random))
                .map_or_else(|| Self::bind(0), Ok)?,
        };
        self.with_file("port", |mut file| {
            rewrite(&mut file, &listener.local_addr()?.port().to_string())
        })?;
        Ok(listener)
    }

    /// Listens on loopback. Port 0 is any free one.
    pub fn bind(port: u16) -> Result<TcpListener> {
        TcpListener::bind((Ipv4Addr::LOCALHOST, port))
            .map_err(|source| Error::Port { port, source })
    }

    /// The port at which an owner is serving now.
    pub fn serving(&self) -> Option<u16> {
        // The lock comes first: without an owner, whatever listens at that port is not ours.
        let turn = File::open(self.folder.join("turn")).ok()?;
        let is_owned = matches!(turn.try_lock_shared(), Err(TryLockError::WouldBlock));
        let answers = |&port: &u16| TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_ok();
        self.port().filter(|port| is_owned && answers(port))
    }

    /// The address that admits a browser, and shows it `project` if one is given.
    pub fn entrance(port: u16, token: &str, project: Option<&Project>) -> String {
        let address = project.map(Address::of).unwrap_or_default();
        let joint = if project.is_some() { '&' } else { '?' };
        format!("http://127.0.0.1:{port}{address}{joint}token={token}")
    }

    /// A page that only this user can read, and that leads to `entrance`. A browser is started on it,
    /// since other users can read its command line.
    pub fn door(&self, entrance: &str) -> Result<PathBuf> {
        let page = crate::pages::redirect(entrance).0;
        self.with_file("open.html", |mut file| rewrite(&mut file, &page))?;
        Ok(self.folder.join("open.html"))
    }

    /// A link to `project` while the dashboard is served. It holds no token, so it may end up in a
    /// transcript or a commit; it works in a browser that has come in through the entrance before.
    pub fn link(&self, project: &Project) -> Option<String> {
        let (port, address) = (self.serving()?, Address::of(project));
        Some(format!("http://127.0.0.1:{port}{address}"))
    }

    fn port(&self) -> Option<u16> {
        let noted = fs::read_to_string(self.folder.join("port")).ok()?;
        noted.trim().parse().ok()
    }

    fn with_file<T>(&self, name: &str, work: impl FnOnce(File) -> io::Result<T>) -> Result<T> {
        let path = self.folder.join(name);
        let done = open_private(&self.folder, &path).and_then(work);
        done.map_err(|source| Error::File { path, source })
    }
}

fn open_private(folder: &Path, path: &Path) -> io::Result<File> {
    let (mut builder, mut options) = (fs::DirBuilder::new(), OpenOptions::new());
    #[cfg(unix)]
    {
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    }
    builder.recursive(true).create(folder)?;
    let options = options.read(true).write(true).create(true);
    options.truncate(false).open(path)
}

fn rewrite(file: &mut File, text: &str) -> io::Result<()> {
    file.set_len(0)?;
    io::Seek::rewind(file)?;
    file.write_all(text.as_bytes())
}

/// An exiting owner may let go of the lock a moment before it lets go of the port.
fn bind_patiently(port: u16) -> Option<TcpListener> {
    HANDOVER.into_iter().find_map(|pause| {
        let listener = Endpoint::bind(port);
        listener.inspect_err(|_| std::thread::sleep(pause)).ok()
    })
}

fn bind_at_random() -> Option<TcpListener> {
    (0..10).find_map(|_| {
        let port = PORTS.start + getrandom::u32().ok()? % (PORTS.end - PORTS.start);
        Endpoint::bind(port.try_into().ok()?).ok()
    })
}
