UPDATE {table} AS a SET {assignments} FROM resolved AS b WHERE {same_key} AND ({differs})
