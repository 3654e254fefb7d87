"""Compare agents from Python. Add "ppo" if you have the extra `baselines`."""

import polars as pl

import gridrobot_lab

results = gridrobot_lab.run(["hebbian-adaptive", "hebbian", "reinforce"], "generated:3", lives=50)
print(results.scores.pivot("test", index="agent", values="median"))
print(results.runs.group_by("agent").agg(pl.col("bumps").mean()).collect())
print(f"Report: {results.folder / 'report.html'}")
