import pytest


@pytest.fixture
def stub(tmp_path):
    """Writes a shell script at a path in the test's folder."""

    def write(name, body):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)  # It may be a link to a real program.
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)

    return write
