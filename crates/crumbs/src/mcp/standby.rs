//! Claude Code and Gemini CLI start the plugin's server beside the one that `setup` registered. The
//! plugin's then offers nothing, so that the model has each tool, and the instructions, once.

use crumbtrail_hosts::install::{Installer, Scope, Site};
use rmcp::ServerHandler;

use crate::context::{self, Context};

/// Set by the plugin's manifest, to the name of its host.
const PLUGIN_OF: &str = "CRUMBS_PLUGIN_OF";

pub struct Standby;

impl ServerHandler for Standby {}

pub fn is_called_for(context: &Context) -> bool {
    let other = || {
        let installer = Installer::named(&context::var(PLUGIN_OF)?)?;
        let machine = crate::context::machine(context).ok()?;
        let here = Scope::Project(context.folder.clone());
        let here = installer.starts_project_servers.then_some(here);
        [Scope::User].into_iter().chain(here).find_map(|scope| {
            let installed = Site::new(installer, &machine, scope).inspect().ok()?;
            installed.server?.0.locate(&machine)
        })
    };
    other().is_some()
}
