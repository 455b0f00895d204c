"""Find structural damage from acceleration records."""
