"""The report: what it says, what its figures hold, and how a real browser shows it."""

import html
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import curricula
import gridrobot_lab
from curricula import Curriculum, Test
from gridrobot_env import draw_paths
from gridrobot_env.runlog import Trail
from gridrobot_env.settings import Settings
from gridrobot_lab.experiment.configuration import Experiment
from gridrobot_lab.experiment.typical import Paths, TypicalLife
from gridrobot_lab.experiment.variants import Variant
from gridrobot_lab.report import (
    comparison,
    paths,
    recorded,
    saving,
    style,
    summary,
    sweeps,
    task,
    verdicts,
)
from gridrobot_lab.report import page as pages
from gridrobot_lab.report.dots import Panel, dots
from gridrobot_lab.report.heat import Heat, heat_maps
from gridrobot_lab.report.scales import DETOURS
from gridrobot_lab.report.series import Series
from gridrobot_lab.report.splitting import TALLEST
from gridrobot_lab.report.verdicts import IN_PART, NO, UNDECIDED, YES, Claim
from gridrobot_lab.results.statistics import Estimate
from gridrobot_lab.studies.study import OURS, Study

ODD = "<script>$x^$ " + "W" * 60
QUIETLY = {"workers": 1, "report": False, "progress": False}


def text_of(markup, name):
    found = re.search(rf'<p id="{name}">(.*?)</p>', markup, re.DOTALL)[1]
    return html.unescape(re.sub("<.*?>", "", found))


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """One folder for all tests: its results, its page, and each figure in the order drawn."""
    tests = (
        Test("learn", "bar", 4000),
        Test(f"cut {ODD}", "bar", 1000, lesion={"share": 0.5}),
        Test("probe", "open", learn=False, runs=30),
    )
    results = gridrobot_lab.run(
        {"idle": "hebbian", ODD: "hebbian"},
        Curriculum("small", tests),
        lives=20,
        set={"idle.a1": 0, "idle.a2": 0},
        record=f"{ODD}.weights",
        out=tmp_path_factory.mktemp("report"),
        **QUIETLY,
    )
    figures, files_of = [], saving.files_of

    def spy(drawing):
        figures.append(drawing())
        return files_of(figures[-1])

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(saving, "files_of", spy)
        markup = results.report().read_text(encoding="utf-8")
    return (
        results,
        markup,
        dict(zip(re.findall('<figure id="(.*?)"', markup), figures, strict=True)),
    )


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    sweep = {"hebbian.a2": [0.03, 0.0, 0.001], "env.bump_penalty": [0, 0.001]}
    out = tmp_path_factory.mktemp("sweep")
    options = {"steps": 1500, "lives": 20, "sweep": sweep, "out": out}
    return gridrobot_lab.run(curriculum="blocking", **options, **QUIETLY)


def test_the_finding_names_the_best_though_it_was_typed_last(made):
    results, markup, _ = made
    finding = text_of(markup, "finding")
    assert finding.startswith(f"The best agent is {ODD}.")
    assert f"which is {results.comparisons['difference'][0]:.2f} worse" in finding
    for row in results.overall.to_dicts():
        assert f"{row['mean']:.2f} <small>[{row['mean_low']:.2f}, {row['mean_high']:.2f}]" in markup
    assert html.escape(finding.partition(". ")[2][:40]) in results._repr_html_()


@pytest.mark.parametrize(
    ("lives", "answer"), [(2, "Too few lives to tell"), (20, "No agent is clearly best")]
)
def test_twins_get_no_winner(lives, answer):
    twins = {"one": "hebbian", "other": "hebbian"}
    results = gridrobot_lab.run(twins, board="open", steps=300, lives=lives, **QUIETLY)
    assert summary.finding(results)[0].startswith(answer)


def test_the_task_is_three_sentences_that_follow_the_settings(made):
    def told(board, **settings):
        curriculum = Curriculum("c", (Test("t", board, 500, Settings(**settings)),))
        return task.task(Experiment([Variant("a", "random", 1)], [curriculum], 0))

    plain = told("bar")
    odd = told("t-maze", senses="marks", history=3, reward_delay=7, reward_chance=0.25, start="any")
    for phrase in ("hole", "mark", "last 3 steps", "7 steps late", "25% of arrivals", "starts"):
        assert phrase in odd
        assert phrase not in plain
    assert "have a wall" in plain
    assert "have a wall" not in odd
    assert "last 5 steps" in plain
    assert "last 5 steps" not in told("bar", senses="cell")
    own = text_of(made[1], "task")
    assert "a lesion" in own
    assert "learning off on 1 board" in own
    assert [len(re.findall(r"\.(?: |$)", text)) for text in (plain, odd, own)] == [3, 3, 3]


def test_the_page_is_whole_and_its_text_stays_text(made):
    results, markup, figures = made
    assert "<script" not in markup
    assert not re.search(r'(src|href)="(?!data:|#)', markup)
    assert f"--config {results.folder / 'experiment.json'}" in markup
    assert f"numpy {np.__version__}" in markup
    files = {f"figures/{name}.{kind}" for name in figures for kind in ("png", "pdf")}
    assert set(re.findall(r"figures/(\S*)\.png and \.pdf", markup)) == figures.keys()
    assert {f"figures/{file.name}" for file in results.folder.glob("figures/*")} == files
    assert {"learning-curves", "learning-curves-seconds", "forgetting"} < figures.keys()


def test_each_figure_of_one_agent_names_it(made):
    results, markup, _ = made
    captions = dict(re.findall('<figure id="(.*?)">.*?<figcaption>(.*?)</figc', markup, re.DOTALL))
    for variant in results.ranking:
        own = [text for name, text in captions.items() if name.startswith(f"{variant.slug}-")]
        assert len(own) >= 3
        assert all(variant.name in html.unescape(text.partition("<span")[0]) for text in own)


def test_tall_figures_are_split_and_lose_nothing():
    def parts(drawings):
        figures = [draw() for draw in drawings]
        assert len(figures) > 1
        assert all(f.get_figheight() <= TALLEST and f.get_figwidth() <= 7.01 for f in figures)
        return figures

    tests = curricula.load("memory").tests
    life = TypicalLife(0, {test.name: Paths([], [], []) for test in tests}, None, "", {})
    titles = [text.get_text() for f in parts(paths.trajectories(life, tests)) for text in f.texts]
    assert [title.split()[0] for title in titles[::3]] == [test.name for test in tests]

    assert len(paths.trajectories(life, [Test(t.name, "bar") for t in tests[:5]])) == 1  # wide

    names = [f"{n} {ODD}" for n in range(16)]
    panel = Panel("", "", [(n, Estimate(n), style.line(0)) for n in range(16)])
    drawn = [f.axes[0] for f in parts(dots(names, [panel]))]
    assert [row for axes in drawn for row in axes.get_yticks()] == list(range(16))
    assert [line.get_xdata()[0] for axes in drawn for line in axes.lines[1::2]] == list(range(16))

    for count, shape in ((4, (12, 12)), (1, (40, 2)), (1, (2, 40))):
        scores = 1.0 + np.arange(count * np.prod(shape)).reshape(count, *shape)
        maps = [Heat("map", each, each.astype(str), each < 0) for each in scores]
        figures = parts(
            heat_maps(maps, *(list(map(str, range(n))) for n in shape), ("x", "y"), DETOURS)
        )
        texts = [text for figure in figures for axes in figure.axes for text in axes.texts]
        assert sorted(float(text.get_text()) for text in texts) == scores.ravel().tolist()
        assert min(text.get_size() for text in texts) >= 6


def test_fonts_are_embedded_truetype(made):
    for file in made[0].folder.glob("figures/*.pdf"):
        assert b"/FontFile2" in file.read_bytes()
        assert b"/Type3" not in file.read_bytes()


def test_no_text_is_cut_or_leaves_its_figure(made):
    for name, figure in made[2].items():
        renderer = FigureCanvasAgg(figure).get_renderer()
        figure.draw_without_rendering()
        texts = [*figure.texts, *(axes.title for axes in figure.axes)]
        texts += [text for legend in figure.legends for text in legend.get_texts()]
        for text in (text for text in texts if text.get_text()):
            box = text.get_window_extent(renderer)
            assert figure.bbox.contains(*box.min), (name, text)
            assert figure.bbox.contains(*box.max), (name, text)
    titles = ["".join(axes.get_title().split()) for axes in made[2]["learning-curves"].axes]
    assert titles == ["learn", "".join(style.plain(f"cut {ODD}").split())]  # none for the probe


def test_lines_differ_without_colour_and_an_agent_keeps_its_own(made):
    looks = [style.line(index) for index in range(style.STYLES)]
    assert len({(look["marker"], look["linestyle"]) for look in looks}) == len(looks)
    figures = made[2]
    idle, best = figures["learning-curves"].axes[0].lines[:2]
    ranked = [line for line in figures["ranking"].axes[0].lines if line.get_marker() != "None"]
    assert [(line.get_color(), line.get_marker()) for line in ranked] == [
        (line.get_color(), line.get_marker()) for line in (best, idle)
    ]
    own = made[0].curves.filter(agent=ODD, test="learn")["median"]
    assert best.get_ydata() == pytest.approx(own.to_numpy())


def test_the_best_of_many_settings_all_look_different():
    variants = [Variant("a", "hebbian", 1, swept={"a.a1": value}) for value in range(100)]
    ranking = variants[::4] + [variant for variant in variants if variant.swept["a.a1"] % 4]
    looks = map(Series(variants, ranking).look, ranking[: style.STYLES])
    assert len({(look["marker"], look["linestyle"]) for look in looks}) == style.STYLES


def test_two_parameters_make_lines_with_intervals_and_a_heat_map(swept):
    drawn = {}
    page = pages.Page("", Path())
    page.figure = lambda drawing, name, caption: drawn.update({name: drawing()})
    sweeps.add(page, swept, Series(swept.finished, swept.ranking))
    lines, heat = drawn["sweep-2"].axes[0], drawn["sweep-map-1"].axes[0]
    assert [tick.get_text() for tick in lines.get_xticklabels()] == ["0", "0.001"]
    assert [tick.get_text() for tick in heat.get_yticklabels()] == ["0.0", "0.001", "0.03"]
    table = swept.overall.sort("hebbian.a2", "env.bump_penalty")
    assert heat.collections[0].get_array().ravel().tolist() == table["mean"].to_list()
    bars = {tuple(line.get_ydata()) for line in lines.lines}
    assert set(table.select("mean_low", "mean_high").rows()) <= bars


def test_a_rare_path_is_thinner_and_bumps_are_those_of_one_run():
    test, usual, rare = Test("t", "open"), Trail(0, bytes([6, 6, 0, 0])), Trail(0, bytes([6, 1]))
    title, draw = paths._many("t", test, [usual] * 29 + [rare])
    assert "29×, 1×" in title
    same = {"cell_size": 20, "counts": [29, 1]}
    assert np.array_equal(draw(420, 400), draw_paths(test.board, [usual, rare], **same))
    assert not np.array_equal(draw(420, 400), draw_paths(test.board, [usual, rare], cell_size=20))


def test_maps_and_tests_without_a_run_are_drawn():
    tests = [Test("t", "cliff")]
    values = np.random.default_rng(0).random((*tests[0].board.shape, 4)).tolist()
    life = TypicalLife(0, {"t": Paths([], [], [])}, None, "", {"t": values})
    assert "no finished run" in paths.trajectories(life, tests)[0]().texts[0].get_text()
    pictures = [saving.files_of(*paths.maps({"t": v}, tests)).png for v in (values, values[::-1])]
    assert pictures[0] != pictures[1]


def test_recorded_means_are_over_lives_and_show_a_lesion(made, monkeypatch):
    results, variant = made[0], made[0].ranking[0]
    steps, names, values = recorded.means(results, variant, "weights")
    assert steps.tolist() == [0, 1000, 2000, 3000, 4000, 4000, 5000, 5000]
    one = results.recorded.filter(life_step=2000, row=1, column=3).select(pl.mean("value"))
    assert values[names.index("[1, 3]"), 2] == pytest.approx(one.collect().item(), rel=1e-5)
    assert np.abs(values[:, 5]).sum() < 0.7 * np.abs(values[:, 4]).sum()
    monkeypatch.setattr(recorded, "_MOST_ENTRIES", 10)
    monkeypatch.setattr(recorded, "_MOST_MOMENTS", 2)
    assert recorded.means(results, variant, "weights")[2].shape == (10, 5)


@pytest.mark.parametrize(("most", "shown"), [(60_000, 3), (20_000, 1)])
def test_pictures_that_would_swell_the_page_are_thinned_and_then_left_out(most, shown, monkeypatch):
    monkeypatch.setattr(pages, "_MOST_BYTES", most)
    page = pages.Page("Noise", Path())
    for number in range(3):
        figure = Figure((1, 1), 160)
        figure.figimage(np.random.default_rng(number).random((160, 160, 3)))
        page.figure(figure, f"noise-{number}", "Noise.")
    markup = page.write().read_text(encoding="utf-8")
    assert len(markup) <= most
    assert markup.count("src=") == markup.count('src="data:') == shown
    assert markup.count("only in the folder") == 3 - shown


def test_a_report_loads_no_numba(swept, python):
    code = "import sys, gridrobot_lab.report.comparison as c, gridrobot_lab as lab\n"
    code += "c.Page.write = lambda *_: None\nlab.Results(sys.argv[1]).report()\n"
    assert python("-c", code + "print('numba' in sys.modules)", swept.folder) == "False\n"


def test_no_is_told_from_undecided():
    intervals = Estimate(3, 2.5, 4), Estimate(1, 0, 1.5), Estimate(3, 1, 4), Estimate(9)
    found = [verdicts.above(each, 2) for each in intervals]
    assert found == ["yes", "no", "undecided", "undecided"]
    assert verdicts.over_cases(found) == "in part"
    assert verdicts.all_of(found) == "no"
    assert verdicts.over_cases([YES, UNDECIDED]) == "undecided"
    assert verdicts.within(Estimate(3, 2.5, 4), 3, 0.7) == "undecided"


def test_a_verdict_that_its_evidence_seems_to_contradict_has_a_reason():
    own = {
        "a": verdicts.above(Estimate(1, 0.48, 1), 0.5, ".0%"),
        "b": verdicts.above(Estimate(1), 0.5),
        "c": verdicts.over_cases([NO, UNDECIDED, UNDECIDED]),
        "d": verdicts.over_cases([YES, YES]),
    }
    claim = Claim("", OURS, own, "", "")
    assert claim.reasons == [
        "a: The 95% interval, 48% to 100%, includes 50%.",
        "b: The lives that count are too few, or too alike, for an interval.",
        "c: Its 3 cases: 1 no, 2 undecided. One no refutes it.",
    ]
    assert claim.given(4).reasons == ["A verdict needs 5 lives."]


def test_a_page_with_every_verdict_is_sound(check_page):
    page = Study("some", "A study", 20, 0)
    own = {"hebbian-adaptive": NO, "situation-memory": UNDECIDED.because("Why " * 20), "a": YES}
    page.claims = [Claim("A claim " * 12, OURS, v, "Evidence " * 30, "one") for v in (own, IN_PART)]
    page.heading("Detail", folded=True)
    page.figure(style.grid(["a"])[0], "one", "A caption.")
    page.table(["reading", *["alternatives"] * 6], [["ours", *["100% [83%, 100%]"] * 6]], "Wide.")
    page.code("x" * 300)
    check_page(page.close())


def test_the_page_of_an_experiment_with_records_is_sound(made, check_page):
    check_page(made[0].folder / "report.html")


def test_the_page_of_a_sweep_is_sound(swept, check_page, monkeypatch):
    monkeypatch.setattr(comparison, "_MOST_PICTURED", 1)
    monkeypatch.setattr(style, "DPI", 40)
    check_page(swept.report())


def test_the_first_screen_has_a_moving_robot_the_task_and_the_finding(browser, made):
    tab = browser.new_page(viewport={"width": 1280, "height": 720})
    tab.goto((made[0].folder / "report.html").as_uri())
    assert not tab.locator("details img").first.is_visible()
    for part in (".films", "#task", "#finding"):
        box = tab.locator(part).bounding_box()
        assert box["y"] + box["height"] <= 720
    film, places = tab.locator(".films svg").last, []
    for second in (0, 1):
        film.evaluate("(svg, t) => { svg.pauseAnimations(); svg.setCurrentTime(t) }", second)
        places.append(film.locator(".robot").bounding_box())
    assert places[0] != places[1]
