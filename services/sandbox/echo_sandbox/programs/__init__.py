"""The sandbox: runs a model's Python, one confined process a job."""
