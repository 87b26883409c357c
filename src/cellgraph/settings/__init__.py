"""Every setting, declared once. A model per stage feeds the options, the TOML file and the manifest."""
