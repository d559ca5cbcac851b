"""The default run takes a sample of each large matrix; `pytest --exhaustive` takes all of it."""

import gc

import pytest

_freeze = gc.freeze


class PlainFolders:
    """Keeps pytest from importing the checkout under its folder's name, which may be any."""

    def pytest_collect_directory(self, path, parent):
        return pytest.Dir.from_parent(parent, path=path)


def pytest_addoption(parser):
    parser.addoption(
        "--exhaustive",
        action="store_true",
        help="also run the tests marked `exhaustive`: every cipher, target and variant",
    )


def pytest_configure(config):
    config.addinivalue_line("markers", "exhaustive: runs only with --exhaustive")
    config.pluginmanager.register(PlainFolders())  # this file's own hooks do not reach the root


def pytest_collection_finish(session):
    """The tests keep millions of small objects, which the collector would often scan in vain."""
    _freeze()
    gc.set_threshold(200_000, 20, 20)
    # The prover ages its objects by these two calls, which would thaw ours as well. Each of its
    # collections would then take seconds.
    gc.freeze = gc.unfreeze = lambda: None


def pytest_runtest_logfinish():
    """What outlives a test is mostly cached for the others."""
    gc.collect()
    _freeze()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        if not item.get_closest_marker("xdist_group"):  # a file's tests share what they compile
            item.add_marker(pytest.mark.xdist_group(item.path.stem))
    if config.getoption("--exhaustive"):
        return
    config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("exhaustive")])
    items[:] = [item for item in items if not item.get_closest_marker("exhaustive")]
