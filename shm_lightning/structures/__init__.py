"""Models of frames, and their simulation."""
