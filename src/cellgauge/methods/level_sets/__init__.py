"""Level sets and their convex relatives, over shared solvers."""
