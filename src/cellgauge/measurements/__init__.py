"""What a cell is like, with no reference: its shape, its intensities and its edge."""
