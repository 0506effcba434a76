-- What the agent added to a conversation's bill: catalogues, loads, surcharges and pings.
ALTER TABLE sessions ADD COLUMN overhead BIGINT NOT NULL DEFAULT 0;
