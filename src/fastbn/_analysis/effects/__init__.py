"""From a network to a finding: effects, and the strength of edges."""
