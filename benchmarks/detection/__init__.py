"""How soon, how rightly and how quietly bndrift detects, beside its peers."""
