-- The lists that pins refer to, each a secateur.v1.ListSet.
CREATE TABLE editions (
  hash BIGINT PRIMARY KEY,
  rewrite_version BIGINT NOT NULL,
  lists BLOB NOT NULL
) WITHOUT ROWID;

-- Each a secateur.v1.Pin.
CREATE TABLE pins (
  id BIGINT PRIMARY KEY,
  pin BLOB NOT NULL
) WITHOUT ROWID;
