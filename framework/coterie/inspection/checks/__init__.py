"""The checks that apply to every algorithm. Each returns a finding or None."""
