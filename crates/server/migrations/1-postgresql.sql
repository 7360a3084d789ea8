CREATE EXTENSION IF NOT EXISTS vector;

-- One graph for all projects would be filtered only after it was searched. So each project gets a
-- partition, and with it a graph of its own.
CREATE TABLE IF NOT EXISTS crumbs_vectors (
    project    TEXT NOT NULL,
    record_key INT8 NOT NULL,
    chunk      INT8 NOT NULL,
    is_goal    BOOL NOT NULL,
    embedding  VECTOR(384) NOT NULL,
    PRIMARY KEY (project, record_key, chunk)
) PARTITION BY LIST (project);
CREATE INDEX IF NOT EXISTS crumbs_vectors_nearest ON crumbs_vectors USING hnsw (embedding vector_cosine_ops);
