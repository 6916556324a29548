"""The command-line interface, which is the only package that prints or exits."""
