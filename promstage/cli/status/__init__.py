"""`promstage status`: the stages, the outputs, the components and the rejected objects."""
