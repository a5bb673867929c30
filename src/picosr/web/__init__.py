"""Building and serving the browser's package, whose sources are in the repository's `web` folder."""
