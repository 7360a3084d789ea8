//! What our MCP server's entry is in every format.

use crate::SERVER_NAME;
use crate::install::Program;

const SUBCOMMAND: &str = "mcp";

pub(super) fn title() -> String {
    format!("MCP server {SERVER_NAME}")
}

pub(super) fn detail(program: &Program) -> String {
    format!("`{} {SUBCOMMAND}`", program.as_str())
}

/// The program and arguments of an entry with our name, if it starts Crumbtrail: directly, or
/// through the likes of `npx`.
pub(super) fn recognise(
    current: &Program,
    command: Option<String>,
    args: Option<Vec<String>>,
) -> Option<(Program, Vec<String>)> {
    let (program, args) = (Program(command?), args?);
    let is_ours = match &args[..args.iter().position(|arg| arg == SUBCOMMAND)?] {
        [] => current.is_kin(program.as_str()),
        [.., package] if is_our_package(package) => program.is_runner(),
        // As in `uvx --from crumbtrail-cli crumbs mcp`.
        [.., package, binary] => {
            program.is_runner() && is_our_package(package) && current.is_kin(binary)
        }
        [_] => false,
    };
    is_ours.then_some((program, args))
}

/// A recognised entry's arguments, without those for a runner.
pub(super) fn own_args(args: &[String]) -> &[String] {
    let start = args.iter().position(|arg| arg == SUBCOMMAND);
    &args[start.unwrap_or_default()..]
}

/// The npm package or the wheel, with or without a version.
fn is_our_package(word: &str) -> bool {
    let name = word.split(['@', '=']).next().unwrap_or_default();
    name.strip_suffix("-cli").unwrap_or(name) == SERVER_NAME
}
