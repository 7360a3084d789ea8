-- Both databases run this. Every statement can be run twice, and ends its line with a semicolon.

-- A project's row is also the lock that its writers take. The numbers are for ranking by words.
CREATE TABLE IF NOT EXISTS crumbs_projects (
    project     TEXT PRIMARY KEY,
    records     INT8 NOT NULL DEFAULT 0,
    length      INT8 NOT NULL DEFAULT 0,
    goals       INT8 NOT NULL DEFAULT 0,
    goal_length INT8 NOT NULL DEFAULT 0
);

CREATE TABLE IF NOT EXISTS crumbs_tokens (
    hash       TEXT PRIMARY KEY,
    project    TEXT NOT NULL REFERENCES crumbs_projects (project),
    name       TEXT NOT NULL,
    may_write  BOOL NOT NULL,
    created_at TIMESTAMPTZ NOT NULL DEFAULT now(),
    revoked_at TIMESTAMPTZ
);

-- Every version of every record. Rows are added and forgotten, and never changed.
CREATE TABLE IF NOT EXISTS crumbs_memories (
    project             TEXT NOT NULL,
    id                  TEXT NOT NULL,
    record_id           TEXT NOT NULL,
    record_key          INT8 NOT NULL,
    goal_key            INT8,
    quotes              INT8[] NOT NULL,
    kind                TEXT NOT NULL,
    standing            TEXT NOT NULL,
    title               TEXT NOT NULL,
    intent              TEXT NOT NULL,
    explored_directions TEXT[] NOT NULL,
    rejected_directions TEXT[] NOT NULL,
    current_direction   TEXT NOT NULL,
    unresolved_question TEXT NOT NULL,
    next_experiment     TEXT NOT NULL,
    done                TEXT[] NOT NULL,
    blockers            TEXT[] NOT NULL,
    details             JSONB NOT NULL,
    source_context      TEXT NOT NULL,
    pushed_by           TEXT NOT NULL,
    saved_at            TIMESTAMPTZ NOT NULL,
    created_at          TIMESTAMPTZ NOT NULL DEFAULT now(),
    PRIMARY KEY (project, id)
);
CREATE INDEX IF NOT EXISTS crumbs_memories_by_record ON crumbs_memories (project, record_key);

-- The current version of each record, with what ranking reads of it.
CREATE TABLE IF NOT EXISTS crumbs_records (
    project    TEXT NOT NULL,
    record_key INT8 NOT NULL,
    memory_id  TEXT NOT NULL,
    is_goal    BOOL NOT NULL,
    goal_key   INT8,
    quotes     INT8[] NOT NULL,
    standing   TEXT NOT NULL,
    saved_at   TIMESTAMPTZ NOT NULL,
    length     INT8 NOT NULL,
    embedding  BYTEA NOT NULL,
    PRIMARY KEY (project, record_key)
);
CREATE INDEX IF NOT EXISTS crumbs_records_by_goal ON crumbs_records (project, goal_key);
CREATE INDEX IF NOT EXISTS crumbs_records_by_time ON crumbs_records (project, is_goal, saved_at);

-- The words of the current versions. With every column in the key, a search reads nothing else.
CREATE TABLE IF NOT EXISTS crumbs_terms (
    project    TEXT NOT NULL,
    term       TEXT NOT NULL,
    is_goal    BOOL NOT NULL,
    record_key INT8 NOT NULL,
    times      INT8 NOT NULL,
    length     INT8 NOT NULL,
    PRIMARY KEY (project, term, is_goal, record_key, times, length)
);
CREATE INDEX IF NOT EXISTS crumbs_terms_by_record ON crumbs_terms (project, record_key);

-- Keeps a clone that still has a forgotten record from bringing it back.
CREATE TABLE IF NOT EXISTS crumbs_forgotten (
    project    TEXT NOT NULL,
    record_key INT8 NOT NULL,
    PRIMARY KEY (project, record_key)
);
