//! The team server and its client. All but `offline` need a database, and are ignored without one:
//! `crates/server/scripts/test` starts PostgreSQL and runs them.

mod api;
mod client;
mod cluster;
mod faults;
mod lambda;
mod offline;
mod removals;
mod rig;
mod versions;
