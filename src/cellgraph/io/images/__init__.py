"""Image files, read by region and level. A module per format describes its scenes."""
