"""The workload of a component: which pods it has, what they have loaded, and getting a change to them."""
