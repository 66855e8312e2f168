from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.build_py import build_py

# Python reads .pth files by name, and this one must come after an editable install's own.
START_UP_HOOK = "procsumm_fairseq_compat.pth"


class BuildWithHook(build_py):
    """Puts the start-up hook at the top of site-packages, in editable installs too."""

    def run(self) -> None:
        super().run()
        editable_root = self.get_finalized_command("install").install_lib
        root = Path(editable_root if self.editable_mode else self.build_lib)
        self.copy_file(START_UP_HOOK, str(root / START_UP_HOOK))


setup(
    name="fairseq-procsumm",
    version="0.1.0",
    description="Procedure summaries and entity-guided headlines, as a fairseq plugin",
    long_description=Path("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="MIT",
    python_requires=">=3.10,<3.13",
    packages=find_packages(include=["fairseq_procsumm*"]),
    py_modules=["procsumm_fairseq_compat"],
    package_data={"": ["py.typed", "*.html", "*.safetensors", "*.json", "*.md"]},
    install_requires=[
        "fairseq==0.12.2",
        "filelock",
        "huggingface-hub>=1.0",
        "jinja2",
        "lxml>=6",
        "markdown-it-py>=3",
        "nltk",
        "numpy>=1.26",
        "pyyaml",
        "regex",
        "rouge-score>=0.1.2",
        "sacrebleu>=2.4",
        "safetensors>=0.4",
        "sentencepiece>=0.2",
        "tabulate",
        "tensorboard",
        "tokenizers>=0.22",
        "torch>=2.13",
        "tqdm",
        "transformers>=5.0",
    ],
    extras_require={
        "scatter": ["torch-scatter"],
        "stopwords": ["rouge-metric==1.0.1"],
        "dev": ["hypothesis", "mypy", "pytest", "pytest-xdist", "ruff"],
    },
    entry_points={"console_scripts": ["procsumm = fairseq_procsumm.cli.main:main"]},
    cmdclass={"build_py": BuildWithHook},
)
