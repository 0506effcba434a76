-- A row for each start of the process. Times are Unix seconds.
CREATE TABLE epochs (
  epoch BIGINT PRIMARY KEY,
  -- Grows with each start, whatever the clock does.
  ordinal BIGINT NOT NULL,
  last_sequence BIGINT NOT NULL,
  last_time BIGINT NOT NULL,
  -- The server has said that it holds every batch up to this one.
  acknowledged BIGINT NOT NULL,
  -- 0 while the process runs, and for good if it was killed.
  closed BIGINT NOT NULL
);

-- Committed figures. They outlive their acknowledgement, for a server restored from a backup.
CREATE TABLE outbox (
  epoch BIGINT NOT NULL,
  sequence BIGINT NOT NULL,
  -- When the batch was committed.
  time BIGINT NOT NULL,
  -- The same, until it is acknowledged.
  kept_since BIGINT NOT NULL,
  report BLOB NOT NULL,
  PRIMARY KEY (epoch, sequence)
);
