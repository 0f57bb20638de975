SELECT patient, trees, rank, probability, passes_sum_rule, node AS clone, parent, length, support, drivers,
    CASE WHEN trees IN ('clonal', 'pruned') THEN (
        SELECT verdict FROM current_analyses JOIN patients USING (patient_id) WHERE patient = $patient
    ) END AS verdict
FROM tree_edges
LEFT JOIN (FROM node_labels WHERE patient = $patient) USING (patient, trees, node)
WHERE patient = $patient AND trees = $trees AND ($rank::INTEGER ISNULL OR rank = $rank::INTEGER)
ORDER BY rank, natural_order(node)
