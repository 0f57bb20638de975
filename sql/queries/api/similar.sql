WITH own AS (
    SELECT position, length AS own FROM tree_vectors WHERE patient = $patient AND trees = $trees
), norm AS (
    SELECT sum(own * own) AS norm FROM own
)
SELECT patient, trees, sqrt(greatest(norm + sum(length * (length - 2 * coalesce(own, 0))), 0)) AS distance
FROM tree_vectors CROSS JOIN norm LEFT JOIN own USING (position)
WHERE trees = $trees AND patient <> $patient
GROUP BY patient, trees, norm
ORDER BY round(distance, 7), patient
LIMIT $n
