"""Run the command as `python -m headscarp`."""

from headscarp.cli import main

if __name__ == "__main__":
    main()
