-- Traffic also stands in `ledger` once for each name under which a host reported its callers. The
-- owner of such a row is the caller: a LedgerKey that has nothing else.
CREATE TABLE caller_names (
  scope BIGINT PRIMARY KEY,
  name TEXT NOT NULL UNIQUE
);

CREATE TABLE corrections (
  id BIGINT PRIMARY KEY,
  -- A Correction.
  body BLOB NOT NULL
);
