"""A drift monitor that names the node of a Bayesian network whose mechanism changed."""
