"""`python -m fastbn` is the `fastbn` command."""

from fastbn._cli import main as _main

if __name__ == "__main__":
    _main()
