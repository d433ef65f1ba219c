"""A site's landing folders: how files get there, which source reads each, and what is wrong with them."""
