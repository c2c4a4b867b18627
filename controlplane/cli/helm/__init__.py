"""`leastwise import helm`: from a live release to its declaration. Nothing here may import Django."""
