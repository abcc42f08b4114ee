"""The size of an ordinary series or alert. Costs are estimated for it, and the sidecars scale them to the real size."""

LABEL_VALUE_BYTES = 128
LABELS_OF_A_SERIES = 20
