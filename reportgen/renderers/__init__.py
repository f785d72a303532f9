"""Results as HTML, PDF, Markdown, mail bodies and terminal text. It formats numbers and computes none."""
