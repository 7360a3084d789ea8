//! The files beside `Progress.md` that hold history.

use std::path::Path;

use crumbtrail_model::text;
use crumbtrail_model::{Card, Kind};

use super::template::without_fillers;
use super::{Folder, items};
use crate::markdown::{self, Block};
use crate::{Draft, Result, id_for, record_of, time};

impl Folder {
    pub(super) fn decisions(&mut self) -> Result<()> {
        let Some(page) = self.take("Decisions.md")? else {
            return Ok(());
        };
        for block in markdown::blocks(&markdown::lines(&page.body), 2) {
            let (reason, dated) = (without_fillers(&block.lines), time::leading(block.heading));
            if block.level != 2 {
                self.keep("Decisions.md", &block, &page.path);
            } else if !reason.is_empty() || block.body().is_empty() {
                let title = dated
                    .map(|(_, title)| title)
                    .filter(|title| !title.is_empty());
                let card = Card {
                    text: title.unwrap_or(block.heading).to_owned(),
                    created: dated.map(|(at, _)| at),
                    reason,
                    ..Card::default()
                };
                let id = id_for(&card.text, &format!("{} {}", self.goal, card.text));
                self.batch
                    .push(Draft::card(Kind::Decision, id, &card, &page.path));
            }
        }
        Ok(())
    }

    pub(super) fn session_log(&mut self) -> Result<()> {
        if let Some(page) = self.take("Session Log.md")? {
            for block in markdown::blocks(&markdown::lines(&page.body), 2) {
                self.keep("Session Log.md", &block, &page.path);
            }
        }
        Ok(())
    }

    /// Done items go where `tidy` would have put them. A block that compaction moved here is named
    /// as it was in its own file, so that a later import finds it unchanged.
    pub(super) fn archive(&mut self) -> Result<()> {
        let Some(page) = self.take("Archive.md")? else {
            return Ok(());
        };
        let mut done = String::new();
        for part in markdown::blocks(&markdown::lines(&page.body), 2) {
            if part.is("Archived Done Items") {
                let days = markdown::blocks(&part.lines, 6);
                for (item, _) in days.iter().flat_map(|day| items(&day.body())) {
                    done += &format!("- {}\n", item.replace('\n', "\n  "));
                }
                continue;
            }
            let mut file = "Archive.md";
            for block in markdown::blocks(&part.lines, 4) {
                match block.heading.strip_prefix("From ") {
                    Some(name) if block.level == 3 => file = name,
                    _ if block.level == 0 => {
                        let heading = part.heading;
                        self.keep(file, &Block { heading, ..block }, &page.path);
                        continue;
                    }
                    _ => {}
                }
                self.keep(file, &block, &page.path);
            }
        }
        if !done.is_empty() {
            let mut doc = record_of(&format!("## Done\n\n{done}"));
            doc.set("goal", &self.goal);
            let draft = Draft::new(
                Kind::Checkpoint,
                format!("{}-done", self.goal),
                doc,
                &page.path,
            );
            self.batch.push(Draft {
                archived: true,
                ..draft
            });
        }
        Ok(())
    }

    /// Keeps a block of `file` as an archived note, unless it is empty or the template's.
    pub(super) fn keep(&mut self, file: &str, block: &Block, path: &Path) {
        let text = without_fillers(&block.lines);
        if text.is_empty() {
            return;
        }
        let words = block
            .heading
            .match_indices(' ')
            .map(|(at, _)| &block.heading[at + 1..]);
        let dated = [block.heading]
            .into_iter()
            .chain(words)
            .find_map(time::leading);
        let title = format!("{}: {}", file.trim_end_matches(".md"), block.heading);
        let title = title.trim_end_matches([':', ' ']);
        let mut draft = Draft::kept(
            id_for(title, &format!("{} {title}", self.goal)),
            title,
            &text,
            path,
        );
        draft.doc.set(
            "created",
            &dated.map(|(at, _)| text::stamp(at)).unwrap_or_default(),
        );
        self.batch.push(draft);
    }
}
