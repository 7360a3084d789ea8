//! A work state from notes, or a ready-made one, as a goal of its own.

use crumbtrail_model::team::{Capture, Captured, Details, Memory, MemoryId, Outcome, Standing};
use crumbtrail_model::{Kind, mask, text};
use jiff::Timestamp;

use super::{check_context, ensure};
use crate::db::{Caller, Prepared};
use crate::{Error, Result, Server};

impl Server {
    pub(crate) async fn capture(&self, caller: &Caller, capture: Capture) -> Result<Captured> {
        check_context(&capture.context)?;
        let context = mask::mask(text::printable(&capture.context).trim()).into_owned();
        let state = match capture.work_state {
            Some(state) => state,
            None => {
                ensure(!context.is_empty(), || {
                    "`context` or `workState` is needed".into()
                })?;
                let notes = context.clone();
                let state = self
                    .models
                    .asking(move |model| model.capture(&notes))
                    .await?;
                super::text::state(state.ok_or_else(|| {
                    Error::Invalid(
                        "this server has no language model to read `context`; send a ready-made `workState`".into(),
                    )
                })?)
            }
        };
        let mut memory = Memory {
            memory_id: MemoryId::default(),
            record_id: String::new(),
            kind: Kind::Goal,
            title: String::new(),
            at: Timestamp::now(),
            standing: Standing::Open,
            work_state: state,
            details: Details::default(),
        };
        memory.clean();
        memory.title = text::gist(&memory.work_state.intent, 200);
        ensure(!memory.title.is_empty(), || {
            "`workState` needs an `intent`".into()
        })?;
        // The time is left out, so that a request that is sent again adds nothing.
        let content = serde_json::to_vec(&(&memory.work_state, &context));
        memory.memory_id = MemoryId::of(content.unwrap_or_default());
        memory.record_id = format!("capture-{}", memory.memory_id);

        let captured = Captured {
            saved: true,
            memory_id: memory.memory_id,
            record_id: memory.record_id.clone(),
            work_state: memory.work_state.clone(),
        };
        let prepared = Prepared {
            memory,
            replaces: None,
            lineage: None,
            context,
            pushed_by: caller.identity.name.clone(),
        };
        let indexed = self.index(vec![prepared]).await?;
        match self
            .database
            .store(caller.project(), &indexed, false)
            .await?[..]
        {
            [Outcome::Forgotten] => Err(Error::Forgotten),
            _ => Ok(captured),
        }
    }
}
