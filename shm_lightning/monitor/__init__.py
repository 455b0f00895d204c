"""Many records through time: what is normal, and alarms when that changes."""
