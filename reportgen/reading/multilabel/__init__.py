"""Cases with any number of labels. Each set becomes one code, so that rows are joined and checked as usual."""
