-- Sorts names as people do: 2 before 10, and numbers before words.
CREATE OR REPLACE MACRO natural_order(name) AS {'number': try_cast(name AS DOUBLE), 'text': name};

-- A hash that takes in one more value, and stays as it was if that is missing.
CREATE OR REPLACE MACRO hash_with(known, value) AS CASE WHEN value ISNULL THEN known ELSE hash(known, value) END;

-- What a patient's `sex` says. Codes such as 1 and 2 differ between studies, and say nothing.
CREATE OR REPLACE MACRO means_male(sex) AS CASE
    WHEN lower(sex) IN ('male', 'm', 'man', 'xy') THEN true
    WHEN lower(sex) IN ('female', 'f', 'woman', 'xx') THEN false
END;
