DELETE FROM memberships WHERE patient_id IN (SELECT patient_id FROM saved);

INSERT INTO memberships BY NAME FROM placed;
