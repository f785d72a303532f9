"""Results as HTML, PDF, Markdown, mail bodies, terminal text and exports.

Renderers format numbers and compute none. `formats.render` is the entry point for files.
"""
