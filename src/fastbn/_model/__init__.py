"""A DAG with its probability tables: fitting, sampling and inference."""
