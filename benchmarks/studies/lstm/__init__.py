"""Makes the bundled melody model, by distillation."""
