"""What every format's objects go through after rendering. `pipeline` is the way in."""
