"""Growing nuclei into whole cells."""
