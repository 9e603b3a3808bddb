"""Routes for classifiers."""

from bndrift.api.routing import new_router

router = new_router("/v1/classifiers", "classifiers")
