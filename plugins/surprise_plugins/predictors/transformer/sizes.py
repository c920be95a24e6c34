"""The Transformer's fixed sizes, shared by torch and the kernels."""

REACH = 48  # Notes that a layer attends to, the present one included.
HEAD = 32  # Units in each attention head.
EXPANSION = 4  # How much wider a feed-forward layer is than its input.
NORM_EPSILON = 1e-5
