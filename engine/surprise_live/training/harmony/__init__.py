"""Training the harmony model: its material, its network in torch, and its losses."""
