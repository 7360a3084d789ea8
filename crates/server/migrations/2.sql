-- A record may have several current versions: one for each branch of a goal, and both sides of a
-- conflict. The first has the record's key. Each further one has a key of its own, and names the
-- record as its owner.
ALTER TABLE crumbs_records ADD COLUMN IF NOT EXISTS owner_key INT8;
ALTER TABLE crumbs_records ADD COLUMN IF NOT EXISTS lineage JSONB;
ALTER TABLE crumbs_records ADD COLUMN IF NOT EXISTS in_conflict BOOL NOT NULL DEFAULT false;
CREATE INDEX IF NOT EXISTS crumbs_records_by_owner ON crumbs_records (project, owner_key);

-- Set for a record that was removed and may come back, and not for one that was forgotten.
ALTER TABLE crumbs_forgotten ADD COLUMN IF NOT EXISTS wordings INT8[];
