"""Seeded mechanisms that use as much of MJCF as they can."""

import numpy as np


def words(values):
    return " ".join(f"{value:.6g}" for value in np.atleast_1d(values))


class Mechanism:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.joints, self.bodies = [], 0

    def numbers(self, count, low=-1.0, high=1.0):
        return words(self.random.uniform(low, high, count))

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def maybe(self, text):
        return self.pick(text, "")

    def orientation(self):
        name, count = self.pick(
            ("quat", 4), ("axisangle", 4), ("euler", 3), ("xyaxes", 6), ("zaxis", 3)
        )
        return self.maybe(f'{name}="{self.numbers(count, -3, 3)}"')

    def geom(self):
        kind = self.pick("sphere", "capsule", "box", "cylinder", "ellipsoid")
        place = f'pos="{self.numbers(3, -0.1, 0.1)}" {self.orientation()}'
        if kind != "sphere":
            place = self.pick(place, f'fromto="{self.numbers(6, -0.2, 0.2)}"')
        weight = self.pick(
            "", f'mass="{self.numbers(1, 0.1, 3)}"', f'density="{self.numbers(1, 200, 3000)}"'
        )
        return f'<geom type="{kind}" size="{self.numbers(3, 0.03, 0.12)}" {place} {weight}/>'

    def joint(self, kind):
        name = f"j{len(self.joints)}"
        self.joints.append(name)
        passive = " ".join(
            self.maybe(f'{key}="{self.numbers(1, 0.01, 0.5)}"')
            for key in ("stiffness", "damping", "armature", "ref", "springref")
        )
        limit = self.maybe('actuatorfrcrange="-0.7 0.4"')
        style = self.maybe('class="outer"')
        return (
            f'<joint name="{name}" type="{kind}" pos="{self.numbers(3, -0.1, 0.1)}" '
            f'axis="{self.numbers(3)}" {passive} {limit} {style}/>'
        )

    def body(self, depth):
        self.bodies += 1
        name = f"b{self.bodies}"
        kinds = self.pick(
            [], ["hinge"], ["slide"], ["ball"], ["slide", "hinge", "hinge"], ["slide", "ball"]
        )
        if depth == 0:
            kinds = self.pick(kinds or ["hinge"], ["free"])
        moments = self.pick(
            f'diaginertia=".03 .04 .05" {self.orientation()}',
            f'fullinertia=".04 .05 .06 {self.numbers(3, -0.005, 0.005)}"',
        )
        inertial = self.maybe(f'<inertial pos="{self.numbers(3, -0.1, 0.1)}" mass="2" {moments}/>')
        inside = [inertial, *map(self.joint, kinds), self.geom(), self.maybe(self.geom())]
        inside += [self.body(depth + 1) for _ in range(self.random.integers(3 if depth < 3 else 1))]
        style = self.maybe('childclass="inner"')
        place = f'pos="{self.numbers(3, -0.3, 0.3)}" {self.orientation()}'
        return f'<body name="{name}" {place} {style}>{"".join(inside)}</body>'

    def actuator(self):
        law = self.pick(
            "motor",
            "position",
            f'position kp="{self.numbers(1, 1, 9)}" kv="0.3"',
            f'velocity kv="{self.numbers(1, 0.1, 2)}"',
            f'general gaintype="affine" biastype="affine" '
            f'gainprm="{self.numbers(3)}" biasprm="{self.numbers(3)}"',
        )
        limits = self.maybe('ctrlrange="-0.5 0.3"') + " " + self.maybe('forcerange="-0.2 0.6"')
        return (
            f'<{law} joint="{self.pick(*self.joints)}" gear="{self.numbers(6, -2, 2)}" {limits}/>'
        )

    def xml(self):
        bodies = self.body(0) + self.body(0)
        compiler = self.pick(
            "",
            'angle="radian"',
            'eulerseq="zXy"',
            'inertiafromgeom="true"',
            'settotalmass="9"',
            'boundmass="1.5" boundinertia=".02"',
        )
        flag = self.pick("constraint", "spring", "damper", "gravity", "clampctrl", "actuation")
        return f"""<mujoco><compiler {compiler}/>
<option gravity="{self.numbers(3, -9, 9)}"><flag {flag}="disable"/></option>
<default><position kp="3" kv="0.1"/><default class="outer"><joint damping="0.2"/>
<default class="inner"><joint armature="0.1"/><geom density="300"/></default></default></default>
<worldbody>{bodies}</worldbody>
<actuator>{"".join(self.actuator() for _ in range(6))}</actuator></mujoco>"""
