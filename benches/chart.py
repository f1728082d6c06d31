"""The chart of the benchmark page: each measure by the number of classes."""

from matplotlib.figure import Figure

MEASURES = {
    "ir": "IR",
    "id_tv": "ID, total variation",
    "id_hellinger": "ID, Hellinger",
    "lrid": "LRID",
    "shift_tv": "shift_tv",
    "defaults": "Default measures",
}
STYLES = {
    "lrid": {"label": "lrid", "color": "C0", "marker": "o", "lw": 2.5, "zorder": 3},
    "peer": {"label": "the fastest Numba loop", "color": "C1", "marker": "s"},
    "read": {"label": "only reading the counts on one thread, x.max()", "color": "0.35", "ls": ":"},
}


def nanoseconds(line, series):
    """For one count. The default measures have no peer."""
    names = [series] if series != "peer" else line["seconds"].keys() - {"lrid", "read"}
    best = min((line["seconds"][name] for name in names), default=float("nan"))
    return best * 1e9 / line["parameters"]["classes"]


def draw(lines, machine):
    figure = Figure(figsize=(12, 5.6), layout="constrained")
    grid = figure.subplots(2, len(MEASURES), sharex=True, sharey=True)
    for threads, row in zip((1, 2), grid, strict=True):
        for (measure, title), axes in zip(MEASURES.items(), row, strict=True):
            wanted = {"measure": measure, "threads": threads}.items()
            own = [line for line in lines if wanted <= line["parameters"].items()]
            own.sort(key=lambda line: line["parameters"]["classes"])
            classes = [line["parameters"]["classes"] for line in own]
            for series, style in STYLES.items():
                axes.plot(classes, [nanoseconds(line, series) for line in own], ms=4, **style)
            axes.set(xscale="log", yscale="log", title=title if threads == 1 else "")
            axes.grid(alpha=0.3)
        row[0].set_ylabel(f"{'One thread' if threads == 1 else 'Two threads'}\nns for each count")
    corner, (low, high) = grid[0, 0], grid[0, 0].get_ylim()
    ticks = [tick for tick in (0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20) if low <= tick <= high]
    corner.set_yticks(ticks, map(str, ticks))
    corner.set_xticks([3, 10, 100, 1000, 10_000], ["3", "10", "100", "1k", "10k"])
    corner.minorticks_off()
    for axes in grid[-1]:
        axes.set_xlabel("classes")
    figure.legend(*corner.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    figure.suptitle(f"Time for int64 counts; lower is better\n{machine}", fontsize=11)
    return figure
