"""Networks that are trained with torch. Nothing else imports it."""

from importlib.util import find_spec

from ...common.errors import InputError
from ...common.packages import HOW_TO_INSTALL

if find_spec("torch") is None:
    raise InputError(f"This method needs PyTorch, an optional package. {HOW_TO_INSTALL} with TORCH=true.")
