//! The dashboard: every project's work in a browser, and a goal as a metro map.
//!
//! It only translates. Each request opens its project anew read-only, calls operations of
//! `crumbtrail_project` and renders the answer, so a view never locks or writes anything.
//!
//! - [`Endpoint`] is the one address and token of a data folder, and decides which process serves it.
//! - `server` admits requests, and tells open pages when what they show has changed.
//! - `pages` renders whole pages for an `Address`. The script in `assets/` fetches the page again
//!   and patches the difference in; it holds no data and no templates.
//! - [`map`] lays a goal out and draws it, for a page or as a file of its own.
//!
//! Stored text reaches a page only through `stored`, which masks secrets; `maud` escapes the rest.

mod address;
mod editors;
mod endpoint;
pub mod map;
mod pages;
mod server;
mod stored;

pub use editors::Editor;
pub use endpoint::{Endpoint, Error, Turn};
pub use server::Server;
