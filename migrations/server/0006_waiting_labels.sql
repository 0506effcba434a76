-- An operator's labels for a host that has not joined yet. The hostname is in lower case.
CREATE TABLE waiting_labels (
  hostname TEXT PRIMARY KEY,
  labels TEXT NOT NULL
);

-- See server::Host; 0 for a host that was never forgotten.
ALTER TABLE hosts ADD COLUMN forget_time BIGINT NOT NULL DEFAULT 0;
