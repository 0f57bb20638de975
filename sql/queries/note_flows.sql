INSERT INTO flows BY NAME SELECT name, run_id, was, subgroup, count(*) AS n_patients FROM moves GROUP BY ALL
