"""What each kind of job does. `registry` lists them."""
