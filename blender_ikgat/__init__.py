"""IK-GAT: tracked 3D positions to bone rotations on any humanoid armature."""


def register() -> None:
    """Enable the add-on. This is the only place from which the package reaches bpy."""
    from . import addon

    addon.register()


def unregister() -> None:
    from . import addon

    addon.unregister()
