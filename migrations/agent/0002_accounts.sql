-- This host's own ledger. Times are Unix seconds.
CREATE TABLE ledger (
  -- The row's length: 60, 3600 or 86400. Each request stands once at each.
  grain BIGINT NOT NULL,
  start BIGINT NOT NULL,
  -- A LedgerKey and its Counts.
  kind BLOB NOT NULL,
  counts BLOB NOT NULL,
  PRIMARY KEY (grain, start, kind)
) WITHOUT ROWID;

CREATE TABLE sessions (
  id TEXT PRIMARY KEY,
  created BIGINT NOT NULL,
  updated BIGINT NOT NULL,
  client TEXT NOT NULL,
  model TEXT NOT NULL,
  requests BIGINT NOT NULL,
  cost BIGINT NOT NULL,
  avoided BIGINT NOT NULL,
  rewarm BIGINT NOT NULL,
  projected BIGINT NOT NULL,
  equivalent_cost BIGINT NOT NULL,
  equivalent_avoided BIGINT NOT NULL,
  -- A ConversationMemory.
  memory BLOB NOT NULL
) WITHOUT ROWID;

CREATE INDEX sessions_by_update ON sessions (updated);

-- One row: an AccountState.
CREATE TABLE account_state (
  id BIGINT PRIMARY KEY,
  state BLOB NOT NULL
);
