"""Each file's rows as codes and scores."""
