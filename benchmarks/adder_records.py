"""Scores adder networks and baselines that `picosr train` made, for the results page.

python benchmarks/adder_records.py FILE... --sets SETS/Set5 SETS/Set14 SETS/BSD100 [-o FILE]

The ablation's networks are scored in float32, as the paper's are. Seeds of one run give a mean and a spread.
"""

import argparse
from dataclasses import replace
from pathlib import Path

from records import RECORDED, record

import picosr
from picosr.train.adder.recipes import OUR_METHODS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--sets", nargs="+", type=Path, required=True)
    parser.add_argument("-o", "--output", type=Path, default=RECORDED)
    options = parser.parse_args()
    runs = []
    for model in map(picosr.load_model, options.files):
        name, origin = model.origin["recipe"], model.origin
        design, steps = model.graph.design, f"{origin['steps']} of batch {origin['batch']}"
        if origin["route"] not in (*OUR_METHODS, "paper"):
            name, model = f"{name}, {origin['route']}", model.in_float()
            steps += f", {design.depth} inner layers of {design.channels}"
        runs += [(replace(model.at_scale(scale), name=name), {"steps": steps}) for scale in model.scales]
    record(options.output, options.sets, runs)


if __name__ == "__main__":
    main()
