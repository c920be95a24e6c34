"""The LSTM as it plays: features, short-term memory, kernels and the model file."""
