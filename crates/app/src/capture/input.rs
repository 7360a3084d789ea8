//! What `capture` is given: someone's notes or a host's transcript, as plain masked text.

use std::collections::VecDeque;
use std::io::{self, BufRead, Read};

use crumbtrail_hosts::HOSTS;
use crumbtrail_hosts::transcript::{Event, Step};
use crumbtrail_model::conversation::{self, Item, Kind};
use crumbtrail_model::{doc, frame, labels, mask, text};

/// The most that is held of a text, of one line of a transcript, and of what was said in one.
const MAX_BYTES: usize = 16 << 20;

/// Text that is printable, masked, and without Crumbtrail's own output.
#[derive(Clone, Debug)]
pub struct CaptureInput(String);

impl CaptureInput {
    /// Reads UTF-8, or UTF-16 with a byte order mark. Of a transcript, which may have gigabytes,
    /// only what the user and the agent said is kept.
    pub fn read(mut input: impl BufRead) -> io::Result<Self> {
        let mut bytes = Vec::new();
        let limit = MAX_BYTES as u64 + 1;
        input.by_ref().take(limit).read_to_end(&mut bytes)?;
        let decoded = if bytes.len() > MAX_BYTES {
            None
        } else {
            Some(decode(&bytes)?)
        };
        let talk = match &decoded {
            Some(text) => conversation(text.as_bytes())?,
            None => conversation(bytes.chain(input))?,
        };
        let raw = talk.or(decoded).ok_or_else(|| {
            let size = MAX_BYTES >> 20;
            io::Error::other(format!("it is over {size} MiB, and no agent's transcript"))
        })?;
        let own_words = labels::strip(&frame::strip(&text::printable(&raw)));
        Ok(Self(mask::mask(own_words.trim()).into_owned()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Stretches of at most `max` characters, cut at a line's end or else a word's where possible.
    pub(super) fn parts(&self, max: usize) -> Vec<&str> {
        let (mut parts, mut rest) = (Vec::new(), self.as_str());
        while let Some((limit, _)) = rest.char_indices().nth(max) {
            let near = |separator| rest[..limit].rfind(separator).filter(|&at| at > limit / 2);
            let (part, after) = rest.split_at(near('\n').or_else(|| near(' ')).unwrap_or(limit));
            parts.push(part);
            rest = after.trim_start();
        }
        parts.extend((!rest.is_empty()).then_some(rest));
        parts
    }
}

fn decode(bytes: &[u8]) -> io::Result<String> {
    match doc::text_of(bytes) {
        Ok(text) if !text.contains('\0') => Ok(text.into_owned()),
        _ => Err(io::Error::other(
            "it is neither UTF-8 nor UTF-16 with a byte order mark; save it as UTF-8",
        )),
    }
}

/// What was said, if `input` is a transcript. Of too much, the opening and the end are kept.
fn conversation(mut input: impl BufRead) -> io::Result<Option<String>> {
    let mut readers: Vec<_> = HOSTS.iter().filter_map(|host| host.reader()).collect();
    let (mut lines, mut step, mut size) = (VecDeque::new(), Step::default(), 0);
    let (mut line, mut is_first) = (Vec::new(), true);
    while (input.by_ref().take(MAX_BYTES as u64)).read_until(b'\n', &mut line)? > 0 {
        let record = serde_json::from_slice::<serde_json::Value>(&line).ok();
        // Notes that merely quote a transcript are still notes.
        if !line.trim_ascii().is_empty() && std::mem::take(&mut is_first) && record.is_none() {
            return Ok(None);
        }
        line.clear();
        let record = record.unwrap_or_default();
        readers
            .iter_mut()
            .for_each(|reader| reader.read(&record, &mut step));
        for event in step.events.drain(..) {
            if let Event::Talk(item) = event {
                size += text_bytes(&item);
                lines.push_back(conversation::Line::new(Default::default(), item));
            }
        }
        while size > MAX_BYTES
            && let Some(dropped) = lines.remove(1)
        {
            size -= text_bytes(&dropped.item);
        }
    }
    let turns = conversation::messages(lines)
        .into_iter()
        .filter_map(|said| {
            let who = match said.kind {
                Kind::Summary | Kind::Report => return None,
                kind if kind.is_from_user() => "User",
                _ => "Agent",
            };
            let words = labels::strip(&frame::strip(&said.text));
            (!words.trim().is_empty()).then(|| format!("{who}: {}", words.trim()))
        });
    Ok(turns.reduce(|all, turn| all + "\n" + &turn))
}

fn text_bytes(item: &Item) -> usize {
    match item {
        Item::Message(message) => message.text.len(),
        _ => 0,
    }
}
