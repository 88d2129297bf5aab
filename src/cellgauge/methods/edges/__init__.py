"""Methods that find edges and fill what they enclose."""
