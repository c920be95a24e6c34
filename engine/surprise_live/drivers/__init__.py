"""Hardware runs in small processes of its own, out of reach of the show's GIL and its faults."""
