"""LoRA weights that belong to one backbone, on a language model that all of them share."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from peft import LoraConfig, PeftModel, get_peft_model
from torch import nn

from sitgraph_core.errors import ModelError
from sitgraph_core.language.model import LanguageModel


class Adapter(nn.Module):
    """It acts on whatever is read while it is attached, but never on a cached prefix.

    So a prefix stays valid however the adapter is trained, as in activated LoRA (arXiv:2504.12397).
    """

    def __init__(self, model: LanguageModel, rank: int, alpha: int) -> None:
        super().__init__()
        self._model, self._rank, self._alpha = model, rank, alpha
        with self._injected() as adapted:
            self.weights = nn.ParameterList(layer.weight for layer in _trained_layers(adapted))

    @contextmanager
    def attached(self) -> Iterator[None]:
        with self._injected() as adapted:
            for layer, weight in zip(_trained_layers(adapted), self.weights, strict=True):
                layer.weight = weight
            yield

    @contextmanager
    def _injected(self) -> Iterator[PeftModel]:
        config = LoraConfig(r=self._rank, lora_alpha=self._alpha, target_modules="all-linear")
        try:
            adapted = get_peft_model(self._model.network, config)
        except ValueError as error:
            raise ModelError(
                f"peft cannot put LoRA on {self._model.identity}. Choose a backbone that leaves it "
                "frozen, or set SITGRAPH_LANGUAGE_MODEL to a transformer."
            ) from error
        assert isinstance(adapted, PeftModel)
        self._model.unadapted = adapted.disable_adapter
        try:
            yield adapted
        finally:
            self._model.unadapted = nullcontext
            adapted.unload()


def _trained_layers(adapted: PeftModel) -> list[nn.Linear]:
    linear = (module for module in adapted.modules() if isinstance(module, nn.Linear))
    return [layer for layer in linear if layer.weight.requires_grad]
