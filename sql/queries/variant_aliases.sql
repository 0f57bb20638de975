-- Names made from a position, each with the one fuller name that its place and alleles allow.
WITH graded AS NOT MATERIALIZED (
    SELECT *, CASE variant
        WHEN chr || ':' || pos THEN 1
        WHEN chr || ':' || pos || ':' || ref || '>' || alt THEN 2
        ELSE 3
    END AS grade
    FROM (
        SELECT patient, variant, chr, pos, ref, alt FROM new_variants
        UNION ALL
        SELECT patient, variant, chr, pos, ref, alt
        FROM variants JOIN patients USING (patient_id) WHERE patient_id IN (FROM touched)
    )
    WHERE pos NOTNULL
), mixed AS (
    FROM graded WHERE patient IN (SELECT patient FROM graded GROUP BY ALL HAVING min(grade) < max(grade))
), matches AS (
    SELECT patient, a.variant, b.variant AS fuller
    FROM mixed AS a JOIN mixed AS b USING (patient, chr, pos)
    WHERE a.grade < b.grade AND (a.ref = b.ref AND a.alt = b.alt) IS NOT FALSE
    QUALIFY b.grade = max(b.grade) OVER (PARTITION BY patient, a.variant)
)
SELECT patient, variant, min(fuller) AS fuller
FROM matches GROUP BY ALL HAVING count(DISTINCT matches.fuller) = 1
