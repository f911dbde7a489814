"""The converter's command where a package is missing."""

import sys

import pytest
from xp_kokkos import convert


def test_a_missing_package_is_named(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "mace", None)
    output = tmp_path / "model.xp"
    output.write_text("an older model")
    assert convert.main(["mace", "medium", str(output)]) == 1
    assert "pip install 'mace-torch'" in capsys.readouterr().err
    assert output.read_text() == "an older model"


def test_a_package_that_fails_on_this_pytorch_is_named(tmp_path, monkeypatch, capsys):
    (tmp_path / "mace.py").write_text("import torch\ntorch.jit.taken_away")
    monkeypatch.syspath_prepend(tmp_path)
    assert convert.main(["mace", "medium", str(tmp_path / "model.xp")]) == 1
    assert "'mace-torch' torch==2.11.0` (AttributeError: " in capsys.readouterr().err


def test_a_missing_yaml_needs_no_package(tmp_path, capsys):
    assert convert.main(["deepmd", str(tmp_path / "absent.yaml"), str(tmp_path / "model.xp")]) == 1
    assert "pip install" not in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent/model.xp"], "does not exist"),
        (["."], "must name a file"),
        (["model.xp", "--float32", "--float64"], "not allowed with"),
        (["model.xp", "--backend", "pt"], "is for deepmd"),
    ],
)
def test_bad_options_are_refused_before_any_work(capsys, arguments, message):
    with pytest.raises(SystemExit):
        convert.main(["sevennet", "7net-0", *arguments])
    assert message in capsys.readouterr().err
