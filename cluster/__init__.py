"""What the operator watches and writes: the input cache, the outputs, and the workloads that read them."""
