"""How well the harmony model predicts music, and how well it agrees with listeners."""
