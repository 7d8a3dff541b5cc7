import numpy as np

from pcareport.plot.canvas import Mark
from pcareport.plot.placement import Placer, crossing


def along(strokes, steps=2000):
    shares = np.linspace(0, 1, steps)[:, None, None]
    return strokes[:, :2] * (1 - shares) + strokes[:, 2:] * shares


def holds(box, points):
    return ((points > box[:2]) & (points < box[2:])).all(axis=-1)


def test_a_stroke_crosses_a_box_when_one_of_its_points_is_inside():
    rng = np.random.default_rng(0)
    corners, strokes = rng.uniform(0, 8, (30, 2)), rng.uniform(0, 10, (30, 4))
    boxes = np.hstack([corners, corners + rng.uniform(0.5, 3, (30, 2))])
    walked = np.array([holds(box, along(strokes)).any(axis=0) for box in boxes])
    assert 50 < walked.sum() < 850
    assert (crossing(boxes, strokes) == walked).all()


def test_no_label_lies_on_an_arrow_another_label_or_the_edge():
    rng = np.random.default_rng(1)
    for _ in range(10):
        arrows = np.hstack([np.full((12, 2), 100.0), rng.uniform(30, 170, (12, 2))])
        marks = [
            Mark("arrows", arrows.reshape(-1, 2), {}, True),
            Mark("points", rng.uniform(0, 200, (80, 2)), {}, True),
        ]
        placer = Placer(np.array([0, 0, 200, 200.0]), marks)
        boxes = [place.box for tip in arrows[:, 2:] if (place := placer.place(tip, (45, 8), insist=True))]
        assert len(boxes) >= 11
        inked = np.zeros((400, 400), int)
        for box in boxes:
            assert box.min() >= 0 and box.max() <= 200 and not holds(box, along(arrows)).any()
            left, bottom, right, top = (2 * box).round().astype(int)
            inked[left:right, bottom:top] += 1
        assert inked.max() == 1
