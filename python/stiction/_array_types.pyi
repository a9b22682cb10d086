# tools/reference generates this file from include/stiction/batch.h. Do not edit it.
from typing import Any

class BatchArrays:
    __slots__ = ()
    time: Any
    """[worlds] (input) The simulated time, in seconds."""
    qpos: Any
    """[worlds, nq] (input) The generalised positions."""
    qvel: Any
    """[worlds, nv] (input) The generalised velocities."""
    act: Any
    """[worlds, na] (input) The activations of the actuators."""
    ctrl: Any
    """[worlds, nu] (input) The controls."""
    mocap_pos: Any
    """[worlds, nmocap, 3] (input) The positions of the mocap bodies."""
    mocap_quat: Any
    """[worlds, nmocap, 4] (input) The orientations of the mocap bodies."""
    qfrc_applied: Any
    """[worlds, nv] (input, lazy) The applied forces in joint space."""
    xfrc_applied: Any
    """[worlds, nbody, 6] (input, lazy) A force, then a torque, at each centre of mass."""
    eq_active: Any
    """[worlds, neq] (input) 1 for each equality that acts, and 0 for each that is off."""
    status: Any
    """[worlds] (step) The reason why the world is flagged, or 0 if it is healthy."""
    residual: Any
    """[worlds] (step) The solver's residual, in m/s."""
    iterations: Any
    """[worlds] (step) The number of iterations that the solver took."""
    missed_steps: Any
    """[worlds] (step) The number of steps since the reset that missed the tolerance."""
    ncon: Any
    """[worlds] (sensor) The number of contacts, including any that are not listed."""
    sensordata: Any
    """[worlds, nsensordata] (sensor) The readings of the sensors."""
    xpos: Any
    """[worlds, nbody, 3] (pose, lazy) The positions of the bodies."""
    xquat: Any
    """[worlds, nbody, 4] (pose, lazy) The orientations of the bodies."""
    xvel: Any
    """[worlds, nbody, 6] (pose, lazy) The velocities of the bodies."""
    xmat: Any
    """[worlds, nbody, 9] (pose, lazy) The rotation matrices of the bodies."""
    xipos: Any
    """[worlds, nbody, 3] (pose, lazy) The centres of mass of the bodies."""
    ximat: Any
    """[worlds, nbody, 9] (pose, lazy) The rotation matrices of their principal axes."""
    subtree_com: Any
    """[worlds, nbody, 3] (pose, lazy) The centre of mass of each body's subtree."""
    cvel: Any
    """[worlds, nbody, 6] (pose, lazy) The velocities of the bodies, at their centre."""
    cinert: Any
    """[worlds, nbody, 10] (pose, lazy) Their inertias, first moments and masses about it."""
    site_xpos: Any
    """[worlds, nsite, 3] (pose, lazy) The positions of the sites."""
    site_xmat: Any
    """[worlds, nsite, 9] (pose, lazy) The rotation matrices of the sites."""
    site_xvel: Any
    """[worlds, nsite, 6] (pose, lazy) The velocities of the sites."""
    geom_xpos: Any
    """[worlds, ngeom, 3] (pose, lazy) The positions of the geoms."""
    geom_xmat: Any
    """[worlds, ngeom, 9] (pose, lazy) The rotation matrices of the geoms."""
    geom_xvel: Any
    """[worlds, ngeom, 6] (pose, lazy) The velocities of the geoms."""
    node_pos: Any
    """[worlds, nodes, 3] (pose, lazy) The positions of the nodes of soft bodies and cables."""
    cam_xpos: Any
    """[worlds, ncam, 3] (pose, lazy) The positions of the cameras."""
    cam_xmat: Any
    """[worlds, ncam, 9] (pose, lazy) The rotation matrices of the cameras."""
    ten_length: Any
    """[worlds, ntendon] (pose, lazy) The lengths of the tendons."""
    ten_velocity: Any
    """[worlds, ntendon] (pose, lazy) The rates of those lengths."""
    actuator_length: Any
    """[worlds, nactuator] (pose, lazy) The lengths of the transmissions."""
    actuator_velocity: Any
    """[worlds, nactuator] (pose, lazy) The rates of those lengths."""
    actuator_force: Any
    """[worlds, nactuator] (sensor, lazy) The force of each actuator."""
    qfrc_actuator: Any
    """[worlds, nv] (sensor, lazy) The actuators' forces in joint space."""
    qfrc_bias: Any
    """[worlds, nv] (sensor, lazy) The Coriolis, centrifugal and gravitational forces."""
    qfrc_passive: Any
    """[worlds, nv] (sensor, lazy) Springs, dampers, `gravcomp`, fluid and adhesion."""
    qfrc_constraint: Any
    """[worlds, nv] (sensor, lazy) Contacts, equalities, limits and dry friction."""
    qacc: Any
    """[worlds, nv] (sensor, lazy) The solver's change of velocity, over the time step."""
    cfrc_ext: Any
    """[worlds, nbody, 6] (sensor, lazy) The external torque and force, at the centre."""
    contact_geom: Any
    """[worlds, listed_contacts, 2] (sensor, lazy) The two geoms of each contact."""
    contact_dist: Any
    """[worlds, listed_contacts] (sensor, lazy) The separation, which is negative in penetration."""
    contact_pos: Any
    """[worlds, listed_contacts, 3] (sensor, lazy) The contact point."""
    contact_normal: Any
    """[worlds, listed_contacts, 3] (sensor, lazy) The contact normal."""
    contact_force: Any
    """[worlds, listed_contacts, 3] (sensor, lazy) The force on the second geom, in newtons."""
    contact_torque: Any
    """[worlds, listed_contacts, 3] (sensor, lazy) The torque on the second geom."""
    applied_params: Any
    """[worlds, varied] (step) The varied parameters that are in effect, end to end."""
