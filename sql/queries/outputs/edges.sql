-- Without a kind, each patient's first of clonal, parsimony and imported.
SELECT patient, trees, rank, probability, parent, node AS child, length, support, drivers AS gene
FROM tree_edges LEFT JOIN (FROM node_drivers WHERE is_flagged) USING (patient, trees, node)
WHERE patient = coalesce($patient, patient) AND trees = coalesce($trees, trees) AND ($all OR rank = 1)
QUALIFY list_position(['clonal', 'parsimony', 'imported'], trees)
    = min(list_position(['clonal', 'parsimony', 'imported'], trees)) OVER (PARTITION BY patient)
ORDER BY patient, rank, natural_order(node)
