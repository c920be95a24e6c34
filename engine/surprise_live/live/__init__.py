"""Running a show: threads, settings and recording."""
