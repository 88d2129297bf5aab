"""The values that every other package speaks in: images, references, settings, errors."""
