import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from blender_ikgat.core import rotation

ORDERS = ["XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"]
angles = st.one_of(st.floats(-np.pi, np.pi), st.sampled_from([0, np.pi / 2, -np.pi / 2, np.pi]))
matrices = st.tuples(angles, angles, angles).map(lambda a: Rotation.from_euler("xyz", a).as_matrix())
vectors = st.tuples(*[st.floats(-2, 2)] * 3).map(np.array).filter(lambda v: np.linalg.norm(v) > 0.01)


@given(matrices)
def test_every_form_round_trips(matrix):
    assert_allclose(rotation.from_quaternion(rotation.to_quaternion(matrix)), matrix, atol=1e-9)
    assert_allclose(rotation.from_vector(rotation.to_vector(matrix)), matrix, atol=1e-9)
    assert_allclose(rotation.from_6d(rotation.to_6d(matrix)), matrix, atol=1e-9)
    for order in ORDERS:
        assert_allclose(rotation.from_euler(rotation.to_euler(matrix, order), order), matrix, atol=1e-9)


@given(vectors)
def test_conventions_agree_with_scipy(vector):
    oracle = Rotation.from_rotvec(vector)
    assert_allclose(rotation.from_vector(vector), oracle.as_matrix(), atol=1e-9)
    assert_allclose(rotation.from_quaternion(np.roll(oracle.as_quat(), 1)), oracle.as_matrix(), atol=1e-9)
    assert_allclose(rotation.from_euler(vector, "XYZ"), Rotation.from_euler("xyz", vector).as_matrix(), atol=1e-9)
    assert rotation.distance(oracle.as_matrix(), np.eye(3)) == pytest.approx(oracle.magnitude(), abs=1e-6)


@given(vectors, vectors)
def test_between_lays_one_vector_on_another_even_its_opposite(start, end):
    for target in (end, start, -start):
        assert_allclose(rotation.between(start, target) @ rotation.unit(start), rotation.unit(target), atol=1e-5)


@given(matrices, st.floats(-3, 3))
def test_twist_is_recovered_under_a_swing(matrix, angle):
    axis = matrix[:, 1]
    twisted = rotation.about(matrix[:, 0], 1.0) @ rotation.about(axis, angle)
    assert rotation.twist_angle(twisted, axis) == pytest.approx(angle, abs=1e-6)


@given(vectors)
def test_whole_turns_give_curves_with_no_jump(axis):
    turns = rotation.about(rotation.unit(axis), np.linspace(0, 4 * np.pi, 200))
    assert np.abs(np.diff(rotation.continuous(rotation.to_quaternion(turns)), axis=0)).max() < 0.05
    for order in ORDERS:
        curves = rotation.continuous_euler(turns, order)
        assert_allclose(rotation.from_euler(curves, order), turns, atol=1e-8)
        assert np.abs(np.diff(curves, axis=0)).max() <= np.pi


@pytest.mark.parametrize("order", ORDERS)
def test_euler_curves_pass_through_gimbal_lock(order):
    turns = rotation.about(np.eye(3)["XYZ".index(order[1])], np.linspace(0, 2 * np.pi, 100))
    assert np.abs(np.diff(rotation.continuous_euler(turns, order), axis=0)).max() < 0.1
