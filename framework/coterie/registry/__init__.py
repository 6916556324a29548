"""Discovery of plugins, and the names under which classes are registered and stored."""
