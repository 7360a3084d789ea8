//! What a sync did.

use crumbtrail_model::text::{clip, count};
use crumbtrail_sync::{Counts, KEY_VARIABLE, Synced};

use super::{NOTICE, PLAIN, Page, View};

impl View for Synced {
    fn write(&self, page: &mut Page) {
        let (send, take) = if self.synced {
            ("sent", "took in")
        } else {
            ("would send", "would take in")
        };
        let lines = [(send, "to", self.sent), (take, "from", self.received)];
        for (verb, way, counts) in lines.iter().filter(|(.., it)| *it != Counts::default()) {
            let parts = [
                (counts.records, "record"),
                (counts.sessions, "session"),
                (counts.files, "changed file"),
            ];
            let parts: Vec<_> = parts
                .iter()
                .filter(|(n, _)| *n > 0)
                .map(|&(n, noun)| count(n, noun))
                .collect();
            page.sentence(&format!(
                "{verb} {} {way} {}",
                parts.join(", "),
                self.remote
            ));
        }
        if self.erased {
            page.sentence(&format!(
                "took what is forgotten or sensitive off {}",
                self.remote
            ));
        } else if lines.iter().all(|(.., it)| *it == Counts::default()) {
            page.sentence(&format!("nothing new for or from {}", self.remote));
        }
        for path in &self.applied {
            page.line(&[(PLAIN, &format!("  {path}"))]);
        }
        if self.forgotten > 0 {
            page.sentence(&format!(
                "forgot {}, as another machine has",
                count(self.forgotten, "item")
            ));
        }
        if self.kept_at_home > 0 {
            page.sentence(&format!(
                "kept {} on this machine",
                count(self.kept_at_home, "sensitive item")
            ));
        }
        if !self.left_out.is_empty() {
            let paths = clip(&self.left_out.join(", "), 300);
            page.line(&[(
                NOTICE,
                &format!("Not carried, being links, in submodules or over 32 MiB: {paths}"),
            )]);
        }
        for waiting in self.waiting.iter().filter(|_| self.obstacle.is_none()) {
            let (files, branch) = (
                count(waiting.files.len(), "file"),
                waiting.branch.as_deref().unwrap_or("a detached HEAD"),
            );
            page.line(&[(NOTICE, &format!("Another machine has changed {files} on {branch}; `crumbs sync --apply` brings that here"))]);
        }
        if self.made_key {
            page.message(format!("Your other machines need your new key: set {KEY_VARIABLE} there to what `crumbs sync key` prints."));
        }
    }
}
