"""The inference of the classes, and the encoding of label columns as codes into them."""
