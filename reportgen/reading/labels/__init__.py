"""The classes, and label columns as codes into them."""
