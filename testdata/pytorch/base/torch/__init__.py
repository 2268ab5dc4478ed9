from torch import utils
from torch._C import describe
from torch.version import __version__, git_version

__all__ = ["__version__", "describe", "git_version", "utils"]
