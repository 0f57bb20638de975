WITH stated AS (
    SELECT patient, value, source::BIGINT AS arrival FROM given
    UNION ALL
    SELECT patient, value, -1 FROM patient_attributes WHERE attribute = 'sex'
)
SELECT DISTINCT patient, 'sex' AS attribute, value,
    first(value) OVER (PARTITION BY patient, means_male(value) ORDER BY arrival, value) AS spelling
FROM stated WHERE means_male(value) NOTNULL
