"""How the learning rates and the physics weight change with the epoch."""

from dataclasses import dataclass

from shm_lightning.errors import InputError


@dataclass(frozen=True)
class Schedule:
    """The course of training. It ignores `max_epochs`, so a resumed fit equals an unbroken one.

    Args:
        network_rate: Adam's first learning rate for the networks.
        frequency_rate: The same for their first layer's weights, which multiply time.
        index_rate: The same for the damage indices and the damping.
        network_decay: Factor on the networks' rates, every `decay_every` epochs.
        index_decay: The same for the indices' rate.
        decay_every: Epochs between two decays.
        network_betas: Adam's, for the networks.
        index_betas: Adam's, for the indices.
        hold_epochs: The indices stay put until the networks have roughly found the record.
        first_weight: Of the physics term. A small one makes the basin of the answer wide.
        last_weight: A large one rejects noise.
        last_weight_whole: For a record fitted whole, which the networks follow less exactly.
        last_weight_beams: The most for a moment frame, whose beams take up the networks' error.
        last_weight_custom: The most for a user's network or equation, which is met less exactly.
        anneal_from: The epoch at which the weight starts to rise, geometrically.
        anneal_until: The epoch at which it arrives. A fit stopped sooner is unreliable.
    """

    network_rate: float = 3e-3
    frequency_rate: float = 1.3e-4
    index_rate: float = 4e-2
    network_decay: float = 0.94
    index_decay: float = 0.8
    decay_every: int = 10
    network_betas: tuple[float, float] = (0.9, 0.99)
    index_betas: tuple[float, float] = (0.8, 0.9)
    hold_epochs: int = 10
    first_weight: float = 0.03
    last_weight: float = 1e5
    last_weight_whole: float = 1.0
    last_weight_beams: float = 100.0
    anneal_from: int = 15
    anneal_until: int = 130
    last_weight_custom: float = 100.0

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if name.endswith("betas"):
                valid, bound = all(0 <= beta < 1 for beta in value), "from 0 to below 1"
            elif "weight" in name or "decay" in name:
                valid, bound = value > 0, "above zero"
            else:
                valid, bound = value >= 0, "zero or more"
            if not valid:
                raise InputError(f"model.schedule.{name} must be {bound}, not {value}.")

    def network_factor(self, epoch: int) -> float:
        return self.network_decay ** (epoch // self.decay_every)

    def index_factor(self, epoch: int) -> float:
        moving = epoch - self.hold_epochs
        return self.index_decay ** (moving // self.decay_every) if moving >= 0 else 0.0

    def physics_weight(
        self, epoch: int, windowed: bool, beams: bool, custom: bool = False
    ) -> float:
        last = self.last_weight if windowed else self.last_weight_whole
        last = min(last, self.last_weight_beams) if beams else last
        last = min(last, self.last_weight_custom) if custom else last
        progress = (epoch - self.anneal_from) / max(1, self.anneal_until - self.anneal_from)
        return self.first_weight * (last / self.first_weight) ** min(1, max(0, progress))
