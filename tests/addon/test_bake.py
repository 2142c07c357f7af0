import bpy


def test_bake(character, played):
    assert bpy.ops.ikgat.bake() == {"FINISHED"}
    assert played(character)["hips"][-1, 1, 3] < -1
