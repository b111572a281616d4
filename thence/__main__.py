"""`python -m thence` is the `thence` command."""

from thence.cli import main

main()
