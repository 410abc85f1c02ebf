import pytest


@pytest.fixture
def jkl(tmp_path):
    """Save text, or {child: [(score, parents), ...]}, as a file of scores."""

    def save(content, name="scores.jkl"):
        if isinstance(content, dict):
            lines = [str(len(content))]
            for child, sets in content.items():
                lines.append(f"{child} {len(sets)}")
                lines += [" ".join([repr(score), str(len(parents)), *parents]) for score, parents in sets]
            content = "\n".join(lines) + "\n"
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save
