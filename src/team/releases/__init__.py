"""Whether a version has really been released, as told by the services that should know."""
