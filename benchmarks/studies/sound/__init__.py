"""The `sound` listener against its papers, and the training of its model of the next frame."""
