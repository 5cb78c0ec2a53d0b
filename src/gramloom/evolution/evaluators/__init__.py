"""What says how good a program is."""
