import pytest
from PIL import Image

from picosr import InputError
from picosr.media import list_images


def test_images_are_listed_in_order_without_hidden_and_other_files(tmp_path):
    for name in ("b.JPG", "a.png", "download", "shot.dng", "._a.png", ".cache/c.png", "sub/d.webp"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.new("RGB", (1, 1)).save(tmp_path / name, "TIFF" if name == "shot.dng" else "PNG")
    (tmp_path / "notes.txt").write_text("BMW")
    (tmp_path / "loop").symlink_to(tmp_path)
    assert [path.name for path in list_images(tmp_path)] == ["a.png", "b.JPG", "download"]
    assert [path.name for path in list_images(tmp_path, recursive=True)][3:] == ["d.webp"]


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(InputError, match="gone: no such folder"):
        list_images(tmp_path / "gone")
