"""Reading declaration files on the side of the person who has them."""
