"""What one earthquake did to a building: drift, peak accelerations and frequency through time."""
