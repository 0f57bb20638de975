UPDATE variants AS old SET gene = new.gene, consequence = new.consequence, protein = new.protein
FROM (FROM chosen JOIN patients USING (patient)) AS new
WHERE old.patient_id = new.patient_id AND old.variant = new.variant
    AND (old.gene, old.consequence, old.protein) IS DISTINCT FROM (new.gene, new.consequence, new.protein)
