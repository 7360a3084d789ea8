//! The names of everything that Crumbtrail keeps in the user's data folder.

// At the top of the data folder.

/// The user's settings. A repository's have the same name, in [`SHELF`](SHELF).
pub const CONFIG: &str = "config.toml";
/// A folder for each project, which holds the files of the second list.
pub const PROJECTS: &str = "projects";
/// The tokens for team servers.
pub const LOGINS: &str = "logins.json";
/// A ticket for each MCP call under way, which tells the server whose call it is.
pub const CALLS: &str = "calls";
/// For each recent session, the folder that it began in.
pub const HOMES: &str = "session-homes";
/// What went wrong in hooks, for `doctor`.
pub const HOOK_FAILURES: &str = "hook-failures.jsonl";
/// How the name of an empty file begins that says which session's hook could not write.
pub const MISSED: &str = "missed";
/// The version of the rules that all stored text has been masked with.
pub const MASKED_WITH: &str = "masked-with";
/// What hooks log under `CRUMBS_LOG`.
pub const HOOK_LOG: &str = "hooks.log";
/// The embedding model, unless `CRUMBS_MODELS` names another place.
pub const MODELS: &str = "models";
/// Exists once the user has been told that the embedding model is missing.
pub const TOLD_OF_MISSING_MODEL: &str = "told-of-missing-model";
/// For each session that was forgotten or ran with `CRUMBS_OFF`, until when its transcript is not read.
pub const UNREAD: &str = "unread";
/// For each agent, whether it is at its usage limit.
pub const LIMITS: &str = "limits";
/// The key that `sync` encrypts with.
pub const SYNC_KEY: &str = "sync-key";
/// A copy of the program, where the installed one may move.
pub const BIN: &str = "bin";
/// The running dashboard's lock, address and token.
pub const DASHBOARD: &str = "dashboard";

// In each project's folder.

/// The project's name, and where it is.
pub const REGISTRATION: &str = "project.json";
/// Held by whoever has the store open.
pub const LOCK: &str = "lock";
/// The private records.
pub const PRIVATE_SHELF: &str = "shelf";
/// Every version of every record, and the sessions' goals and claims.
pub const JOURNAL: &str = "journal.db";
/// Left by a process that found the journal corrupt, so that the next one sets it aside.
pub const JOURNAL_IS_CORRUPT: &str = "journal.ruined";
/// How the name of a journal that was set aside begins.
pub const CORRUPT_JOURNAL: &str = "journal.db.damaged";
/// A cache of the records' summaries, and of where each note's code is.
pub const INDEX: &str = "index.db";
/// A cache of the words and vectors that recall searches.
pub const RECALL_INDEX: &str = "recall.db";
/// Held by the one process that embeds in the background.
pub const EMBED_LOCK: &str = "embed.lock";
/// What each session did.
pub const TRAILS: &str = "trails";
/// The early part of each trail that grew too long for the hooks.
pub const OLDER_TRAILS: &str = "older-trails";
/// What was said in each session.
pub const CONVERSATIONS: &str = "conversations";
/// What each session without hooks has been shown.
pub const SHOWN: &str = "shown";
/// A cache of the files that each old session edited.
pub const SESSION_SUMMARIES: &str = "session-summaries.json";
/// When times that lie in the future were first seen.
pub const FUTURE_TIMES: &str = "future-times.json";
/// When each forgotten session or record was forgotten, under a digest of its id.
pub const FORGOTTEN: &str = "forgotten";
/// Exists while the project is switched off.
pub const OFF: &str = "off";
/// When the project was last switched on.
pub const SWITCHED_ON: &str = "switched-on.json";
/// Exists once an import has switched the project off, so that `crumbs on` outlasts the next import.
pub const OPT_OUT_IMPORTED: &str = "opt-out-imported";
/// Exists once an agent has been told to ask the user about `crumbs init`.
pub const INVITED: &str = "invited";
/// The sensitive marks of an import, until `crumbs init` moves them to the repository's settings.
pub const MARKS: &str = "marks.toml";
/// The texts whose `capture` has not succeeded.
pub const CAPTURES: &str = "captures";
/// For each agent that is being started, the work that it is to get.
pub const HANDOVERS: &str = "handovers";
/// For each remote of `sync`, a copy of what it holds and what was last exchanged.
pub const SYNC: &str = "sync";
/// The uncommitted changes of other machines that are not applied here.
pub const WAITING: &str = "waiting.json";
/// What was pushed to a team server.
pub const TEAM_LINK: &str = "team.json";
/// For each session that began in another project and has edited files here, where it began.
pub const VISITORS: &str = "visitors";
/// Never exists. It stands for the work tree of a project whose folder is gone.
pub const NO_FOLDER: &str = "no-folder";
