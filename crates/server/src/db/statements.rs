//! All that one recall sends, in order. The benchmark sends the same without a server.

pub const CALLER: &str =
    "SELECT t.project, t.name, t.may_write, p.records, p.length, p.goals, p.goal_length
    FROM crumbs_tokens t JOIN crumbs_projects p ON p.project = t.project
    WHERE t.hash = $1 AND t.revoked_at IS NULL";
/// `$2` is true for goals alone.
pub const POSTINGS: &str = "SELECT term, array_agg(record_key), array_agg(times), array_agg(length)
    FROM crumbs_terms WHERE project = $1 AND is_goal IN (true, $2) AND term = ANY ($3) GROUP BY term";
pub const NEAREST: &str = "SELECT record_key FROM crumbs_vectors
    WHERE project = $1 AND is_goal IN (true, $2) ORDER BY embedding <=> $3::VECTOR LIMIT $4";
/// With the goals of those that are dead ends, since a goal's score bounds theirs.
pub const CANDIDATES: &str =
    "SELECT record_key, standing, quotes, embedding, owner_key FROM crumbs_records
    WHERE project = $1 AND record_key IN (SELECT unnest(ARRAY[record_key, goal_key])
        FROM crumbs_records WHERE project = $1 AND record_key = ANY ($2))";
/// With their dead ends, oldest first.
pub const MEMORIES: &str = super::rows::select_stored!(
    "FROM crumbs_records r JOIN crumbs_memories m ON m.project = r.project AND m.id = r.memory_id
     WHERE r.project = $1 AND (r.record_key = ANY ($2) OR r.owner_key = ANY ($2) OR r.goal_key = ANY ($2))
     ORDER BY r.saved_at, r.record_key"
);
