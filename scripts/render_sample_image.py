"""Ray-trace the sample picture, billiard balls on a table: `python scripts/render_sample_image.py`."""

from pathlib import Path

import numpy as np
from PIL import Image

SIDE = 896
EYE = np.array([0.0, 5.2, -8.5])
LIGHT = np.array([-0.45, 0.8, -0.4]) / np.linalg.norm([-0.45, 0.8, -0.4])
BALLS = [  # x, z, colour, striped
    (-1.7, -1.6, (0.95, 0.93, 0.85), False),
    (1.3, -0.4, (0.85, 0.07, 0.06), False),
    (-0.7, 2.0, (0.98, 0.72, 0.05), True),
    (2.2, 3.4, (0.05, 0.15, 0.7), False),
    (-3.1, 4.2, (0.03, 0.03, 0.03), False),
]


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def render() -> np.ndarray:
    forward = unit(np.array([0.0, 0.6, 1.2]) - EYE)
    right = np.array([1.0, 0.0, 0.0])
    x, y = np.meshgrid(np.linspace(-0.36, 0.36, SIDE), np.linspace(0.36, -0.36, SIDE))
    rays = unit(forward + x[..., None] * right + y[..., None] * np.cross(forward, right))
    depth = -EYE[1] / rays[..., 1]
    table = EYE + depth[..., None] * rays
    nap = np.random.default_rng(0).normal(1, 0.05, (SIDE, SIDE, 1))
    colour = np.array([0.02, 0.3, 0.12]) * nap * np.exp(-(table**2).sum(-1, keepdims=True) / 260)
    colour[table[..., 2] > 7.5] *= 0.45  # the cushion
    colour[table[..., 2] > 9.0] = (0.16, 0.05, 0.015)  # the wooden rail

    for ball_x, ball_z, _, _ in BALLS:
        to_centre = np.array([ball_x, 1, ball_z]) - table
        miss = np.linalg.norm(np.cross(to_centre, LIGHT), axis=-1, keepdims=True)
        colour *= 0.25 + 0.75 * np.clip((miss - 0.8) / 0.4, 0, 1)
    for ball_x, ball_z, paint, striped in BALLS:
        centre = np.array([ball_x, 1, ball_z])
        along = rays @ (centre - EYE)
        inside = 1 - ((centre - EYE) ** 2).sum() + along**2
        distance = along - np.sqrt(np.maximum(inside, 0))
        hit = (inside > 0) & (distance < depth)
        normal = EYE + distance[hit, None] * rays[hit] - centre
        is_white = (normal @ unit(np.array([0.25, 0.35, -1])) > 0.91) | (striped & (abs(normal[:, 0] - 0.2) > 0.6))
        surface = np.where(is_white[:, None], (0.95, 0.93, 0.85), paint)
        gloss = np.clip((normal * unit(LIGHT - rays[hit])).sum(-1), 0, 1) ** 160
        colour[hit] = surface * (0.12 + 0.88 * np.clip(normal @ LIGHT, 0, 1))[:, None] + gloss[:, None]
        depth[hit] = distance[hit]
    return (np.clip(colour, 0, 1) ** (1 / 2.2) * 255).astype(np.uint8)


if __name__ == "__main__":
    target = Path(__file__).parents[1] / "attention_core" / "samples" / "billiards.jpg"
    Image.fromarray(render()).reduce(2).save(target, quality=90)
