"""Tables that have one row a patient, alone or as ADaM's subjects and records."""
