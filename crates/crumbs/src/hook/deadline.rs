//! Ends a hook that takes too long, with exit code 0 and a line in the failure log.

pub use platform::{arm, extend};

/// A timer signal, because starting and ending a watchdog thread is a tenth of a hook's whole cost.
#[cfg(unix)]
#[allow(unsafe_code)]
mod platform {
    use std::ffi::CString;
    use std::os::unix::ffi::OsStringExt;
    use std::sync::OnceLock;
    use std::time::Duration;

    use crumbtrail_project::failures::Prepared;

    static LOG: OnceLock<(CString, String)> = OnceLock::new();

    extern "C" fn give_up(_signal: libc::c_int) {
        // SAFETY: `LOG` was set before the handler was installed and never changes, so reading it is
        // one atomic load. `open`, `write` and `_exit` may be called from a signal handler, and both
        // pointers are valid for as long as the process lives.
        unsafe {
            if let Some((path, line)) = LOG.get() {
                let flags = libc::O_WRONLY | libc::O_APPEND | libc::O_CREAT | libc::O_NONBLOCK;
                let log = libc::open(path.as_ptr(), flags, 0o600);
                libc::write(log, line.as_ptr().cast(), line.len());
            }
            libc::_exit(0);
        }
    }

    pub fn arm(late: Prepared, after: Duration) {
        if let Ok(path) = CString::new(late.path.into_os_string().into_vec()) {
            let _ = LOG.set((path, late.line));
        }
        let handler: extern "C" fn(libc::c_int) = give_up;
        // SAFETY: the handler does only what a signal handler may.
        unsafe { libc::signal(libc::SIGALRM, handler as libc::sighandler_t) };
        extend(after);
    }

    /// Moves the deadline to `after` from now.
    pub fn extend(after: Duration) {
        // SAFETY: `alarm` has no preconditions.
        unsafe { libc::alarm(after.as_secs().try_into().unwrap_or(u32::MAX)) };
    }
}

#[cfg(not(unix))]
mod platform {
    use std::sync::{OnceLock, mpsc};
    use std::time::Duration;

    use crumbtrail_project::failures::Prepared;

    static EXTENSIONS: OnceLock<mpsc::Sender<Duration>> = OnceLock::new();

    pub fn arm(late: Prepared, mut after: Duration) {
        let (send, extensions) = mpsc::channel();
        let _ = EXTENSIONS.set(send);
        let _ = std::thread::Builder::new().spawn(move || {
            while let Ok(extension) = extensions.recv_timeout(after) {
                after = extension;
            }
            late.append();
            std::process::exit(0)
        });
    }

    /// Moves the deadline to `after` from now.
    pub fn extend(after: Duration) {
        let _ = EXTENSIONS.get().map(|extensions| extensions.send(after));
    }
}
