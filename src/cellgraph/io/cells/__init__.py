"""Cell tables, ours and other tools', as samples of cells."""
