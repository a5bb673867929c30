"""Scores adder networks and twins that `picosr train` made, for the results page.

python benchmarks/adder_records.py FILE... --sets SETS/Set5 SETS/Set14 SETS/BSD100 [-o FILE]

The small networks stand in for the paper's ablation, and are scored in float32, as the paper's are.
"""

import argparse
from dataclasses import replace
from pathlib import Path

from records import RECORDED, record

import picosr


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--sets", nargs="+", type=Path, required=True)
    parser.add_argument("-o", "--output", type=Path, default=RECORDED)
    options = parser.parse_args()
    runs = []
    for model in map(picosr.load_model, options.files):
        name, origin = model.origin["recipe"], model.origin
        if name.endswith("-small"):
            name, model = f"{name}, {origin['route']}", model.in_float()
        runs.append((replace(model, name=name), {"steps": f"{origin['steps']} of batch {origin['batch']}"}))
    record(options.output, options.sets, runs)


if __name__ == "__main__":
    main()
