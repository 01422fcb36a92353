"""Setting finished predictions against what was observed. Held-out outcomes first enter here."""
