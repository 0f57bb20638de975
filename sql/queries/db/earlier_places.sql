-- A move is against where the patient was before the job, which may place them twice.
SELECT placements.*, coalesce(news.was, standing.subgroup) AS was
FROM placements
LEFT JOIN (FROM memberships WHERE name = $name) AS standing USING (patient_id)
LEFT JOIN (FROM news WHERE name = $name) AS news
    ON news.patient_id = placements.patient_id AND news.run_id = placements.run_id
