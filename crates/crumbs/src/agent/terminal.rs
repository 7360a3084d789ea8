//! Puts the terminal back after an agent that was ended before it could do so itself.

use std::io::{self, IsTerminal, Write};

/// Leaves the alternate screen, shows the cursor, and switches off colours, mouse and
/// focus reports, bracketed paste, and both protocols for extended keys.
const RESET: &str = "\x1b[?1047l\x1b[?25h\x1b[0m\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?1004l\x1b[?2004l\x1b[<u\x1b[>4m\r\n";

pub struct Terminal {
    #[cfg(unix)]
    modes: Option<rustix::termios::Termios>,
}

impl Terminal {
    pub fn as_it_is() -> Self {
        Self {
            #[cfg(unix)]
            modes: rustix::termios::tcgetattr(io::stdin()).ok(),
        }
    }

    /// Also drops what was typed for the agent that has gone.
    pub fn restore(self, was_used: bool) {
        if !was_used {
            return;
        }
        #[cfg(unix)]
        if let Some(modes) = self.modes {
            let _ = rustix::termios::tcsetattr(
                io::stdin(),
                rustix::termios::OptionalActions::Flush,
                &modes,
            );
        }
        if io::stdout().is_terminal() {
            let _ = io::stdout()
                .write_all(RESET.as_bytes())
                .and_then(|()| io::stdout().flush());
        }
    }
}
