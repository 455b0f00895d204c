"""Records of acceleration: reading, checking, filtering and writing them."""
