-- What PostgreSQL needs beyond the schema that both engines share. The tables are still empty.

-- A B-tree entry holds at most 2,704 bytes, and these values may be longer.
ALTER TABLE label_sets DROP CONSTRAINT label_sets_labels_key, ADD EXCLUDE USING hash (labels WITH =);
ALTER TABLE ledger_keys DROP CONSTRAINT ledger_keys_body_key, ADD EXCLUDE USING hash (body WITH =);

-- Each message of an agent rewrites these rows. With room on their pages, no index changes.
ALTER TABLE hosts SET (fillfactor = 50);
ALTER TABLE cursors SET (fillfactor = 50);

-- Every replica listens.
CREATE FUNCTION announce_change() RETURNS trigger LANGUAGE plpgsql
  AS 'BEGIN NOTIFY secateur_change; RETURN NULL; END';
CREATE TRIGGER announce_change AFTER UPDATE OF change ON settings EXECUTE FUNCTION announce_change();

-- The server adds and drops the partitions by time. Each `_rest` takes the rows that have none.
ALTER TABLE ledger RENAME TO shape;
CREATE TABLE ledger (LIKE shape INCLUDING ALL) PARTITION BY LIST (grain);
DROP TABLE shape;
CREATE TABLE ledger_minutes PARTITION OF ledger FOR VALUES IN (60) PARTITION BY RANGE (start);
CREATE TABLE ledger_hours PARTITION OF ledger FOR VALUES IN (3600) PARTITION BY RANGE (start);
CREATE TABLE ledger_days PARTITION OF ledger FOR VALUES IN (86400) PARTITION BY RANGE (start);
CREATE TABLE ledger_minutes_rest PARTITION OF ledger_minutes DEFAULT;
CREATE TABLE ledger_hours_rest PARTITION OF ledger_hours DEFAULT;
CREATE TABLE ledger_days_rest PARTITION OF ledger_days DEFAULT;

ALTER TABLE tool_evidence RENAME TO shape;
CREATE TABLE tool_evidence (LIKE shape INCLUDING ALL) PARTITION BY RANGE (day);
DROP TABLE shape;
CREATE TABLE tool_evidence_rest PARTITION OF tool_evidence DEFAULT;

ALTER TABLE revision_evidence RENAME TO shape;
CREATE TABLE revision_evidence (LIKE shape INCLUDING ALL) PARTITION BY RANGE (minute);
DROP TABLE shape;
CREATE TABLE revision_evidence_rest PARTITION OF revision_evidence DEFAULT;
