"""Any file to the lake's columns. `reader.read` is the way in; a named format is a preset of it."""
