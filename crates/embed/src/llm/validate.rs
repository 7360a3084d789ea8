//! A model's reply is outside data: some servers ignore the schema, and it cannot bound lengths.

use serde_json::Value;

use super::LlmError;
use crate::state::{WorkState, one_line};

const MAX_FACT_CHARS: usize = 2_000;
const MAX_ITEMS: usize = 50;

pub fn work_state(reply: &str) -> Result<WorkState, LlmError> {
    // Without an enforced schema, models like to put a code fence or a sentence around the JSON.
    let start = reply.find('{').ok_or_else(|| invalid("it is not JSON"))?;
    let mut json = serde_json::Deserializer::from_str(&reply[start..]);
    let mut fields: Value = serde::Deserialize::deserialize(&mut json).map_err(invalid)?;
    drop_nulls(&mut fields);
    let mut state: WorkState = serde_json::from_value(fields).map_err(invalid)?;

    let WorkState {
        intent,
        done,
        explored,
        rejected,
        direction,
        question,
        next,
        blockers,
    } = &mut state;
    for fact in [intent, direction, question, next] {
        tidy_fact(fact)?;
    }
    for list in [done, explored, blockers] {
        list.iter_mut().try_for_each(tidy_fact)?;
        tidy_list(list, String::is_empty)?;
    }
    for dead_end in rejected.iter_mut() {
        tidy_fact(&mut dead_end.approach)?;
        tidy_fact(&mut dead_end.reason)?;
    }
    tidy_list(rejected, |dead_end| dead_end.approach.is_empty())?;

    if state.intent.is_empty() {
        return Err(invalid("it names no intent"));
    }
    Ok(state)
}

pub fn paragraph(reply: &str) -> Result<String, LlmError> {
    Some(one_line(reply))
        .filter(|text| !text.is_empty())
        .ok_or_else(|| invalid("it is empty"))
}

/// Models write `null` for what they do not know.
fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, value| !value.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => {
            items.retain(|item| !item.is_null());
            items.iter_mut().for_each(drop_nulls);
        }
        _ => {}
    }
}

fn tidy_fact(fact: &mut String) -> Result<(), LlmError> {
    *fact = one_line(fact);
    if fact.chars().count() > MAX_FACT_CHARS {
        return Err(invalid(format!(
            "a field is over {MAX_FACT_CHARS} characters long"
        )));
    }
    Ok(())
}

/// Drops blank items, and the repeats that small models fall into.
fn tidy_list<T: PartialEq>(list: &mut Vec<T>, is_blank: fn(&T) -> bool) -> Result<(), LlmError> {
    for item in std::mem::take(list) {
        if !is_blank(&item) && !list.contains(&item) {
            list.push(item);
        }
        if list.len() > MAX_ITEMS {
            return Err(invalid(format!("a list has over {MAX_ITEMS} items")));
        }
    }
    Ok(())
}

fn invalid(cause: impl ToString) -> LlmError {
    LlmError::Invalid(cause.to_string())
}
