-- An imported tree joins the computed ones, so that registration and drawing see one kind of thing.
CREATE TEMP TABLE adopted AS
SELECT patient_id, run_id, edges
FROM imported_trees JOIN saved USING (patient_id) JOIN analyses USING (patient_id, run_id)
WHERE failure ISNULL;

INSERT INTO trees BY NAME
SELECT patient_id, run_id, 'imported' AS trees, 1 AS rank FROM adopted;

INSERT INTO edges BY NAME
SELECT patient_id, run_id, 'imported' AS trees, 1 AS rank, edge.parent, edge.child AS node, edge.length
FROM (SELECT patient_id, run_id, unnest(edges) AS edge FROM adopted);
