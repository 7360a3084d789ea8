-- The index is made with the table, since adding one later blocks writes. It is only used by a
-- query that fixes both prefix columns with = or IN.
CREATE TABLE IF NOT EXISTS crumbs_vectors (
    project    TEXT NOT NULL,
    record_key INT8 NOT NULL,
    chunk      INT8 NOT NULL,
    is_goal    BOOL NOT NULL,
    embedding  VECTOR(384) NOT NULL,
    PRIMARY KEY (project, record_key, chunk),
    VECTOR INDEX crumbs_vectors_nearest (project, is_goal, embedding vector_cosine_ops)
);
