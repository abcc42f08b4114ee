"""`promstage status`: the stages, the outputs, the collectors and the rejected objects."""
