//! How to start each host on a request. No command line here skips an approval or a question of trust.

/// How the prompt of a hand-over begins. It is no request of the user's.
pub const HANDOVER_PROMPT: &str = "Continue the work that Crumbtrail has handed over to you.";

/// A word of a command line. One that ends in `=` or is `--` keeps the prompt from being read as a flag.
type Words = &'static [&'static str];

pub struct Start {
    /// The names that its program may have, the usual one first.
    pub programs: Words,
    /// What comes before the prompt in a terminal. `None` if it takes none there.
    pub with_prompt: Option<Words>,
    /// The subcommand that answers once and exits, and what comes before the prompt then.
    pub unattended: [Words; 2],
    /// An exit code that means a usage limit, for a host that reports it in no other way.
    pub exit_at_limit: Option<i32>,
    /// An argument of the background process that all its terminals share, which must outlive each.
    pub daemon_argument: Option<&'static str>,
}

impl Start {
    pub(crate) const fn new(
        programs: Words,
        with_prompt: Option<Words>,
        unattended: [Words; 2],
    ) -> Self {
        Self {
            programs,
            with_prompt,
            unattended,
            exit_at_limit: None,
            daemon_argument: None,
        }
    }

    /// `own` are the user's flags for this host.
    pub fn arguments(
        &self,
        own: &[String],
        prompt: Option<&str>,
        is_unattended: bool,
    ) -> Vec<String> {
        let [command, before] = self.unattended;
        let (command, before) = if is_unattended {
            (command, Some(before))
        } else {
            (&[][..], self.with_prompt)
        };
        let mut words: Vec<String> = command
            .iter()
            .map(|&it| it.into())
            .chain(own.iter().cloned())
            .collect();
        if let Some((before, prompt)) = before.zip(prompt) {
            words.extend(before.iter().map(|&it| it.to_owned()));
            match words.last_mut().filter(|last| last.ends_with('=')) {
                Some(flag) => flag.push_str(prompt),
                None => words.push(prompt.to_owned()),
            }
        }
        words
    }
}
