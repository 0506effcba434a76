-- These are read far more often than their size matters, and compressing them takes longer than
-- all else that is done with them.
ALTER TABLE tool_sums SET (toast_tuple_target = 8160);
ALTER TABLE gate_sums ALTER body SET STORAGE EXTERNAL;
ALTER TABLE revision_changes ALTER body SET STORAGE EXTERNAL;

-- Replicas of 0.1.0 may serve on for a while, and they log no changes. So a rollout that is under
-- way gets sums only from its next step on.
DELETE FROM gate_sums;
