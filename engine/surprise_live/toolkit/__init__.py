"""The parts of the engine that plugins may build on. Whatever is not named here may change."""
