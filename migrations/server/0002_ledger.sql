-- The ledger holds every batch of the epoch up to this one. Epochs are random and belong to no
-- host, so a batch counts once even if two clones of a disk both send it.
CREATE TABLE cursors (
  epoch BIGINT PRIMARY KEY,
  sequence BIGINT NOT NULL
) WITHOUT ROWID;

CREATE TABLE ledger_keys (
  id BIGINT PRIMARY KEY,
  -- A LedgerKey.
  body BLOB NOT NULL UNIQUE
);

-- Each figure stands six times: by minute, hour and day, for its host and for its label set.
CREATE TABLE ledger (
  -- 0: the owner is a host. 1: it is a label set.
  scope BIGINT NOT NULL,
  -- 60, 3600 or 86400 seconds.
  grain BIGINT NOT NULL,
  start BIGINT NOT NULL,
  owner BIGINT NOT NULL,
  -- LedgerPages. `totals` sums `cells` over all keys, and is empty where that would save little.
  totals BLOB NOT NULL,
  cells BLOB NOT NULL,
  PRIMARY KEY (scope, grain, start, owner)
) WITHOUT ROWID;

-- Rows of that grain are complete from `since` on.
CREATE TABLE ledger_horizons (
  grain BIGINT PRIMARY KEY,
  since BIGINT NOT NULL
);

-- Times in which the ledger may lack some of a host's figures. Host 0 is any host.
CREATE TABLE gaps (
  epoch BIGINT NOT NULL,
  cause BIGINT NOT NULL,
  day BIGINT NOT NULL,
  host BIGINT NOT NULL,
  from_time BIGINT NOT NULL,
  to_time BIGINT NOT NULL,
  PRIMARY KEY (epoch, cause, day)
);

CREATE TABLE tool_evidence (
  day BIGINT NOT NULL,
  host BIGINT NOT NULL,
  -- A Report with only `tools`.
  body BLOB NOT NULL,
  PRIMARY KEY (day, host)
);

-- An index of `tool_evidence`: the last day on which each host called each tool.
CREATE TABLE called_tools (
  -- A ToolRow with only `client` and `tool`.
  name BLOB NOT NULL,
  host BIGINT NOT NULL,
  day BIGINT NOT NULL,
  PRIMARY KEY (name, host)
) WITHOUT ROWID;

CREATE TABLE revision_evidence (
  list TEXT NOT NULL,
  minute BIGINT NOT NULL,
  host BIGINT NOT NULL,
  -- A Report with only `revisions`.
  body BLOB NOT NULL,
  PRIMARY KEY (list, minute, host)
) WITHOUT ROWID;
