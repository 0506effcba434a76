-- Times are Unix seconds, and labels are text such as `a=1,b=2`.

-- One row.
CREATE TABLE settings (
  change BIGINT NOT NULL,
  halt BIGINT NOT NULL,
  move_generation BIGINT NOT NULL,
  pricing_version TEXT NOT NULL,
  -- In a backup, when it was made; otherwise 0.
  backup_time BIGINT NOT NULL,
  -- SHA-256 of the CA certificate that replicas must have; empty until the first has started.
  authority TEXT NOT NULL,
  -- A Pricing.
  pricing BLOB
);
INSERT INTO settings VALUES (0, 0, 0, '', 0, '', NULL);

CREATE TABLE list_revisions (
  name TEXT NOT NULL,
  revision BIGINT NOT NULL,
  -- The change and the time at which it was last given to every host; 0 if it never was.
  in_force_change BIGINT NOT NULL,
  in_force_time BIGINT NOT NULL,
  create_time BIGINT NOT NULL,
  -- A ListRevision.
  body BLOB NOT NULL,
  PRIMARY KEY (name, revision)
);

CREATE TABLE lists (
  name TEXT PRIMARY KEY,
  revision BIGINT NOT NULL
);

CREATE TABLE tokens (
  id TEXT PRIMARY KEY,
  -- SHA-256 of the secret.
  hash TEXT NOT NULL,
  -- A Token.
  body BLOB NOT NULL
);

CREATE TABLE audit_log (
  id BIGINT PRIMARY KEY,
  time BIGINT NOT NULL,
  actor TEXT NOT NULL,
  action TEXT NOT NULL,
  subject TEXT NOT NULL,
  detail TEXT NOT NULL
);

CREATE TABLE label_sets (
  id BIGINT PRIMARY KEY,
  labels TEXT NOT NULL UNIQUE
);

-- The columns are the fields of server::Host and server::LabelSources.
CREATE TABLE hosts (
  number BIGINT PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  name TEXT NOT NULL UNIQUE,
  hostname TEXT NOT NULL,
  token_id TEXT NOT NULL,
  cloned_from TEXT NOT NULL,
  ephemeral BIGINT NOT NULL,
  enroll_time BIGINT NOT NULL,
  last_seen BIGINT NOT NULL,
  reported_through BIGINT NOT NULL,
  revoked BIGINT NOT NULL DEFAULT 0,
  label_set BIGINT NOT NULL DEFAULT 0,
  claimed_labels TEXT NOT NULL DEFAULT '',
  token_labels TEXT NOT NULL DEFAULT '',
  assigned_labels TEXT NOT NULL DEFAULT '',
  -- The change that last relabelled or revoked it.
  change BIGINT NOT NULL DEFAULT 0,
  epoch BIGINT NOT NULL DEFAULT 0,
  stamp BIGINT NOT NULL DEFAULT 0,
  streaming BIGINT NOT NULL DEFAULT 0,
  complaint TEXT NOT NULL DEFAULT '',
  hello BLOB
);
CREATE INDEX hosts_by_change ON hosts (change);
CREATE INDEX revoked_hosts ON hosts (token_id) WHERE revoked = 1;
CREATE INDEX cloned_hosts ON hosts (cloned_from) WHERE cloned_from <> '';

CREATE TABLE label_periods (
  host BIGINT NOT NULL,
  -- 0 for a host's first labels.
  since BIGINT NOT NULL,
  label_set BIGINT NOT NULL,
  PRIMARY KEY (host, since)
) WITHOUT ROWID;
