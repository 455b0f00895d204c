"""Methods that find each storey's loss of stiffness."""
