"""Writes the benchmark's own training scenes: a hand that holds an object, and rough terrain."""

import numpy as np

from figures import Floats, edited_text

FIELDS_A_SIDE, FIELD_SAMPLES, FIELD_WIDTH = 4, 60, 6.0
STEPS_A_FIELD = 30


def words(numbers: Floats) -> str:
    return " ".join(f"{number:.5g}" for number in numbers.flat)


def rounded_box(name: str, half: tuple[float, float, float], vertices: int) -> str:
    """Returns a mesh whose vertices are spread over a superellipsoid."""
    height = np.linspace(-1, 1, vertices + 2)[1:-1]
    turn = np.arange(vertices) * np.pi * (3 - np.sqrt(5))
    ring = np.sqrt(1 - height**2)
    points = np.stack([ring * np.cos(turn), ring * np.sin(turn), height], axis=1)
    points /= np.linalg.norm(points, ord=4, axis=1, keepdims=True)
    return f'<mesh name="{name}" vertex="{words(points * half)}"/>'


def hand(link: str, held: str, assets: str = "") -> str:
    """Four fingers of three links curl up from a palm. `link` and `held` are geoms' attributes."""
    fingers = actuators = ""
    for finger in range(4):
        fingers += f'<frame euler="0 0 {90 * finger}">'
        for joint in range(3):
            name = f"{finger}.{joint}"
            fingers += (
                f'<body pos="{0.034 if joint else 0.052} 0 0">'
                f'<joint name="{name}" axis="0 -1 0" range="-10 90"/>'
                f'<geom pos=".017 0 0" {link}/>'
            )
            actuators += f'<position joint="{name}" kp="1" ctrlrange="0 1.5" forcerange="-.5 .5"/>'
        fingers += "</body>" * 3 + "</frame>"
    return f"""<mujoco><option timestep=".004" integrator="implicitfast"/>
      <default><joint damping=".05" armature="2e-4"/></default><asset>{assets}</asset>
      <worldbody>
        <geom type="plane" size="0 0 1" pos="0 0 -.2"/>
        <geom type="box" size=".04 .04 .008"/>{fingers}
        <body pos="0 0 .04"><freejoint/><geom density="400" {held}/></body>
      </worldbody>
      <actuator>{actuators}</actuator>
      <keyframe><key qpos="{"0.7 " * 12} 0 0 .04 1 0 0 0" ctrl="{"1.1 " * 12}"/></keyframe>
    </mujoco>"""


def hand_of_boxes() -> str:
    return hand('type="box" size=".015 .01 .009"', 'type="box" size=".03 .03 .03"')


def hand_of_cylinders() -> str:
    link = 'type="cylinder" size=".009 .014" zaxis="1 0 0"'
    return hand(link, 'type="ellipsoid" size=".04 .032 .03"')


def hand_of_meshes() -> str:
    assets = rounded_box("link", (0.016, 0.01, 0.009), 200) + rounded_box("held", (0.03,) * 3, 500)
    return hand('type="mesh" mesh="link"', 'type="mesh" mesh="held"', assets)


def rough_terrain() -> str:
    """The quadruped stands among height fields and low steps, which lie side by side."""
    random, assets, ground = np.random.default_rng(0), "", ""
    for field in range(FIELDS_A_SIDE**2):
        centre = FIELD_WIDTH * (np.array(divmod(field, FIELDS_A_SIDE)) - (FIELDS_A_SIDE - 1) / 2)
        assets += (
            f'<hfield name="{field}" nrow="{FIELD_SAMPLES}" ncol="{FIELD_SAMPLES}" '
            f'size="{FIELD_WIDTH / 2} {FIELD_WIDTH / 2} .06 .1" '
            f'elevation="{words(random.random(FIELD_SAMPLES**2))}"/>'
        )
        ground += f'<geom group="1" type="hfield" hfield="{field}" pos="{words(centre)} -.09"/>'
        for place in centre + FIELD_WIDTH * random.uniform(-0.5, 0.5, (STEPS_A_FIELD, 2)):
            ground += f'<geom group="1" type="box" size=".25 .2 .04" pos="{words(place)} -.04"/>'
    floor = '<geom name="floor" type="plane" size="0 0 1" friction="0.8"/>'
    return edited_text(
        "quadruped", (floor, ground), ("<worldbody>", f"<asset>{assets}</asset><worldbody>")
    )
