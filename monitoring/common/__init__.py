"""What the other folders share: base models, checks of values, problems, regexes and YAML text."""
