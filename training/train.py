"""Train one network on one CPU core. Run again with the same options to resume."""

import argparse
import copy
import time
from pathlib import Path

import cv2
import numpy as np
import torch

from . import objectives
from .crops import Cropper
from .data import SETS, load_examples
from .networks import DESIGNS, NucleusNetwork, size_network

SIDE = 112
STEPS_PER_CHECKPOINT = 500


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="gets checkpoint.pt and network.onnx")
    parser.add_argument("--design", choices=[*DESIGNS, "size"], required=True)
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--batch", type=int, default=12)
    parser.add_argument("--rate", type=float, default=0.005)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--without", choices=SETS, help="leave this set out")
    parser.add_argument("--everything", action="store_true", help="also use the held-out part of train")
    return parser.parse_args()


class Optimiser:
    """Muon for the inner convolutions and AdamW for the rest. Muon takes matrices, so it is given views."""

    def __init__(self, network: torch.nn.Module) -> None:
        kernels = [weights for weights in network.parameters() if weights.ndim == 4][1:-1]
        self.views = {weights: self._as_matrix(weights.data) for weights in kernels}
        rest = [weights for weights in network.parameters() if weights not in self.views]
        self.parts = [
            torch.optim.Muon(self.views.values(), weight_decay=0.03, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(rest, betas=(0.9, 0.99), weight_decay=0.01, fused=True),
        ]

    @staticmethod
    def _as_matrix(kernel: torch.Tensor) -> torch.Tensor:
        return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)

    def step(self, rate: float) -> None:
        for weights, view in self.views.items():
            view.grad = self._as_matrix(weights.grad)
        for part in self.parts:
            part.param_groups[0]["lr"] = rate
            part.step()


def export(network: torch.nn.Module, path: Path) -> None:
    network = copy.deepcopy(network).eval()
    if not isinstance(network, NucleusNetwork):
        network.append(torch.nn.Softmax(dim=1))
    torch.onnx.export(
        network,
        (torch.zeros(1, 4, SIDE, SIDE),),
        path,
        input_names=["channels"],
        output_names=["maps"],
        dynamic_axes={"channels": {0: "batch", 2: "y", 3: "x"}, "maps": {0: "batch", 2: "row", 3: "column"}},
        opset_version=17,
        dynamo=False,
    )


def main() -> None:
    options = parse_options()
    torch.set_num_threads(1)
    cv2.setNumThreads(0)
    torch.manual_seed(options.seed)
    examples = [
        example
        for example in load_examples()
        if (options.everything or not example.held_out)
        and example.group.removesuffix("-histology") != options.without
    ]
    cropper = Cropper(examples, SIDE)
    if options.design == "size":
        network, sample, loss_of = size_network(), objectives.size_sample, objectives.size_loss
    else:
        network, sample, loss_of = (
            NucleusNetwork(options.design),
            objectives.nucleus_sample,
            objectives.nucleus_loss,
        )
    network.to(memory_format=torch.channels_last)
    optimiser = Optimiser(network)
    stateful = [network, *optimiser.parts]

    options.folder.mkdir(parents=True, exist_ok=True)
    checkpoint, done = options.folder / "checkpoint.pt", 0
    if checkpoint.exists():
        done, states = torch.load(checkpoint, weights_only=True)
        for part, state in zip(stateful, states, strict=True):
            part.load_state_dict(state)

    losses = []
    for step in range(done + 1, options.steps + 1):
        rng = np.random.default_rng([options.seed, step])
        channels, truth = zip(*(sample(cropper, rng) for _ in range(options.batch)), strict=True)
        with torch.autocast("cpu", torch.bfloat16):
            maps = network(
                torch.from_numpy(np.stack(channels)).to(torch.bfloat16, memory_format=torch.channels_last)
            )
        loss = loss_of(maps.float(), torch.from_numpy(np.stack(truth)))
        network.zero_grad()
        loss.backward()
        optimiser.step(options.rate * min(step / 50, 1, (1 - step / options.steps) / 0.7 + 0.01))
        losses.append(loss.item())
        if step % STEPS_PER_CHECKPOINT == 0 or step == options.steps:
            torch.save((step, [part.state_dict() for part in stateful]), checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
            export(network, options.folder / "network.onnx")
            print(f"step {step}: loss {np.mean(losses):.4f}, {time.process_time():.0f} s of CPU", flush=True)
            losses.clear()


if __name__ == "__main__":
    main()
