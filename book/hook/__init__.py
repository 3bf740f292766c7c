"""What builds the book. This file imports nothing, since every kernel loads it too."""
