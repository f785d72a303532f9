"""The first screen, which page one, the comment, the mail and the terminal share."""
