import os
import re
import subprocess
import sys
from pathlib import Path

GUIDE = Path(__file__).parents[1] / "docs/guide.md"


def test_guide_commands_print_the_documented_output(tmp_path):
    guide = GUIDE.read_text("utf-8")
    script = "".join(re.findall(r"```sh\n(.*?)```", guide, re.DOTALL))
    [expected_output] = re.findall(r"```text\n(.*?)```", guide, re.DOTALL)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "TMPDIR": str(tmp_path)}

    result = subprocess.run(["bash", "-ec", script], env=environment, capture_output=True, text=True)

    assert result.returncode == 0, result.stderr
    assert result.stdout.endswith(expected_output)
