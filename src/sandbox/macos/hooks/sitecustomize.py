# Imported by contained Python processes on a Mac, so that opening a hidden file gives its harmless copy. This keeps
# nothing secret: Seatbelt refuses the real file to every program.
import io
import os
import sys


class Open:
    """No function, since a class that keeps `open` as an attribute would then pass itself to it."""

    def __init__(self, real, tree):
        self.__wrapped__, self.tree = real, tree
        self.__name__, self.__qualname__, self.__doc__ = real.__name__, real.__name__, real.__doc__

    def __call__(self, file, mode="r", *args, **options):
        try:
            return self.__wrapped__(file, mode, *args, **options)
        except PermissionError:
            is_read = not isinstance(file, int) and set(mode) <= set("rbt")
            copy = is_read and self.tree + os.path.realpath(os.fsdecode(file))
            if not copy or not os.path.isfile(copy):
                raise
        return self.__wrapped__(copy, mode, *args, **options)


if sys.version_info[0] > 2 and "SALLYPORT_COPIES" in os.environ:
    import builtins

    builtins.open = io.open = Open(io.open, os.environ["SALLYPORT_COPIES"])

# With this module, pip would ask the system about the proxy's certificate, and Seatbelt keeps it from the system.
sys.modules["pip._vendor.truststore"] = None

# This file takes the place of the installation's own, which Homebrew's Python needs.
sys.path[:] = [each for each in sys.path if each != os.path.dirname(__file__)]
own = sys.modules.pop(__name__)
try:
    import sitecustomize
except ImportError:
    sys.modules[__name__] = own
