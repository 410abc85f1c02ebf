"""`python -m fastbn.experiment` is `fastbn experiment`."""

if __name__ == "__main__":
    import runpy
    import sys

    sys.argv.insert(1, "experiment")
    runpy.run_module("fastbn", run_name="__main__")
