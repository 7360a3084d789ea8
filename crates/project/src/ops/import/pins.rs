//! Fingerprints for imported notes, which say of their code what the other tool would have said.

use crumbtrail_import::Draft;
use crumbtrail_model::note::{Note, Site};

use crate::Project;
use crate::notes::Code;

impl Project {
    /// Anchors each note whose file the other tool had a hash of. Where the file has changed since,
    /// the fingerprint gets that hash for its digest: the note follows the code as it is now, and
    /// is stale until someone has looked at it.
    pub(super) fn pin_drafts<'d>(&self, drafts: impl Iterator<Item = &'d mut Draft>) {
        let (mut notes, mut pinnings) = (Vec::new(), Vec::new());
        for draft in drafts {
            if let (Some(seen), Some(note)) =
                (draft.seen.clone(), Note::read(draft.kind, &draft.doc))
                && let Code::Bytes(bytes) = self.code(&note.site.path)
                && let whole_file = Site::file(&note.site.path)
                && let Ok(pinning) = self
                    .pinning(note.site.clone())
                    .or_else(|_| self.pinning(whole_file))
            {
                if let Some(lines) = note.site.lines.filter(|_| pinning.site.lines.is_none()) {
                    draft.doc.set("old_line", &lines.to_string());
                }
                let is_fresh = seen.matches(&bytes);
                notes.push((note, draft, seen, is_fresh));
                pinnings.push(pinning);
            }
        }
        self.pin(notes.iter_mut().map(|(note, ..)| note).zip(pinnings));
        for (mut note, draft, seen, is_fresh) in notes {
            if let Some(pin) = &mut note.pin {
                pin.verified = seen.at;
                let [digest, ..] = &mut pin.fields;
                if let Some((kind, _)) = digest.rsplit_once('-').filter(|_| !is_fresh) {
                    *digest = format!("{kind}-{}", seen.hash());
                }
            }
            note.write(draft.kind, &mut draft.doc);
        }
    }
}
