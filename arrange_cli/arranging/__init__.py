"""From a song to an arrangement: the planner, the decoding rules and the segment loop."""
