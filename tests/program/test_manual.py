"""The manual's commands, run as they are printed."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import MPIEXEC, PROGRAM, ROOT, correlations, fit, load, run, save, shared, simulate


def follow(text):
    """Runs the shell lines that call orthant, and the Python, and returns the last stderr."""
    environment = os.environ | {"PATH": f"{Path(PROGRAM).parent}:{os.environ['PATH']}"}
    logs = []
    for language, block in re.findall(r"```(sh|console|python)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            subprocess.run([sys.executable, "-c", block], check=True)
            continue
        for line in re.findall(
            r"^(?:\$ )?((?:mpirun -n \d+ )?(?:build/)?orthant .*)", block, re.MULTILINE
        ):
            line = line.replace("build/", "").replace("mpirun", MPIEXEC)
            done = subprocess.run(
                line,
                shell=True,
                env=environment,
                capture_output=True,
                text=True,
                timeout=300,
                check=False,
            )
            assert done.returncode == 0, (line, done.stderr)
            logs.append(done.stderr)
    return logs


def tutorial(title):
    sections = (ROOT / "docs/tutorials.md").read_text().split("\n## ")
    return follow(next(section for section in sections if section.startswith(title)))


def angles(found, truth):
    cosines = (found / np.linalg.norm(found, axis=0)).T @ (truth / np.linalg.norm(truth, axis=0))
    return np.degrees(np.arccos(cosines.max(axis=0)))


def test_the_hyperspectral_tutorial():
    scene = load(shared("samson/samson.h5"))
    cube, good = scene["x"].copy(), np.r_[2:60, 61:100, 106:156]
    cube[..., :2], cube[..., 60] = 0, np.nan
    cube[..., 100:106] = np.random.default_rng(0).normal(0, 0.15, (95, 95, 6))
    save(cube[50:], "next_cube.h5")
    clear = np.ones((95, 95), bool)
    clear[20:30, 60:75] = False
    cube[~clear], cube[:4], cube[:, :3] = 0.9, -9999, -9999
    save(cube, "cube.h5")
    np.save("clear.npy", clear)

    assert "100, 101, 102, 103, 104, 105: nothing but noise" in tutorial("A hyperspectral")[1]
    assert angles(load("scene.h5")["mixing"][good], scene["truth/mixing"][good]).max() < 7
    denoised = load("denoised.h5")["x"]
    assert np.isnan(denoised[~clear][:, good]).all() and np.isnan(denoised[:4]).all()
    assert np.nanstd((denoised - scene["x"])[..., good]) < 0.01
    assert np.nanstd(denoised[..., 100:106]) < 0.02
    assert correlations(load("next_maps.h5")["sources"], scene["truth/sources"][50:]).min() > 0.7
    amounts = load("next_maps.h5")["abundances"]
    assert np.median(amounts.sum(axis=-1)) == pytest.approx(1, abs=0.1)
    assert correlations(amounts, scene["truth/sources"][50:]).min() > 0.8


def test_the_fluorescence_tutorial():
    path = shared("confocal_3dye/confocal_3dye.h5")
    pages = [Image.fromarray(page) for page in np.moveaxis(load(path)["x"], -1, 0)]
    pages[0].save("stack.tif", save_all=True, append_images=pages[1:])
    for number, page in enumerate(pages):
        page.save(f"channel_{number:02}.tif")
    plain = fit(path, "-k", 3)
    np.savetxt(
        "dyes.csv", plain["mixing"], delimiter=",", header="actin,tubulin,nuclei", comments=""
    )

    tutorial("A fluorescence")
    assert load("joined.h5")["mixing"].tobytes() == plain["mixing"].tobytes()
    for name in ("stains.h5", "known.h5"):
        assert correlations(load(name)["sources"], plain["sources"]).min() > 0.9
    assert list(load("known.h5")["source_names"]) == [b"actin", b"tubulin", b"nuclei"]
    assert Image.open("stains.tif").n_frames == 3


def test_the_mixture_spectra_tutorial():
    sugars = load(shared("carbs_raman/carbs_raman.h5"))
    shifts, shares = sugars["wavenumber_per_cm"], sugars["truth/mixing"]

    def write(path, names, columns, rows):
        header = ",".join(["Raman shift (cm-1)", *names])
        np.savetxt(path, np.c_[shifts, columns][rows], "%g", ",", header=header, comments="")

    write("sugars.csv", [f"mixture {i}" for i in range(21)], sugars["x"], slice(None))
    names = [name.decode() for name in sugars["truth/names"]]
    write("pure.csv", names, sugars["truth/sources"], slice(-50, 50, -2))

    tutorial("Spectra of mixtures")
    assert correlations(load("sugars.h5")["abundances"], shares).min() > 0.99
    np.testing.assert_allclose(load("shares.h5")["abundances"], shares, atol=0.02)
    assert "lactose" in Path("shares.html").read_text()


def test_the_energy_loss_tutorial():
    Path("eels.hspy").symlink_to(shared("eels_cuzn/CuZn_EELS_mapping_tutorial.hspy"))
    tutorial("An energy-loss")
    fitted = load(shared("eels_cuzn/eels_cuzn.h5"))
    assert (
        correlations(load("phases.h5")["abundances"], fitted["reference/cu_map"][..., None]) > 0.9
    )
    assert "eV" in Path("phases.html").read_text()


def test_the_eeg_tutorial():
    x = load(shared("eeg_eeglab/eeg_eeglab.h5"))["x"]
    with open("eeg.csv", "w") as file:
        print("time", *(f"E{j}" for j in range(32)), "event", sep=",", file=file)
        for t, row in enumerate(x):
            print(f"{t / 128:.4f}", *row, "" if t % 400 else "square", sep=",", file=file)

    tutorial("Artefacts in EEG")
    stability = load("components.h5")["stability"]
    assert stability[1] == stability.max() > 0.8
    clean = np.loadtxt("clean.csv", delimiter=",", skiprows=1)
    assert clean[:, 0] == pytest.approx(np.arange(len(x)) / 128, abs=1e-4)
    assert clean[:, 1].max() < 0.25 * x[:, 0].max()


PAGES = [
    ROOT / "README.md",
    *sorted(set((ROOT / "docs").glob("*.md")) - {ROOT / "docs/tutorials.md"}),
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_other_command_and_link(page):
    text = page.read_text()
    for name in ("scan.h5", "next_scan.h5", "eeg.h5"):
        simulate("-k", 9, "--channels", 32, "--samples", 4000, "--noise", 0.05, path=name)
    for block in re.findall(r"```(?:sh|console)\n.*?```", text, re.DOTALL):
        for line in block.splitlines()[1:-1]:
            if "-o result.h5" in line:
                Path("result.h5").unlink(missing_ok=True)
            elif "result.h5" in line and not os.path.exists("result.h5"):
                fit("scan.h5", "-k", 9)
            follow(f"```sh\n{line}\n```")
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles
            ]


def test_the_man_page_and_the_manual_have_every_option():
    manual = "".join(page.read_text() for page in PAGES)
    man_page = run("--man").stdout.replace("\\-", "-")
    for command in ("fit", "apply", "rebuild", "report", "simulate", "score", "info"):
        for option in set(re.findall(r"--[a-z-]+", run(command, "--help").stdout)):
            assert (option in man_page or option == "--help") and option in manual, option


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        ("re", "rebuild report"),
        ("fit x.h5 --res", "--restarts"),
        ("fit --method no", "nonneg noisy"),
    ],
)
def test_the_shell_completes(words, offered):
    script = (
        run("--completion").stdout
        + f"COMP_WORDS=(orthant {words}); COMP_CWORD={len(words.split())};"
    )
    script += '_orthant orthant "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"'
    assert subprocess.check_output(["bash", "-c", script], text=True).strip() == offered
