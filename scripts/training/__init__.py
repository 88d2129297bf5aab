"""Fitting the network of the ``auto`` method; see ``scripts.train_network``."""
