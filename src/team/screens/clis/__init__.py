"""One profile for each CLI, as `<cli>.yaml`, and any hatch that a profile names."""
