-- The drivers that three or more of a grouping's patients carry.
WITH members AS (
    SELECT patient, subgroup FROM patient_subgroups WHERE name = $name
), counts AS (
    SELECT driver, subgroup, count(DISTINCT patient) AS n FROM patient_drivers JOIN members USING (patient) GROUP BY ALL
)
SELECT driver, subgroup, coalesce(n, 0) AS carriers, size - carriers AS others
FROM (SELECT driver FROM counts GROUP BY driver HAVING sum(n) >= 3)
CROSS JOIN (SELECT subgroup, count(*) AS size FROM members GROUP BY subgroup)
LEFT JOIN counts USING (driver, subgroup)
ORDER BY driver, subgroup
