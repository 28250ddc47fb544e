"""Seats on Kubernetes. Each has a pod, which is a far host of its own."""
