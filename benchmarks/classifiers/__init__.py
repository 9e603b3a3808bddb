"""The classifiers against the paper's baselines and river's adaptive random forest."""
