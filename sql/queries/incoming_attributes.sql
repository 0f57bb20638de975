FROM new_attributes JOIN patients USING (patient) WHERE value NOTNULL
