//! What a caller can ask for, each a method of [`Server`](crate::Server). The REST routes and the MCP
//! tools only translate.

mod capture;
mod models;
mod push;
mod recall;
mod states;
mod text;
mod welcome;

use crumbtrail_model::team::{MAX_CONTEXT_CHARS, MAX_LIMIT};

pub(crate) use self::models::Models;
use crate::{Error, Result};

fn ensure(holds: bool, otherwise: impl FnOnce() -> String) -> Result {
    if holds {
        Ok(())
    } else {
        Err(Error::Invalid(otherwise()))
    }
}

fn check_context(context: &str) -> Result {
    let chars = context.chars().count();
    ensure(chars <= MAX_CONTEXT_CHARS, || {
        format!("`context` has {chars} characters, and the limit is {MAX_CONTEXT_CHARS}")
    })
}

fn check_limit(limit: usize) -> Result {
    ensure((1..=MAX_LIMIT).contains(&limit), || {
        format!("`limit` must be from 1 to {MAX_LIMIT}")
    })
}

fn check_count(what: &str, count: usize, most: usize) -> Result {
    ensure(count <= most, || {
        format!("there are {count} {what}, and the limit is {most} a request")
    })
}
