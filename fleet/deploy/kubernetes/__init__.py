"""The user's side of a run in a Kubernetes cluster."""
