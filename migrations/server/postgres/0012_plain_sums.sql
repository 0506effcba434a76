-- These are read far more often than their size matters, and compressing them takes longer than
-- all else that is done with them.
ALTER TABLE tool_sums SET (toast_tuple_target = 8160);
ALTER TABLE gate_sums ALTER body SET STORAGE EXTERNAL;
ALTER TABLE revision_changes ALTER body SET STORAGE EXTERNAL;
