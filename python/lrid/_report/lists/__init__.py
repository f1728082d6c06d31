"""``lrid split --lists``: a new split, in the files that a layout's own tools read."""

from collections.abc import Callable

from lrid._report.lists.assignment import Assignment
from lrid._report.lists.coco import coco_files
from lrid._report.lists.voc import voc_files
from lrid._report.lists.yolo import yolo_files
from lrid._report.new_files import Files

LIST_MAKERS: dict[str, Callable[[Assignment], Files]] = {
    "coco": coco_files,
    "voc": voc_files,
    "yolo": yolo_files,
}
