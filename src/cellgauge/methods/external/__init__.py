"""Other tools as methods: any function, entry points, Cellpose and StarDist."""
