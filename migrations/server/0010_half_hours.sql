-- In an hour's row, a LedgerPage of its first 30 minutes. Only a label set's is by key.
ALTER TABLE ledger ADD COLUMN first_half BLOB;

-- The rows that are here lack it. So may those of the next two days, which is the time allowed for
-- replicas of the older version to stop.
INSERT INTO ledger_horizons
  SELECT 1800, start + 172800 FROM ledger WHERE scope = 1 AND grain = 3600
  ORDER BY start DESC LIMIT 1;
