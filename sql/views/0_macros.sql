-- Sorts names as people do: 2 before 10, and numbers before words.
CREATE OR REPLACE MACRO natural_order(name) AS {'number': try_cast(name AS DOUBLE), 'text': name};

-- A hash that takes in one more value, and stays as it was if that is missing.
CREATE OR REPLACE MACRO hash_with(known, value) AS CASE WHEN value ISNULL THEN known ELSE hash(known, value) END;
