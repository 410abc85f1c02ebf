import numpy as np
import pytest


@pytest.fixture
def network_file(tmp_path):
    """Write a BIF file from {child: (parents, table)}; the table's last axis is the child's."""

    def write(families, name="truth.bif"):
        lines = ["network truth {}"]
        for child, (_, table) in families.items():
            labels = [f"s{state}" for state in range(np.shape(table)[-1])]
            lines.append(f"variable {child} {{ type discrete [ {len(labels)} ] {{ {', '.join(labels)} }}; }}")
        for child, (parents, table) in families.items():
            lines.append(f"probability ( {child}{' | ' if parents else ''}{', '.join(parents)} ) {{")
            for j in np.ndindex(np.shape(table)[:-1]):
                given = f"({', '.join(f's{state}' for state in j)})" if parents else "table"
                lines.append(f"{given} {', '.join(map(repr, np.asarray(table)[j].tolist()))};")
            lines.append("}")
        (tmp_path / name).write_text("\n".join(lines))
        return tmp_path / name

    return write
