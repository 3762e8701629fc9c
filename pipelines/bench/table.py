"""A row's result, and how it is printed."""

from dataclasses import dataclass, field

from peers import Figures

# How many of each unit a figure in samples, bytes or seconds makes.
UNITS = {
    "GS/s": 1e-9,
    "MS/s": 1e-6,
    "GB/s": 1e-9,
    "kpkt/s": 1e-3,
    "s": 1,
    "ms": 1e3,
    "us": 1e6,
    "MiB": 2**-20,
}
LAYOUT = "{:<14} {:>12}  {:<27} {:>6} {:>12} {:>12} {:>6}  {}"
HEADER = LAYOUT.format("row", "ours", "best peer", "ratio", "Must", "Goal", "limit", "check")


@dataclass(frozen=True)
class Check:
    error: float
    tolerance: float

    @property
    def passed(self) -> bool:
        return self.error <= self.tolerance

    def __str__(self) -> str:
        return f"{'ok' if self.passed else 'WRONG'} {self.error:.0e}"


@dataclass
class Result:
    """Figures are in samples, bytes and seconds; `unit` is only for printing."""

    ours: float
    unit: str
    peers: Figures = field(default_factory=dict)
    must: float | None = None
    goal: float | None = None
    limit: float | None = None
    check: Check | None = None
    notes: list[str] = field(default_factory=list)

    def lead_over(self, figure: float) -> float:
        """Above 1 where ours is the better."""
        return self.ours / figure if self.unit.endswith("/s") else figure / self.ours

    def best_peer(self) -> tuple[str, float] | None:
        measured = [(name, figure) for name, figure in self.peers.items() if not isinstance(figure, str)]
        return min(measured, key=lambda peer: self.lead_over(peer[1])) if measured else None

    def times_peer(self, factor: float, name: str | None = None) -> float | None:
        """A target that is a multiple of the named peer's figure, or of the best one."""
        if name is None and (best := self.best_peer()):
            name = best[0]
        figure = self.peers.get(name or "")
        return factor * figure if isinstance(figure, float) else None

    def show(self, figure: float | str) -> str:
        if isinstance(figure, str):
            return figure
        scaled = figure * UNITS[self.unit]
        return f"{scaled:.0f}" if scaled >= 100 else f"{scaled:#.3g}"

    def verdict(self, target: float | None) -> str:
        if target is None:
            return "-"
        return f"{self.show(target)} {'met' if self.lead_over(target) >= 1 else 'SHORT'}"

    def line(self, name: str) -> str:
        best = self.best_peer()
        excuses = "/".join(sorted({str(figure) for figure in self.peers.values()})) or "-"
        return LAYOUT.format(
            name,
            f"{self.show(self.ours)} {self.unit}",
            f"{self.show(best[1])} {best[0]}" if best else excuses,
            f"{self.lead_over(best[1]):.2f}" if best else "-",
            self.verdict(self.must),
            self.verdict(self.goal),
            f"{self.lead_over(self.limit):.0%}" if self.limit else "-",
            str(self.check or "-"),
        )

    def details(self) -> str:
        peers = ", ".join(f"{name} {self.show(figure)}" for name, figure in self.peers.items())
        return "; ".join(filter(None, [*self.notes, peers]))
