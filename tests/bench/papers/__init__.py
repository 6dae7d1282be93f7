"""Reruns the experiments of the two papers, and writes docs/papers.md and its plots."""

from tests.bench.papers.hhi import Hhi
from tests.bench.papers.lab import Lab
from tests.bench.papers.object_bank import ObjectBank
from tests.bench.papers.page import PAGE, section
from tests.support.paths import data_folder

INTRODUCTION = section(
    "# The papers' experiments",
    "`./run bench papers` reruns the experiments of the two papers that tagbank builds on, and "
    "writes this page. It needs `scene15`, `mirflickr` and `object-bank-2010` in `TAGBANK_DATA`. "
    "Penalties, thresholds and rules are chosen on the training images alone. A paper's figure is "
    "quoted only where its text or tables give one.",
    "Results are kept in `build/bench/papers`, so a stopped run resumes. They are dropped when the "
    "program changes, unless `TAGBANK_PAPERS_BINARY` names the one to run.",
)
OBJECT_BANK = section(
    "## Object Bank",
    "Li, Su, Xing and Fei-Fei, *Object Bank* (2010). Figures are the mean class accuracy in "
    "percent on 15-Scene (Oliva and Torralba; Fei-Fei and Perona; Lazebnik, Schmid and Ponce), "
    "with 100 training images a class and 997 distinct test images of the 2,985. So a figure near "
    "85 has a standard error of about 1.1. *HOG* is `hog-bank` with the authors' 177 released "
    "detectors, and *neural* is `object-bank` with the default model's, whose backbone was "
    "pretrained on web images that may include these.",
    "Models come from `tagbank train`, and their figures from `evaluate`. To save running the "
    "detectors again, sparse, compressed and smaller-sample models are applied in NumPy to the "
    "test images' whole bank, which is checked against `evaluate` on `lr`. Where `train` cannot "
    "take the input, the *Gram SVM* stands in: scikit-learn's linear SVM on tagbank's features, "
    "with C from three-fold cross-validation.",
)
HHI = section(
    "## Fraunhofer HHI at ImageCLEF 2011",
    "Mbanya, Gerke, Hentschel and Ndjiki-Nya, *Sample Selection, Category Specific Features and "
    "Reasoning* (2011). The paper has 99 concepts, whose ground truth we lack. We use 24 concepts "
    "of MIRFLICKR-25000 (Huiskes and Lew), with 1,473 training and 739 test images. So compare "
    "the differences between runs, and not their levels.",
)


def run(rounds: int) -> str:
    needed = [data_folder() / name for name in ("scene15", "mirflickr", "object-bank-2010")]
    if missing := [folder for folder in needed if not folder.exists()]:
        return f"Skipped: needs {missing[0]}."
    lab = Lab(rounds)
    bank, hhi = ObjectBank(lab), Hhi(lab)
    parts = [
        OBJECT_BANK,
        bank.features(),
        bank.controls(),
        bank.training_size(),
        bank.kept_values(),
        bank.object_count(),
        bank.chosen_objects(),
        HHI,
        hhi.runs(),
        hhi.gist(),
        hhi.smart_sampling(),
    ]
    PAGE.write_text("\n\n".join([INTRODUCTION, *parts]) + "\n")
    return "\n\n".join([f"Wrote {PAGE}.", *parts])
