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
        FROM variants JOIN patients USING (patient_id) WHERE patient_id IN $patients
    )
    WHERE pos NOTNULL
), mixed AS (
    FROM graded WHERE patient IN (SELECT patient FROM graded GROUP BY ALL HAVING min(grade) < max(grade))
), places AS (  -- a bare position may be a deletion's anchor base, as VCF gives it
    SELECT *, pos AS place FROM mixed UNION ALL SELECT *, pos - 1 FROM mixed WHERE alt = '-'
), matches AS (
    SELECT patient, a.variant, b.variant AS fuller, b.pos, (b.pos = a.pos)::INTEGER * 10 + b.grade AS merit
    FROM mixed AS a JOIN places AS b USING (patient, chr)
    WHERE a.pos = b.place AND a.grade < b.grade AND (a.pos = b.pos OR a.grade = 1)
        AND (a.ref = b.ref AND a.alt = b.alt) IS NOT FALSE
    QUALIFY merit = max(merit) OVER (PARTITION BY patient, a.variant)
)
SELECT patient, variant, min(fuller) AS fuller, min(pos) AS fuller_pos
FROM matches GROUP BY ALL HAVING count(DISTINCT matches.fuller) = 1
