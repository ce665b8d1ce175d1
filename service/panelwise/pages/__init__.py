"""The routes that give HTML, a module for each feature."""
