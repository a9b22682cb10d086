import re
import subprocess
import sys


def test_the_page_on_training_stacks_runs(pytestconfig, tmp_path):
    page = (pytestconfig.rootpath / "docs/training.md").read_text()
    blocks = re.findall(r"```python\n(.*?)```", page, re.S)
    assert len(blocks) == 6
    subprocess.run([sys.executable, "-c", "\n".join(blocks)], cwd=tmp_path, check=True)
