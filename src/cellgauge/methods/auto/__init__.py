"""The default: its scale, foreground and splitting, all from one network."""
