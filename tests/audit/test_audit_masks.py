"""PNG masks."""

import io
import struct
import sys
import zlib
from collections import Counter

import numpy as np
import pytest
from PIL import Image

import lrid
from file_helpers import audited, capped, save

pytestmark = pytest.mark.usefixtures("in_tmp_path")
GREY, RGB, PALETTE, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6
PASSES = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2)]
PASSES += [(0, 1, 1, 2)]


def chunk(kind, content):
    return (
        struct.pack(">I", len(content))
        + kind
        + content
        + struct.pack(">I", zlib.crc32(kind + content))
    )


def png(pixels, kind=GREY, depth=8, is_interlaced=False, size=None, packing=zlib.compress):
    """Pillow writes neither interlaced files nor every depth."""
    pixels, rows = np.asarray(pixels), []
    for left, top, across, down in PASSES if is_interlaced else [(0, 0, 1, 1)]:
        for row in pixels[top::down, left::across]:
            bits = row.reshape(-1, 1) >> np.arange(depth)[::-1] & 1
            rows += [b"\0" + np.packbits(bits).tobytes()] * bool(row.size)
    header = struct.pack(">IIBBBBB", *size or pixels.shape[1::-1], depth, kind, 0, 0, is_interlaced)
    palette = [(b"PLTE", bytes(3 << depth))] if kind == PALETTE else []
    chunks = [(b"IHDR", header), *palette, (b"IDAT", packing(b"".join(rows))), (b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunk(*each) for each in chunks)


SOUND = png([[0, 0, 1]])


@pytest.mark.parametrize("is_interlaced", [False, True])
@pytest.mark.parametrize(
    ("kind", "depth"), [*((GREY, d) for d in (1, 2, 4, 8, 16)), *((PALETTE, d) for d in (1, 4, 8))]
)
def test_every_depth(tmp_path, kind, depth, is_interlaced):
    random, counts = np.random.default_rng(depth), Counter()
    for nth, shape in enumerate([(1, 1), (3, 2), (9, 13), (301, 259)]):
        pixels = random.choice(random.integers(0, 1 << depth, 300), shape)
        save(tmp_path, png(pixels, kind, depth, is_interlaced), f"masks/{nth}.png")
        counts.update(map(str, pixels.ravel().tolist()))
    assert audited("masks") == {None: counts}


@pytest.mark.parametrize(
    ("kind", "depth", "pixels", "labels"),
    [
        (RGB, 8, [(0, 0, 0), (128, 255, 250)], ["#000000", "#80fffa"]),
        (RGBA, 8, [(255, 0, 255, 255), (0, 0, 0, 0)], ["#ff00ff", "#00000000"]),
        (RGB, 16, [(0, 0, 1), (65535, 0, 2)], ["#000000000001", "#ffff00000002"]),
        (GREY_ALPHA, 8, [(3, 255), (200, 255)], ["3", "200"]),
    ],
)
def test_colours(tmp_path, kind, depth, pixels, labels):
    save(tmp_path, png([[*pixels, pixels[0]]], kind, depth), "masks/a.png")
    assert audited("masks") == {None: dict(zip(labels, [2, 1], strict=True))}
    assert lrid.audit("masks")["note"][0] is None


def test_what_pillow_writes_with_names_and_a_void(tmp_path):
    pixels = np.random.default_rng(0).choice(np.array([0, 1, 255], np.uint8), (200, 400))
    content = io.BytesIO()
    Image.fromarray(pixels).save(content, "PNG")
    save(tmp_path, content.getvalue(), "d/SegmentationClass/a.png")
    save(tmp_path, SOUND, "d/SegmentationClass/b.png")
    assert "255 was taken as missing" in lrid.audit("d")["note"][0]
    save(tmp_path, "ground\nroad\nowl\n", "d/class_names.txt")
    save(tmp_path, "a\n", "d/ImageSets/Segmentation/train.txt")
    save(tmp_path, "b\n", "d/ImageSets/Segmentation/val.txt")
    train = {str(value): (pixels == value).sum() for value in (0, 1)}
    assert audited("d", ignore=[255]) == {"train": train, "validation": {"0": 2, "1": 1}}
    assert "declared with no samples: 'owl'" in lrid.audit("d")["note"][0]


@pytest.mark.parametrize(
    ("masks", "pictures"),
    [
        ("masks/{}/a.png", "images/{}/a.png"),
        ("{}/label/a.png", "{}/image/a.png"),
        ("{}annot/a.png", "{}/a.png"),
        ("{}_masks/a.png", "{}/a.jpg"),
        ("gtFine/{}/ulm/a_gtFine_labelIds.png", "gtFine/{}/ulm/a_gtFine_instanceIds.png"),
    ],
)
def test_the_shapes_of_folders(tmp_path, masks, pictures):
    for split in ("train", "val"):
        save(tmp_path, SOUND, f"d/{masks.format(split)}")
        save(tmp_path, "not opened", f"d/{pictures.format(split)}")
    assert audited("d") == {split: {"0": 2, "1": 1} for split in ("train", "validation")}
    assert lrid.audit("d").select("layout", "n_items").rows() == [("masks", 1)] * 2


def test_a_mask_may_be_a_class_and_any_folder_may_hold_masks(tmp_path):
    for name in ("faces/mask", "faces/no_mask", "d/truth_v2", "d/images"):
        save(tmp_path, SOUND, f"{name}/a.png")
    assert audited("faces") == {None: {"mask": 1, "no_mask": 1}}
    assert audited("d", layout="masks") == {None: {"0": 2, "1": 1}}
    assert audited("d/truth_v2/*.png", layout="masks") == {None: {"0": 2, "1": 1}}


def test_masks_of_different_kinds_are_noted(tmp_path):
    save(tmp_path, SOUND, "masks/a.png")
    save(tmp_path, png([[(0, 0, 0)]], RGB), "masks/b.png")
    assert "'a.png' and 'b.png' differ" in lrid.audit("masks")["note"][0]


def test_every_cut_and_every_flipped_byte_is_an_error(tmp_path):
    flipped = [SOUND[:at] + bytes([byte ^ 4]) + SOUND[at + 1 :] for at, byte in enumerate(SOUND)]
    false_sum = png([[0]], packing=lambda rows: zlib.compress(rows)[:-1] + b"\x77")
    bad = [
        *(SOUND[:end] for end in range(len(SOUND))),
        *flipped,
        false_sum,
        png([[0]], size=(1, 2)),
    ]
    paths = [save(tmp_path, content, f"d/{nth:03}/masks/a.png") for nth, content in enumerate(bad)]
    places = [str(error).partition(": ")[0] for error in lrid.audit(tmp_path / "d")["error"]]
    assert places == list(map(str, paths))


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory")
def test_limits(tmp_path):
    def blank(_):
        packer = zlib.compressobj(1)
        return b"".join(packer.compress(bytes(4097 * 1024)) for _ in range(32)) + packer.flush()

    save(tmp_path, png([[0]], depth=1, size=(1 << 15, 1 << 15), packing=blank), "d/a/masks/a.png")
    save(tmp_path, png([[0]], size=(1 << 15, (1 << 15) + 1)), "d/b/masks/a.png")
    save(tmp_path, png([[(0,) * 4]], RGBA, 16, size=(1 << 30, 1)), "d/c/masks/a.png")
    save(tmp_path, png([np.arange(10_001)], depth=16), "d/d/masks/a.png")
    code = "print(*lrid.audit('d').select('n_samples', 'error').rows(), sep='\\n')"
    largest, *others = capped(code).splitlines()
    assert largest == f"({1 << 30}, None)"
    assert ["limit of" in other for other in others] == [True] * 3


def test_the_pictures_of_a_set_named_after_masks_are_none(tmp_path):
    save(tmp_path, SOUND, "d/road_masks/masks/a.png")
    save(tmp_path, png([[7]]), "d/road_masks/images/a.png")
    assert audited("d") == {None: {"0": 2, "1": 1}}


@pytest.mark.parametrize(
    ("name", "legend"),
    [
        ("labelmap.txt", "# label:color_rgb:parts:actions\nleaf:40,120,30::\nground:0,0,0::"),
        ("class_dict.csv", "name,r,g,b\nground, 0, 0, 0\nleaf, 40, 120, 30"),
        ("label_colors.txt", "0 0 0\tground\n40 120 30\tleaf"),
    ],
)
@pytest.mark.parametrize("mode", ["RGB", "P"])
def test_a_legend_of_colours(tmp_path, name, legend, mode):
    mask = Image.frombytes("P", (3, 1), bytes([0, 0, 1]))
    mask.putpalette([0, 0, 0, 40, 120, 30])
    mask.convert(mode).save(save(tmp_path, "", "d/SegmentationClass/a.png"))
    save(tmp_path, legend, f"d/{name}")
    found = lrid.audit("d", per_class=True).select("name", "count", "note").rows()
    assert sorted(found) == [("ground", 2, None), ("leaf", 1, None)]


def test_masks_beside_their_pictures(tmp_path):
    for folder in ("d/train", "d/valid", "e/benign", "e/malignant"):
        save(tmp_path, SOUND, f"{folder}/a_mask.png")
        save(tmp_path, "not opened", f"{folder}/a.png")
    save(tmp_path, "Pixel Value, Class\n0, ground\n1, door\n", "d/train/_classes.csv")
    assert audited("d", ignore="door") == {"train": {"0": 2}, "validation": {"0": 2}}
    found = lrid.audit("e", counts=True).select("layout", "counts").rows()
    assert sorted(found) == [("folders", [1, 1]), ("masks", [4, 2])]


def test_a_folder_of_masks_for_each_class_and_for_each_video(tmp_path):
    for name in "ab":
        for folder, pixels in {"road": [[0, 255, 255]], "roof": [[0, 0, 255]]}.items():
            for top in "de":
                save(tmp_path, png(pixels), f"{top}/masks/{folder}/{name}.png")
            save(tmp_path, "", f"e/images/{folder}/{name}.jpg")
        save(tmp_path, "", f"d/images/{name}.jpg")
    assert audited("d") == {None: {"road": 4, "roof": 2}}
    assert lrid.audit("d")["n_items"].to_list() == [2]
    assert audited("e") == {None: {"0": 6, "255": 6}}


def test_black_and_white_in_different_depths(tmp_path):
    for depth in (1, 8, 16):
        save(tmp_path, png([[0, 0, 2**depth - 1]], depth=depth), f"masks/{depth}.png")
    assert audited("masks") == {None: {"0": 6, "1": 3}}


def test_blurred_edges_are_noted(tmp_path):
    save(tmp_path, png([[0] * 900 + [3, 21, 64, 130, 201, 250] + [255] * 50]), "masks/a.png")
    assert "smoothed" in lrid.audit("masks")["note"][0]


def test_cityscapes_has_the_ids_of_training(tmp_path):
    save(tmp_path, png([[7, 7, 26]]), "d/gtFine/train/ulm/a_gtFine_labelIds.png")
    save(tmp_path, png([[0, 0, 13]]), "d/gtFine/train/ulm/a_gtFine_labelTrainIds.png")
    assert audited("d") == {"train": {"0": 2, "13": 1}}


def test_a_folder_between_the_split_and_its_masks(tmp_path):
    for folder in ("train/north", "train/south", "test/east"):
        save(tmp_path, SOUND, f"d/{folder}/masks/a.png")
    assert audited("d") == {"train": {"0": 4, "1": 2}, "test": {"0": 2, "1": 1}}


def test_classes_with_masks_and_a_collection_of_masks(tmp_path):
    for top, name in (
        ("d/benign", "benign_1"),
        ("d/normal", "normal_1"),
        ("c/x", "1"),
        ("c/y", "1"),
    ):
        save(tmp_path, SOUND, f"{top}/masks/{name}.png")
        save(tmp_path, "", f"{top}/images/{name}.png")
    assert lrid.audit("d", counts=True).filter(layout="folders")["counts"].to_list() == [[1, 1]]
    assert lrid.audit("c")["layout"].to_list() == ["masks", "masks"]


def test_masks_that_are_saved_as_arrays_are_no_tables(tmp_path):
    for nth in range(8):
        np.save(save(tmp_path, "", f"d/masks/{nth}.npy"), np.eye(40, dtype=int)[::-1].cumsum(0))
    assert set(lrid.audit("d", explain=True)["outcome"]) == {"skipped"}


def test_letters_figures_and_predictions_are_no_masks(tmp_path):
    mask = png([[0, 0, 1]])
    for name in ("data/labels/65_0", "data/labels/66_0", "output/masks/a", "real/labels/a"):
        save(tmp_path, mask, f"d/{name}.png")
    for name in ("lidar", "lidar-label", "camera"):
        save(tmp_path, mask, f"d/imgs/{name}.png")
    for name in ("data/dog", "real/images/a", "real/images/b"):
        save(tmp_path, "", f"d/{name}.jpg")
    assert lrid.audit("d")["dataset"].to_list() == ["d/real/labels"]
    assert audited("d/output/masks") == {None: {"0": 2, "1": 1}}
