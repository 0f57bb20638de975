SELECT patient, trees, rank, probability, passes_sum_rule, node AS clone, parent, length, support, drivers
FROM tree_edges
LEFT JOIN (FROM node_drivers WHERE patient = $patient) USING (patient, trees, node)
WHERE patient = $patient AND trees = $trees AND ($rank::INTEGER ISNULL OR rank = $rank::INTEGER)
ORDER BY rank, natural_order(node)
