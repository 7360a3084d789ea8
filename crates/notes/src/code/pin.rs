//! From a place that someone typed to a site, and from a site to the fingerprint of its code.

use std::path::Path;

use crumbtrail_anchor::{Anchor, Fingerprint, Outcome};
use crumbtrail_core::{Error, Project, Result};
use crumbtrail_model::note::{Note, Pin, Reach, Site};

use super::location::{Code, Location, anchor_on, code_at};
use super::search::Tree;

/// A site as a note will name it, with the anchor on its code if there is code to anchor.
pub struct Pinning {
    pub site: Site,
    anchor: Option<Anchor>,
    pub now: Location,
}

/// The site that someone means by a path, pattern, `PATH:LINES` or `PATH#symbol`, typed in the
/// folder that the project was opened from. What is on the disk comes before what it looks like.
pub fn site_named(project: &Project, typed: &str) -> Result<Site> {
    let invalid = |message| Error::rejected("INVALID_PATH", message);
    let typed = typed.trim().replace('\\', "/");
    if typed.is_empty() || typed.contains(char::is_control) {
        return Err(invalid(
            "the path is empty, or has a control character".into(),
        ));
    }
    let exists = |path: &str| project.cwd.join(path).symlink_metadata().is_ok();
    let mut site = if exists(&typed) {
        Site::file(&typed)
    } else {
        Site::split(&typed)
    };
    let is_file = |path: &str| project.cwd.join(path).is_file();
    let mut cuts = typed
        .match_indices([':', '#'])
        .map(|(at, _)| typed.split_at(at));
    if !exists(&site.path)
        && let Some((file, part)) = cuts.find(|(file, _)| is_file(file))
    {
        site = Site::part_of(file, part).map_err(invalid)?;
    }
    let is_literal = exists(&site.path);
    if !is_literal
        && (!site.path.contains('/') || site.path.starts_with('!'))
        && let Ok(anywhere) = site.clone().settled(false)
        && anywhere.reach == Reach::Glob
    {
        return Ok(anywhere);
    }
    let outside = || invalid(format!("`{typed}` leads out of the project"));
    let path = project
        .relative(Path::new(&site.path))
        .ok_or_else(outside)?;
    let is_folder = site.path.ends_with('/') || project.root.join(&path).is_dir();
    site.path = format!("./{path}{}", if is_folder { "/" } else { "" });
    site.settled(is_literal).map_err(invalid)
}

/// Anchors the code at `site`. A file that is not there yet, or cannot be read, gets no anchor.
pub fn prepare_pin(project: &Project, site: Site) -> Result<Pinning> {
    let refusal = |why: &dyn std::fmt::Display| {
        let code = match site.symbol {
            Some(_) => "INVALID_SYMBOL",
            None => "INVALID_LINE",
        };
        Error::rejected(code, format!("{}: {why}", site.path))
    };
    let code = match site.reach {
        Reach::Exact => code_at(project, &site.path),
        _ => Code::Folder,
    };
    let Some(text) = code.text(&site.path) else {
        let note = Note::new(crumbtrail_model::record::Kind::Note, site.clone());
        let now = Location::in_file(&note, &code, None);
        return match &now.trouble {
            Some(trouble) if site.symbol.is_some() => Err(refusal(trouble)),
            _ => Ok(Pinning {
                site,
                anchor: None,
                now,
            }),
        };
    };
    let anchor = anchor_on(&site, &text).map_err(|error| refusal(&error))?;
    let outcome @ Outcome::Found(_) = anchor.follow(&text) else {
        return Err(refusal(
            &"that code cannot be told from its copies; take in more lines",
        ));
    };
    let now = Location::of(&site, outcome);
    // The note names what was chosen, and not what follows from it.
    let site = Site {
        lines: if site.symbol.is_none() {
            now.site.lines
        } else {
            None
        },
        symbol: site.symbol.as_ref().and(now.site.symbol.clone()),
        ..Site::file(&site.path)
    };
    Ok(Pinning {
        site,
        anchor: Some(anchor),
        now,
    })
}

/// Gives each note its new site and fingerprint, which remembers the look-alikes in other files.
pub fn pin_notes<'n>(project: &Project, notes: impl IntoIterator<Item = (&'n mut Note, Pinning)>) {
    let mut anchored = Vec::new();
    for (note, pinning) in notes {
        (note.site, note.pin) = (pinning.site, None);
        anchored.extend(pinning.anchor.map(|anchor| (note, anchor)));
    }
    let tree = (!anchored.is_empty()).then(|| Tree::list(project, project.deadline()));
    let tree = tree.flatten();
    // What git ignores, such as `.env`, must not get into the repository by way of a note. A short
    // secret could be guessed from the hashes too.
    let is_listed = |path: &str| tree.as_ref().is_some_and(|tree| tree.has(path));
    let holds_secret = |path: &str| {
        let bytes = std::fs::read(project.root.join(path)).unwrap_or_default();
        !crumbtrail_model::mask::find(&String::from_utf8_lossy(&bytes)).is_empty()
    };
    anchored.retain(|(note, _)| is_listed(&note.site.path) || !holds_secret(&note.site.path));
    let anchors: Vec<_> = anchored.iter().map(|(_, anchor)| anchor).collect();
    let suspects = tree.as_ref().and_then(|tree| tree.suspects(&anchors));
    for (nth, (note, mut anchor)) in anchored.into_iter().enumerate() {
        let ruled_out = tree
            .as_ref()
            .zip(suspects.as_ref())
            .and_then(|(tree, all)| {
                tree.offer(&all[nth], &note.site.path, |files| anchor.rule_out(files))
            });
        if ruled_out.is_none() {
            anchor.assume_look_alikes();
        }
        let Fingerprint {
            digest,
            shape,
            before,
            after,
            symbol,
            sketch,
            elsewhere,
            code,
        } = anchor.fingerprint();
        let may_be_quoted = is_listed(&note.site.path);
        note.pin = Some(Pin {
            verified: Some(project.now()),
            fields: [digest, shape, before, after, symbol, sketch, elsewhere],
            code: if may_be_quoted { code } else { String::new() },
        });
    }
}
