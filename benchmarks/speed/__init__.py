"""Every feature through every interface, timed beside its peer."""
