"""The web page's templates and static files."""
