DELETE FROM memberships WHERE name = $name AND patient_id NOT IN (SELECT patient_id FROM grouped)
