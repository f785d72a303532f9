"""What only the page in a browser has: the dark scheme, links, real tables for grids, full listings and the slider."""
