-- Sorts names as people do: 2 before 10, and numbers before words.
CREATE OR REPLACE MACRO natural_order(name) AS {'number': try_cast(name AS DOUBLE), 'text': name};
