//! Reading a host's transcript. Each host has one [`Reader`], which serves hooks and `import` alike.
//!
//! A reader puts a tool call the way the host's hook would have, so that one parser knows each
//! host's tools. No text that comes out is masked or shortened yet.

pub(crate) mod records;
pub(crate) mod tail;

use std::io;
use std::path::{Path, PathBuf};

use crumbtrail_model::conversation::{Item, Kind, Message};
use crumbtrail_model::observed::{Failure, Runtime};
use jiff::Timestamp;
use serde_json::Value;

use self::records::Records;
use crate::payload::Fields;
use crate::{Hook, HookEvent, PayloadError, Tool, plans, request};

#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    Talk(Item),
    /// The agent went on to call a tool, so what it said before did not end its turn.
    Called,
    Used(Tool),
    Runtime(Runtime),
    Failed(Failure),
    /// When the usage limit that it has just hit ends.
    LimitResets(Timestamp),
    Compacted,
    /// This record is a copy from the session with that id.
    ForkOf(String),
}

/// What one record tells, and when and where the session was by then.
#[derive(Debug, Default)]
pub struct Step {
    /// The latest time that any record so far has given.
    pub at: Option<Timestamp>,
    /// What relative paths start from.
    pub folder: Option<PathBuf>,
    pub branch: Option<String>,
    pub events: Vec<Event>,
}

/// Turns one host's records into events. It may start at any record, and passes over what it does
/// not know.
pub trait Reader {
    fn read(&mut self, record: &Value, step: &mut Step);
}

/// A transcript that is being read, one record at a time.
pub struct Reading {
    records: Records,
    reader: Box<dyn Reader>,
    step: Step,
}

impl Reading {
    /// Starts at byte `offset`, or at the start if the file has become shorter than that.
    pub fn open(reader: Option<Box<dyn Reader>>, path: &Path, offset: u64) -> io::Result<Self> {
        Ok(Self {
            reader: reader.ok_or_else(|| io::Error::other("this agent keeps no transcript"))?,
            records: Records::open(path, offset)?,
            step: Step::default(),
        })
    }

    /// `None` at the end. Lines that are broken or too long are logged and skipped.
    pub fn next_step(&mut self) -> io::Result<Option<&mut Step>> {
        let Some(record) = self.records.next().transpose()? else {
            return Ok(None);
        };
        self.step.events.clear();
        self.step.set_time(&record);
        self.reader.read(&record, &mut self.step);
        if self.step.events.is_empty() {
            let kind = record.text("type").unwrap_or("none");
            log::debug!(
                "{}: nothing kept of a record of type {kind:.40}",
                self.records
            );
        }
        Ok(Some(&mut self.step))
    }

    /// Where a later reading goes on. `None` inside a file that can only be read whole.
    pub fn offset(&self) -> Option<u64> {
        self.records.offset()
    }
}

impl Step {
    pub(crate) fn set_time(&mut self, record: &Value) {
        let at = record.text("timestamp").and_then(|at| at.parse().ok());
        self.at = self.at.max(at);
    }

    pub(crate) fn add_reset(&mut self, seconds: &Value) {
        let at = seconds
            .as_i64()
            .and_then(|it| Timestamp::from_second(it).ok());
        self.events.extend(at.map(Event::LimitResets));
    }

    pub(crate) fn add(&mut self, message: Message) {
        if !message.text.trim().is_empty() {
            self.events.push(Event::Talk(Item::Message(message)));
        }
    }

    pub(crate) fn say(&mut self, kind: Kind, text: Option<impl Into<String>>) {
        if let Some(text) = text {
            self.add(Message::new(kind, text));
        }
    }

    /// Adds the tool call that the host would have reported with this payload.
    pub(crate) fn add_tool(
        &mut self,
        parse: impl Fn(&Value) -> Result<Option<Hook>, PayloadError>,
        mut payload: Value,
    ) {
        payload["session_id"] = "earlier".into();
        if let Ok(Some(hook)) = parse(&payload)
            && let HookEvent::AfterTool(Some(tool)) = hook.event
        {
            self.events.push(Event::Used(tool));
        }
    }

    pub(crate) fn add_plan(&mut self, plan: Option<&str>, file: Option<&str>) {
        if let Some(plan) = plan {
            self.add(plans::message(plan, file));
        }
    }

    pub(crate) fn add_plan_file(
        &mut self,
        host_folder: &str,
        path: Option<&str>,
        content: Option<&str>,
    ) {
        if let Some(plan) = plans::written(host_folder, path, content) {
            self.add(plan);
        }
    }
}

pub(crate) fn request(prompt: &str) -> Message {
    Message::new(Kind::Request, request::own_words(prompt))
}
