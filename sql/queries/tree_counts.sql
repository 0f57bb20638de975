SELECT trees, max(rank) FROM tree_edges WHERE patient = $patient GROUP BY trees
