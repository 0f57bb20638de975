-- An imported tree joins the computed ones, so that registration and drawing see one kind of thing.
INSERT INTO trees BY NAME
SELECT patient_id, $run AS run_id, 'imported' AS trees, 1 AS rank
FROM imported_trees WHERE patient_id IN $patients;

INSERT INTO edges BY NAME
SELECT patient_id, $run AS run_id, 'imported' AS trees, 1 AS rank, edge.parent, edge.child AS node, edge.length
FROM (SELECT patient_id, unnest(edges) AS edge FROM imported_trees WHERE patient_id IN $patients);
