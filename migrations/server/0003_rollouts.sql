CREATE TABLE rollouts (
  id BIGINT PRIMARY KEY,
  list TEXT NOT NULL,
  -- A RolloutState.
  state BIGINT NOT NULL,
  -- A Rollout.
  body BLOB NOT NULL
);
CREATE INDEX rollouts_by_state ON rollouts (state, list);

-- Transitions that the webhook has yet to take.
CREATE TABLE rollout_notices (
  id BIGINT PRIMARY KEY,
  create_time BIGINT NOT NULL,
  -- No server sends it before this.
  due_time BIGINT NOT NULL,
  attempts BIGINT NOT NULL,
  body TEXT NOT NULL
);
