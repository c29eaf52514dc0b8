"""Which tests a command ran. `asking` prepares its environment, and `reading` gives the `Report` afterwards."""
