"""Errors, argument checks, threads, memory, progress and safe writing."""
