"""MIDI bytes from ports and files, turned into events."""

DRIVER_PROCESS = f"{__name__}.driver_process"
