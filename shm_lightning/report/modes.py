"""The files of `shm modes`, made in memory so that they can be written all at once."""

import math
from pathlib import PurePath
from typing import Any

from shm_lightning.modal.analysis import ModalAnalysis
from shm_lightning.modal.modes import Mode, ModeSet
from shm_lightning.records.site import Site
from shm_lightning.report.encoding import as_csv, as_json, as_png
from shm_lightning.report.frame import Provenance, render
from shm_lightning.report.mode_figures import shape_drawings, spectrum_figure

FILES = ("result.json", "report.html", "modes.csv", "spectrum.png")
_CSV_FIELDS = ("frequency_hz", "frequency_error", "damping", "damping_error", "mpc")


def modes_files(analysis: ModalAnalysis, site: Site | None, origin: Provenance) -> dict[str, bytes]:
    found, spectrum = analysis.found, as_png(spectrum_figure(analysis))
    page = render(
        "modes.html",
        analysis=analysis,
        name=(site and site.name) or PurePath(analysis.recording.source).name,
        origin=origin,
        spectrum=spectrum,
        modes=mode_columns(found),
        summary=search_summary(found),
        shapes=shape_drawings(analysis, site.structure if site else None),
        rejected={
            "Frequency (Hz)": [f"{peak.frequency_hz:.4g}" for peak in found.rejected],
            "Why it is no mode": [peak.reason for peak in found.rejected],
        },
    )
    table = _table(analysis)
    return dict(zip(FILES, (as_json(analysis.to_json()), page, table, spectrum), strict=True))


def mode_columns(found: ModeSet) -> dict[str, list[Any]]:
    modes = found.modes
    return {
        "Mode": list(range(1, len(modes) + 1)),
        "Frequency (Hz)": [_with_error(m.frequency_hz, m.frequency_error) for m in modes],
        "Damping (%)": [_with_error(100 * m.damping, 100 * m.damping_error) for m in modes],
        "MPC": [f"{mode.mpc:.2f}" for mode in modes],
        "Flags": [_flags(mode) for mode in modes],
    }


def search_summary(found: ModeSet) -> list[str]:
    low, high = found.band_hz
    lines = [f"Searched from {low:.3g} to {high:.3g} Hz. Peaks rejected: {len(found.rejected)}."]
    if found.harmonics_hz:
        listed = ", ".join(f"{hz:.4g}" for hz in found.harmonics_hz)
        lines.append(f"Harmonics, which are steady lines and not modes: {listed} Hz.")
    return lines


def _table(analysis: ModalAnalysis) -> bytes:
    """`modes.csv`: a row a mode, and a column for each channel's entry of its shape."""
    # The numbers keep two channels of one name apart.
    shape = [f"shape {n}: {channel.name}" for n, channel in enumerate(analysis.channels, start=1)]
    header = ["mode", *_CSV_FIELDS, "flags", "status", *shape]
    rows = []
    for number, mode in enumerate(analysis.found.modes, start=1):
        fields = [getattr(mode, name) for name in _CSV_FIELDS]
        cells = [number, *fields, _flags(mode), analysis.status, *mode.shape.tolist()]
        rows.append(dict(zip(header, cells, strict=True)))
    return as_csv(rows, header)


def _flags(mode: Mode) -> str:
    raised = {"far from real": mode.far_from_real, "vague damping": mode.damping_is_vague}
    return ", ".join(name for name, is_raised in raised.items() if is_raised)


def _with_error(value: float, error: float) -> str:
    """Both to the error's second digit."""
    decimals = min(max(1 - math.floor(math.log10(error + 1e-300)), 0), 6)
    return f"{value:z.{decimals}f} ± {error:.{decimals}f}"
