-- The hosts that have added to a past day of `tool_evidence`, so that a server which keeps sums of
-- those days knows whose to read again.
CREATE TABLE late_tool_evidence (
  host BIGINT PRIMARY KEY,
  -- About when it last did, in Unix seconds. It grows each time.
  stamp BIGINT NOT NULL
);
