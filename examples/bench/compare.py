"""Runs each workload in Millrace and in the peers, prints a Markdown table, and draws DIR/ratios.svg."""
import json
import subprocess
import sys
from pathlib import Path

from matplotlib import pyplot

HERE = Path(__file__).parent
MILLRACE = HERE.parent.parent / "millrace"
EVERYDAY = ["events-csv", "events-jsonl", "events-parquet", "events-kafka-json", "events-kafka-avro", "tokens", "vectors", "wide"]
FORMATS = ["events-arrow", "events-feather", "events-avro", "events-json", "events-csv-zst", "events-csv-bz2", "events-csv-xz",
           "events-kafka-protobuf", "lines", "npy"]
STEPS = ["pack", "pack-whole", "windows"]
EVERYDAY += STEPS + FORMATS
WORKLOADS = [*EVERYDAY, *(f"{name}:untidy" for name in EVERYDAY), "tensors", "rows", "kafka", "kafka-json", "csv", "parquet", "images", "photos"]
LIMITS = {"memory-copy", "bare-consumer", "decode-only"}


def measure(*command: object) -> dict[str, list[int]]:
    """Returns each contestant's slowest, median and fastest rate."""
    return json.loads(subprocess.run([str(part) for part in command], check=True, stdout=subprocess.PIPE).stdout)


def peers(workload: str, data: Path) -> dict[str, list[int]]:
    if workload == "rows":
        return {}
    command = [sys.executable, "-B", HERE / ("everyday_peers.py" if workload in EVERYDAY else "peers.py"), workload]
    if "kafka" not in workload:
        return measure(*command, data)
    with subprocess.Popen([MILLRACE, "broker", "--port", "0", "--json"], stdout=subprocess.PIPE) as broker:
        try:
            return measure(*command, *[data] * (workload in EVERYDAY), json.loads(broker.stdout.readline())["bootstrap"])
        finally:
            broker.terminate()


def plot(bars: list[tuple[str, float]], file: Path) -> None:
    pyplot.rcParams["svg.fonttype"] = "none"
    _, axes = pyplot.subplots(figsize=(7.5, 0.9 + 0.3 * len(bars)), layout="constrained")
    names, ratios = zip(*reversed(bars))
    drawn = axes.barh(names, [ratio - 1 for ratio in ratios], left=1, color=["#2a78c8" if ratio >= 1 else "#c8642a" for ratio in ratios])
    axes.bar_label(drawn, [f"{ratio:.2f}×" for ratio in ratios], padding=3)
    axes.set(xscale="log", xlim=(0.2, 3 * max(ratios)), xlabel="Millrace's rate over the peer's")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.spines[["top", "right"]].set_visible(False)
    pyplot.savefig(file, metadata={"Date": None})


if __name__ == "__main__":
    folder, bars = Path(sys.argv[1]), []
    print("| Workload | Millrace, rows/s | Beside | Its rows/s | Ratio | Spread | Room |\n| --- | ---: | --- | ---: | ---: | --- | --- |")
    for case in sys.argv[2:] or WORKLOADS:
        workload, _, variant = case.partition(":")
        data = folder / (variant or ("everyday" if workload in EVERYDAY else "data"))
        rates = measure(MILLRACE, "bench", workload, "--data", data, "--full", "--json", *["--mapped"] * (not variant and workload not in STEPS + FORMATS)) | peers(workload, data)
        thread = next(name for name in rates if name.startswith("thread "))
        allowed = f"{rates.pop(thread)[1] / rates['millrace'][1]:.1f}, {thread.removeprefix('thread ')}"
        others = {name: rate for name, rate in rates.items() if not name.startswith("millrace")}
        fastest_peer = max((name for name in others if name not in LIMITS), key=lambda name: others[name][1])
        for ours in [name for name in rates if name not in others]:
            low, median, high = rates[ours]
            title = workload + ours.removeprefix("millrace") + (f", {variant}" if variant else "")
            # A row step is compared with the same loader without it.
            beside = [ours.removesuffix("-mapped")] if ours.endswith("-mapped") else [fastest_peer, *(name for name in others if name in LIMITS and ours == "millrace")]
            for name in beside:
                slowest, middle, fastest = rates[name]
                print(f"| {title} | {median:,} | {name}{' (limit)' * (name in LIMITS)} | {middle:,} | {median / middle:.2f} "
                      f"| {low / fastest:.2f} to {high / slowest:.2f} | {allowed * (ours == 'millrace' and name == fastest_peer)} |", flush=True)
                bars += [(f"{title}: {name}", median / middle)] if name == fastest_peer and not variant else []
    if bars:
        plot(bars, folder / "ratios.svg")
