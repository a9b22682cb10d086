"""These scenes have each kind of joint, force, constraint and contact that has a derivative."""

import itertools

import numpy as np

import stiction

TIGHT = {"backend": "cpu", "precision": "double", "solver": "canal", "tolerance": 1e-11}
SOFT = 'solref=".02 .8" solimp=".6 .95 .2 .4 2"'
FLOOR = '<geom type="plane" size="0 0 1" friction=".6 .01 .002"/>'


def scene(bodies, rest="", option=""):
    return f"""<mujoco><compiler angle="radian"/><option timestep=".004" {option}/>
        <worldbody>{bodies}</worldbody>{rest}</mujoco>"""


def arm(joint="", ball="", body="", world=""):
    """An arm with every kind of joint, two of them in one body, whose geoms touch nothing."""
    geom = 'type="box" contype="0" conaffinity="0" euler=".3 .2 .1"'
    return f"""{world}<site name="top" pos=".1 .2 1.4"/>
    <body name="upper" pos="0 0 1" {body}><joint name="a" axis="0 1 .2" {joint}/>
      <joint name="b" type="slide" axis="1 0 .3" {joint}/>
        <geom {geom} size=".1 .04 .06" pos=".1 0 0"/>
      <site name="elbow" pos=".1 .05 .1"/>
      <body name="lower" pos=".3 0 0" {body}><joint name="c" type="ball" pos="0 .02 0" {ball}/>
        <geom {geom} size=".12 .03 .05" pos=".1 .02 0"/>
        <body name="fixed" pos=".1 .1 0" euler="0 .4 0"><geom {geom} size=".02 .03 .04"/></body>
        <body name="hand" pos=".25 0 0"><joint name="d" axis="1 1 0" {joint}/>
          <geom {geom} size=".05 .03 .04" pos=".05 0 .02"/>
            <site name="tip" pos=".1 0 .03" euler="0 .2 .1"/>
        </body></body></body>
    <body name="free" pos=".7 .02 1"><freejoint/><geom {geom} size=".1 .05 .03" pos=".02 0 .01"/>
      <site name="hook" pos="0 .05 .05"/></body>"""


def tendons(attributes):
    return f"""<tendon><fixed name="fixed" {attributes}><joint joint="a" coef=".5"/>
      <joint joint="d" coef="-.3"/></fixed><spatial name="path" {attributes}><site site="top"/>
      <site site="elbow"/><site site="tip"/><pulley divisor="2"/><site site="tip"/>
        <site site="hook"/>
      </spatial></tendon>"""


def wrapped(kind, side):
    obstacle = f"""<body pos=".35 .1 1.2" euler="1.5 .1 0"><joint type="ball"/>
      <site name="over" pos="{side}"/>
      <geom name="drum" type="{kind}" size=".09 .3" pos="0 .01 0" contype="0" conaffinity="0"/>
        </body>"""
    return scene(
        arm(world=obstacle),
        """<tendon><spatial name="path" stiffness="80" damping="1" springlength=".2">
          <site site="elbow"/>
        <geom geom="drum" sidesite="over"/><site site="hook"/></spatial></tendon>
        <actuator><motor tendon="path" gear="5"/></actuator>""",
    )


def equalities(softness):
    return {
        "connect": f'<connect body1="hand" body2="free" anchor=".1 0 0" {softness}/>',
        "weld": f'<weld body1="hand" body2="free" {softness}/>',
        "gears": f'<joint joint1="a" joint2="d" polycoef="0 .7 .3 -.2 .1" {softness}/>',
        "tendons": f'<tendon tendon1="path" tendon2="fixed" polycoef="0 .3 .2 0 0" {softness}/>',
    }


def actuators(text):
    return scene(arm(), f"{tendons('')}<actuator>{text}</actuator>")


# A heavy end pulls these light links taut, which gives them geometric stiffness.
CHAIN = "".join(
    f'<body name="{k}" pos="0 0 {-0.1 * k}"><freejoint/><geom size=".02" mass="{mass}"/></body>'
    for k, mass in enumerate((0.01, 0.01, 1))
)
LINKS = "".join(
    f'<connect body1="{k}" body2="{k - 1 if k else "world"}" anchor="0 0 .05"/>' for k in range(3)
)
MECHANISMS = {
    "joints": scene(arm()),
    "springs": scene(
        arm('stiffness="20" damping=".3" armature=".02"', 'stiffness="3" damping=".1"')
    ),
    "bare springs": scene(arm('stiffness="20"', 'stiffness="3"')),
    "dry friction": scene(arm('frictionloss="3"', 'frictionloss=".5"')),
    "limits": scene(arm('range="-.03 .03"', 'range="0 .05"')),
    "past a limit": scene(arm('range="-.3 -.2" damping="9"'), option='gravity="0 0 -9"'),
    "soft limits": scene(
        arm(
            *(
                f'range="{r}" solreflimit=".02 .8" solimplimit=".6 .95 .2 .4 2"'
                for r in ("-.03 .03", "0 .05")
            )
        )
    ),
    "gravity compensation": scene(arm(body='gravcomp=".7"')),
    "fluid": scene(arm(), option='density="300" viscosity=".5" wind=".3 0 .1"'),
    "thick fluid": scene(arm(), option='viscosity="400"'),
    "chain": scene(CHAIN, f"<equality>{LINKS}</equality>"),
    "servos": actuators(
        """<position joint="a" kp="40" kv="2"/>
          <position joint="d" kp="9" kv=".2" forcerange="-2 2"/>
        <velocity joint="b" kv="8" ctrlrange="-.3 .3"/><position joint="c" kp="4" gear="0 1 .3"/>
        <general joint="a" gaintype="affine" gainprm="2 .5 -.3"
          biastype="affine" biasprm=".1 1 -.1"/>"""
    ),
    "activations": actuators(
        """<general joint="a" dyntype="filter" dynprm=".03" gainprm="3"/>
        <general joint="d" dyntype="filterexact" dynprm=".02" actearly="true"/>
        <intvelocity joint="b" kp="60" kv="3" actrange="-.02 .02"/>"""
    ),
    "controllers": actuators(
        """<pid joint="a" kp="30" kv="1" ki="40" imax=".5"/>
          <pid joint="d" kp="3" kv=".1" slewmax="6"/>"""
    ),
    "rigid servo": scene(
        arm(),
        """<actuator><velocity name="drive" joint="a" kv="5" forcerange="-60 60"/></actuator>
        <custom><numeric name="stiction/rigid/drive" data="1"/></custom>""",
    ),
    "mocap weld": scene(
        arm(world='<body name="target" mocap="true" pos=".7 0 1.1"/>'),
        '<equality><weld body1="free" body2="target"/></equality>',
    ),
    "muscles": actuators(
        """<muscle tendon="path" force="30" lengthrange=".6 1.4"/>
        <muscle joint="d" force="1" lengthrange="-1 1" tausmooth=".5"/>"""
    ),
    "sites": actuators(
        """<motor site="tip" gear="1 2 3 .1 .2 .3"/><motor site="hook" gear="0 0 5 0 0 .1"/>
        <position site="tip" refsite="hook" gear="1 .2 0 .1 0 .2" kp="20" kv="1"/>"""
    ),
    "tendon servos": actuators(
        """<position tendon="fixed" kp="30" kv="1" forcerange="-8 8"/>
          <motor tendon="path" gear="3"/>
        <position tendon="path" kp="20" kv="2"/>"""
    ),
    "tendon springs": scene(arm(), tendons('stiffness="40" damping="2" frictionloss=".5"')),
    "cable": scene(arm(), tendons('stiffness="60" damping="30" springlength="0 .9"')),
    "tendon limits": scene(arm(), tendons('range="0 .95"')),
    "around a sphere": wrapped("sphere", "0 .3 0"),
    "around a cylinder": wrapped("cylinder", "0 .3 0"),
    "through a sphere": wrapped("sphere", "0 .02 0"),
    "through a cylinder": wrapped("cylinder", "0 .02 0"),
    **{
        f"{prefix}{name}": scene(arm(), f"{tendons('')}<equality>{text}</equality>")
        for prefix, softness in (("", ""), ("soft ", SOFT))
        for name, text in equalities(softness).items()
    },
}

CORNERS = np.random.default_rng(0).normal(size=(14, 3))
CORNERS *= 0.1 / np.linalg.norm(CORNERS, axis=1)[:, None]
SHAPES = {
    "sphere": 'type="sphere" size=".08"',
    "capsule": 'type="capsule" size=".05 .08"',
    "ellipsoid": 'type="ellipsoid" size=".1 .07 .05"',
    "cylinder": 'type="cylinder" size=".07 .06"',
    "box": 'type="box" size=".09 .07 .05"',
    "hull": 'type="mesh" mesh="rock"',
}


def numbers(values):
    return " ".join(f"{x:.5f}" for x in np.ravel(values))


ASSETS = f"""<asset><mesh name="rock" vertex="{numbers(CORNERS)}"/>
    <hfield name="hills" nrow="9" ncol="9" size=".6 .6 .05 .1"
    elevation="{numbers(np.random.default_rng(0).uniform(size=81))}"/></asset>"""


def body(shape, height, more=""):
    geom = f'<geom {SHAPES[shape]} friction=".5 .01 .002" {more}/>'
    return f'<body pos="0 0 {height}"><freejoint/>{geom}</body>'


def on_floor(shape, more="", rest=""):
    return scene(FLOOR + body(shape, 0.12, f'name="top" {more}'), ASSETS + rest)


CONTACTS = {
    **{f"{shape} on a plane": on_floor(shape) for shape in SHAPES},
    **{
        f"{shape} on terrain": scene(
            '<geom type="hfield" hfield="hills" friction=".4"/>' + body(shape, 0.17), ASSETS
        )
        for shape in SHAPES
    },
    **{
        f"{first} against {second}": scene(
            body(first, 0) + body(second, 0.21), ASSETS, 'gravity="0 0 0"'
        )
        for first, second in itertools.combinations_with_replacement(SHAPES, 2)
    },
    **{f"condim {n}": on_floor("capsule", f'condim="{n}" priority="1"') for n in (1, 4, 6)},
    "mocap floor": scene(
        '<body mocap="true" pos="0 0 -.1" euler=".1 0 0"><geom type="box" size=".5 .5 .1"/></body>'
        + body("sphere", 0.12)
    ),
    "soft contact": on_floor("capsule", 'solref=".02 .8" solimp=".6 .95 .01 .4 2" priority="1"'),
    "compliant contact": on_floor(
        "capsule", rest='<custom><numeric name="stiction/compliance/top" data="2e4 30"/></custom>'
    ),
    "anisotropic friction": scene(
        '<geom name="floor" type="plane" size="0 0 1"/>' + body("capsule", 0.12, 'name="top"'),
        '<contact><pair geom1="floor" geom2="top" friction=".3 .7"/></contact>',
    ),
}


def moving(name, worlds=16, vary=(), **options):
    """Returns worlds of a scene that have moved for a while from random states."""
    model = stiction.Model.from_string({**MECHANISMS, **CONTACTS}[name])
    soft = {"compliance": "mujoco"} if name.startswith("soft") else {}
    batch = stiction.Batch(model, worlds, vary=vary, **(TIGHT | soft | options))
    rng = np.random.default_rng(1)
    qvel, turn = rng.normal(size=(2, worlds, model.nv))
    if name in CONTACTS:
        turn *= np.arange(model.nv) % 6 > 2
        qvel *= np.where(np.arange(model.nv) % 6 > 2, 2, 0.1)
        qvel[:, -4] -= 0.8
    else:
        turn *= 0.01
    if name == "chain":  # Its beads would whip about faster than differences can follow.
        qvel, turn = 0.03 * qvel, 0.1 * turn
    batch.reset(qpos=model.integrate_pos(np.tile(model.qpos0, (worlds, 1)), turn, 1.0), qvel=qvel)
    batch.ctrl = rng.uniform(0.1 if name == "muscles" else -0.6, 0.9, (worlds, model.nu))
    if name == "gravity compensation":
        batch.xfrc_applied = rng.normal(size=batch.xfrc_applied.shape)
    if name not in CONTACTS:
        batch.step(20)
        return batch
    # Each world stops one step after its first contact force.
    states, waiting = batch.get_state(), np.ones(worlds, bool)
    for _ in range(60):
        batch.step()
        batch.mocap_pos += 0.001
        batch.forward()
        states[waiting] = batch.get_state()[waiting]
        waiting &= ~np.any(np.asarray(batch.contact_force), axis=(1, 2))
    batch.set_state(states)
    return batch
