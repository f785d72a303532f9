"""The whole check of a pull or merge request, for the GitHub action and the GitLab job.

`preparing` finds the baseline and makes the report, `publishing` comments, and `handoff` is what passes between them.
"""
