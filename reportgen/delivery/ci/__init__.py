"""A request's whole check, for the GitHub action and the GitLab job: `prepare`, then `publish`."""
