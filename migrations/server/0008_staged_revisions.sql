-- The changes at which a rollout first gave the revision to a host to enforce, and at which it
-- stopped; 0 until then.
ALTER TABLE list_revisions ADD COLUMN staged_change BIGINT NOT NULL DEFAULT 0;
ALTER TABLE list_revisions ADD COLUMN unstaged_change BIGINT NOT NULL DEFAULT 0;
ALTER TABLE list_revisions ADD COLUMN unstaged_time BIGINT NOT NULL DEFAULT 0;

-- 0 while it is unfinished, and for one that 0.1.0 finished.
ALTER TABLE rollouts ADD COLUMN end_time BIGINT NOT NULL DEFAULT 0;

CREATE TABLE autopilots (
  list TEXT PRIMARY KEY,
  -- An Autopilot.
  body BLOB NOT NULL
);
