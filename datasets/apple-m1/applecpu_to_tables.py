#!/usr/bin/env python3
"""Convert Dougall Johnson's Apple M1 measurements into tables for `pmuscope import table`."""

import argparse
import pathlib
import sys

from applecpu.pages import read_core
from applecpu.subset import subset
from applecpu.tables import write_tables

SUBSET_REPEATS = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="example: %(prog)s applecpu m1")
    parser.add_argument("repository", type=pathlib.Path, help="a clone of dougallj/applecpu")
    parser.add_argument("out", type=pathlib.Path, help="the folder for the tables")
    parser.add_argument("--core", choices=["firestorm", "icestorm"], default="firestorm")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--salt", default="", help="any text, to draw another subset")
    choice.add_argument("--full", action="store_true", help="keep every workload and repeat")
    args = parser.parse_args()
    try:
        workloads = read_core(args.repository, args.core)
        chosen = workloads if args.full else subset(workloads, args.salt)
        write_tables(args.out, chosen, None if args.full else SUBSET_REPEATS)
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")
    print(f"{args.core}: wrote {len(chosen)} of {len(workloads)} workloads to {args.out}")


if __name__ == "__main__":
    main()
