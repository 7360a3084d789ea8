//! Which agents are at their usage limits. A limit is the account's, so it holds in all projects.

use std::fs;
use std::path::PathBuf;

use crumbtrail_core::{Env, disk, files};
use crumbtrail_hosts::HOSTS;
use crumbtrail_model::brief::Limit;
use crumbtrail_model::observed::Failure;
use crumbtrail_model::trail::Event;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

const FORMAT: u32 = 1;

/// The last that was heard of an agent's account. It is a cache of what trails say.
#[derive(Serialize, Deserialize)]
struct Heard {
    format: u32,
    at: Timestamp,
    is_at_limit: bool,
    resets: Option<Timestamp>,
}

/// Takes note of what `events` of one of `host`'s sessions, at that time, say about its limit.
pub fn note_limit(env: &Env, host: &str, at: Timestamp, events: &[Event]) {
    let is_at_limit = events.iter().rev().find_map(|event| match event {
        Event::Failed {
            why: Failure::UsageLimit,
        } => Some(true),
        Event::Stopped => Some(false),
        _ => None,
    });
    let Some(is_at_limit) = is_at_limit else {
        return;
    };
    let earlier = heard(env, host).filter(|it| it.at <= env.now());
    let resets = events.iter().find_map(|event| match event {
        Event::LimitResets { at } => Some(*at),
        _ => None,
    });
    let new = match earlier {
        Some(earlier) if earlier.at > at && !(earlier.is_at_limit && resets.is_some()) => return,
        // A hook tells of the limit, and the transcript of its end.
        earlier => Heard {
            format: FORMAT,
            resets: resets
                .or(earlier.and_then(|it| it.resets))
                .filter(|&it| is_at_limit && it > at),
            at,
            is_at_limit,
        },
    };
    let path = path(env, host);
    let written = disk::create_private_dir(&env.data.join(files::LIMITS))
        .and_then(|()| fs::write(&path, serde_json::json!(new).to_string()));
    if let Err(error) = written {
        log::debug!("cannot write {}: {error}", path.display());
    }
}

/// Those that hold now.
pub fn limits(env: &Env) -> Vec<Limit> {
    let limits = HOSTS.iter().filter_map(|host| {
        let heard = heard(env, host.name()).filter(|it| it.is_at_limit && it.at <= env.now())?;
        Some(Limit {
            agent: host.name(),
            title: host.title(),
            since: heard.at,
            resets: heard.resets,
        })
    });
    limits.filter(|limit| limit.until() > env.now()).collect()
}

/// The agent that was last heard of, among those that are not at their limits.
pub fn free_agent(env: &Env) -> Option<&'static str> {
    let limits = limits(env);
    let names = HOSTS.iter().map(|host| host.name());
    let free = names.filter(|&name| limits.iter().all(|limit| limit.agent != name));
    let heard_of = free.filter_map(|name| Some((heard(env, name)?.at, name)));
    heard_of.max().map(|(_, name)| name)
}

fn heard(env: &Env, host: &str) -> Option<Heard> {
    serde_json::from_slice(&fs::read(path(env, host)).ok()?).ok()
}

fn path(env: &Env, host: &str) -> PathBuf {
    env.data.join(files::LIMITS).join(format!("{host}.json"))
}
