//! Fingerprints for imported notes, which say of their code what the other tool would have said.

use crumbtrail_core::Project;
use crumbtrail_import::Draft;
use crumbtrail_model::note::{Note, Site};
use crumbtrail_notes::{Code, code_at, pin_notes, prepare_pin};

/// Anchors each note whose file the other tool had a hash of. Where the file has changed since,
/// the fingerprint gets that hash for its digest: the note follows the code as it is now, and
/// is stale until someone has looked at it.
pub fn pin_drafts<'d>(project: &Project, drafts: impl Iterator<Item = &'d mut Draft>) {
    let (mut notes, mut pinnings) = (Vec::new(), Vec::new());
    for draft in drafts {
        if let (Some(seen), Some(note)) = (draft.seen.clone(), Note::read(draft.kind, &draft.doc))
            && let Code::Bytes(bytes) = code_at(project, &note.site.path)
            && let whole_file = Site::file(&note.site.path)
            && let Ok(pinning) = prepare_pin(project, note.site.clone())
                .or_else(|_| prepare_pin(project, whole_file))
        {
            if pinning.site.lines.is_none()
                && let Some(lines) = note.site.lines
            {
                draft.doc.set("old_line", &lines.to_string());
            }
            let is_fresh = seen.matches(&bytes);
            notes.push((note, draft, seen, is_fresh));
            pinnings.push(pinning);
        }
    }
    pin_notes(
        project,
        notes.iter_mut().map(|(note, ..)| note).zip(pinnings),
    );
    for (mut note, draft, seen, is_fresh) in notes {
        if let Some(pin) = &mut note.pin {
            pin.verified = seen.at;
            let [digest, ..] = &mut pin.fields;
            if !is_fresh && let Some((kind, _)) = digest.rsplit_once('-') {
                *digest = format!("{kind}-{}", seen.hash());
            }
        }
        note.write(draft.kind, &mut draft.doc);
    }
}
