"""What users take away: figures, the report and exports."""
