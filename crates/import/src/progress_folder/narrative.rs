//! The sections of `Progress.md` that tell where the work stands, as one text.

/// A checkpoint's direction: the snapshot, then each other part behind its label.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Narrative([String; 4]);

impl Narrative {
    pub const SECTIONS: [&str; 4] = [
        "Resume Snapshot",
        "Current State",
        "Last Session",
        "Resume Instructions",
    ];
    const LABELS: [&str; 4] = ["", "Current state: ", "Last session: ", "To resume: "];

    pub fn parse(direction: &str) -> Self {
        let (mut parts, mut at) = (<[String; 4]>::default(), 0);
        for paragraph in direction.split("\n\n") {
            let labelled =
                (at + 1..4).find_map(|n| Some((n, paragraph.strip_prefix(Self::LABELS[n])?)));
            let text;
            (at, text) = labelled.unwrap_or((at, paragraph));
            let gap = if parts[at].is_empty() { "" } else { "\n\n" };
            parts[at].extend([gap, text]);
        }
        Self(parts)
    }

    pub fn snapshot(&self) -> &str {
        &self.0[0]
    }

    /// Does nothing unless `section` is one of [`Narrative::SECTIONS`].
    pub fn set(&mut self, section: &str, text: &str) {
        if let Some(at) = Self::SECTIONS.iter().position(|own| *own == section) {
            text.trim().clone_into(&mut self.0[at]);
        }
    }

    pub fn direction(&self) -> String {
        let parts = Self::LABELS
            .iter()
            .zip(&self.0)
            .filter(|(_, text)| !text.is_empty());
        let parts: Vec<_> = parts
            .map(|(label, text)| format!("{label}{text}"))
            .collect();
        parts.join("\n\n")
    }
}
