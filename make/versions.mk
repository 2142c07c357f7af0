# The add-on's tests on the oldest Blender that it supports, on the one it is developed on, and on the newest.
# Under pyenv, a Python that is installed but not selected answers only with PYENV_VERSION set.
PYTHON_NEWEST ?= PYENV_VERSION=3.13 python3.13
TEST_TOOLS := pytest hypothesis pillow hatchling
ADDON_TESTS ?= tests/addon

.PHONY: test-versions

test-versions: .venv-oldest/.ready .venv/.dev .venv-newest/.ready
	for venv in $(^D); do \
	    $$venv/bin/python -m pip list 2>/dev/null | grep '^bpy '; \
	    timeout 800 $$venv/bin/python -m pytest -q $(ADDON_TESTS) || exit 1; \
	done

.venv-oldest/.ready: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --editable . "bpy==4.2.*" "numpy<2" $(TEST_TOOLS)
	touch $@

.venv-newest/.ready: pyproject.toml
	$(PYTHON_NEWEST) -m venv $(@D)
	$(@D)/bin/pip install --quiet --upgrade --editable . bpy $(TEST_TOOLS)
	touch $@
