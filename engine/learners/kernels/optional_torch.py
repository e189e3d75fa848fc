"""PyTorch, which is optional. Import it from here, so that a user who lacks it is told what to do."""

from importlib.util import find_spec

from ....common.errors import InputError
from ....common.packages import HOW_TO_INSTALL

if find_spec("torch") is None:
    raise InputError(f"This method needs PyTorch, an optional package. {HOW_TO_INSTALL} with TORCH=true.")

import torch
from torch import nn

__all__ = ["nn", "torch"]
