"""A structure's modes from a record, and the pairing of modes between records."""
