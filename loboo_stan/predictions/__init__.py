"""What a fit predicts for a basket, before its outcome is looked at. Both engines share this."""
