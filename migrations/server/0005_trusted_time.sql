-- One row: a TrustedTime, by which old rows are deleted.
CREATE TABLE trusted_time (
  state TEXT NOT NULL
);
INSERT INTO trusted_time VALUES ('');
