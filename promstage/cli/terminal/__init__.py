"""The input and output of the commands: flags, arguments, files, printing and errors."""
