//! A Markdown file that a person or an agent wrote freely.

use std::path::{Path, PathBuf};

use crumbtrail_model::{Card, Kind};

use crate::front::{Front, Privacy};
use crate::{Draft, ImportBatch, Result, file};

pub struct Page {
    pub path: PathBuf,
    /// All of it, masked.
    pub text: String,
    /// What follows its front matter.
    pub body: String,
    pub privacy: Privacy,
}

impl Page {
    pub fn read(path: &Path) -> Result<Self> {
        let text = file::markdown(path)?;
        let (mut front, body) = Front::split(&text);
        Ok(Self {
            path: path.to_owned(),
            privacy: front.take_privacy(),
            text,
            body,
        })
    }

    /// For a file that the source can do without: if it cannot be read, a remark says so.
    pub fn read_optional(path: &Path, name: &str, batch: &mut ImportBatch) -> Option<Self> {
        let remark = |error| batch.remarks.push(file::left_behind(name, &error));
        let page = Self::read(path).map_err(remark).ok()?;
        (!page.is_empty()).then_some(page)
    }

    pub fn is_empty(&self) -> bool {
        self.text.trim().is_empty()
    }

    /// Makes a draft that has some of its text as private as the file is.
    pub fn protect(&self, draft: &mut Draft) {
        self.privacy.apply(draft);
        if !draft.files.contains(&self.path) {
            draft.files.push(self.path.clone());
        }
    }

    /// The whole file as an archived note.
    pub fn archived(&self, id: String, name: &str) -> Draft {
        let mut draft = Draft::kept(id, name, &self.text, &self.path);
        self.protect(&mut draft);
        draft
    }

    /// The whole file as a note on the whole project, which agents get when they first read a file.
    pub fn project_note(&self, id: String) -> Draft {
        let card = Card {
            text: self.text.trim().to_owned(),
            ..Card::default()
        };
        let mut draft = Draft::card(Kind::Note, id, &card, &self.path);
        self.protect(&mut draft);
        draft
    }
}
