-- Each host's rows of `tool_evidence` for the days in [since, until), added up.
CREATE TABLE tool_sums (
  since BIGINT NOT NULL,
  host BIGINT NOT NULL,
  until BIGINT NOT NULL,
  -- The host's stamp in `late_tool_evidence` when they were read, or 0. With another they are void.
  stamp BIGINT NOT NULL,
  -- A Report with only `tools`.
  body BLOB NOT NULL,
  PRIMARY KEY (since, host)
);
-- Tells whose sums are up to date without reading them.
CREATE INDEX tool_sums_by_until ON tool_sums (until, since, host, stamp);

-- For each running rollout, what its gate has added up of `revision_evidence`.
CREATE TABLE gate_sums (
  rollout BIGINT PRIMARY KEY,
  list TEXT NOT NULL,
  -- 1 if the gate may also read the rows of all conversations, whose list is empty.
  with_totals BIGINT NOT NULL,
  -- How often `body` has been written.
  version BIGINT NOT NULL,
  -- A GateSums; NULL until it has been written.
  body BLOB
);
INSERT INTO gate_sums SELECT id, list, 1, 0, NULL FROM rollouts WHERE state = 3;

-- What has happened to those rows since.
CREATE TABLE revision_changes (
  rollout BIGINT NOT NULL,
  id BIGINT NOT NULL,
  -- A RevisionChanges.
  body BLOB NOT NULL,
  PRIMARY KEY (rollout, id)
);
