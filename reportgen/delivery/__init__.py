"""Delivering a finished report: as a comment on GitHub or GitLab, or by email.

`comment` and `mail` are the ways in. `ci` holds the steps of the GitHub action and the GitLab job. Here, a bare
"request" is a pull or merge request, except in `http`.
"""
