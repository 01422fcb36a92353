"""The sections that only the analysis plan has."""
