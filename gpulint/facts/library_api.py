"""Modules and names that only some releases of a library have."""

import re
from typing import NamedTuple

from gpulint.facts.provenance import Provenance, Version

PROVENANCE = Provenance(
    source="each library's source at its tags, and transformers' history; runs of NumPy, TensorFlow and Keras; "
    "the wheels of torchvision and torchaudio",
    date="2026-12-31",
    known_up_to="the release in each row",
)


class Library(NamedTuple):
    """Names are relative to `module`, and stand for everything below them."""

    module: str
    # By the first release that was seen to lack them.
    removed: dict[Version, str]
    # By the first release that has them.
    added: dict[Version, str] | None = None
    # How code spells the module, where the last part of a name is too common to search for.
    spelled: str = ""
    # The oldest Python of the releases that removed something, where `requirements` does not tell.
    python: Version = (3,)
    # It is no package for GPUs, so it counts only beside one.
    is_general: bool = False
    # By the release that left them to another package, which it does not require. That package is the first of
    # `supplied_by`, and the others bring it.
    delegated: dict[Version, str] | None = None
    supplied_by: tuple[str, ...] = ()

    @property
    def _names(self) -> list[str]:
        tables = (self.removed, self.added or {}, self.delegated or {})
        return [name for table in tables for names in table.values() for name in names.split()]

    def may_be_used_in(self, code: bytes) -> bool:
        """Whether the text of a file may use one of the names."""
        # Compiling a pattern costs more than the rest of a commit with no GPU file.
        spellings = {name: self.spelled + name.rpartition(".")[2] for name in self._names}
        names = (
            [name for name, word in spellings.items() if word.encode() in code] if self.module.encode() in code else []
        )
        if not names:
            return False
        text, words = code.decode("latin-1"), "|".join(re.escape(spellings[name]) for name in names)
        if self.spelled:
            return any(re.search(rf"{word}\b(?<!\w{word})", text) for word in words.split("|"))
        statement = rf"from {self.module}\b(?:[\w. ]*\([^)]*|(?:.|\\\n)*)"
        with_parent = "|".join(re.escape(".".join(name.split(".")[-2:])) for name in names if "." in name) or "$^"
        # Each pair is a way to bind a name, and what must follow it somewhere.
        ways = (
            (rf"{statement}\b({words})\b", ""),
            (rf"import (?:[\w., ]+, ?)?{self.module}\b", rf"\.({words})\b"),
            (rf"{statement} as ", rf"\.({words})\b"),
            (rf"from {self.module}\b", rf"[^\w.]({with_parent})\b"),
        )
        return any((bound := re.search(first, text)) and re.search(then, text[bound.end() :]) for first, then in ways)


_TENSORFLOW = Library(
    "tensorflow",
    {
        (2,): "contrib Session InteractiveSession placeholder ConfigProto GPUOptions get_variable variable_scope "
        "set_random_seed reset_default_graph"
    },
    python=(3, 5),
)
_MMCV = Library("mmcv", {(2,): "runner parallel"}, {(2,): "transforms"}, python=(3, 7))

LIBRARIES = {
    "datasets": Library("datasets", {(3,): "load_metric"}, is_general=True),
    "diffusers": Library(
        "diffusers",
        {
            (0, 12): "modeling_utils",
            (0, 20): "models.cross_attention",
            (0, 21): "utils.randn_tensor",
            (0, 22): "pipeline_utils",
            (0, 25): "models.vae models.autoencoder_kl",
            (0, 26): "models.embeddings.PositionNet",
            (0, 29): "models.unet_2d_blocks models.unet_2d_condition models.transformer_2d models.dual_transformer_2d",
            (0, 37): "models.controlnet",
        },
        {(0, 25): "models.autoencoders", (0, 26): "models.unets models.transformers"},
    ),
    "huggingface-hub": Library(
        "huggingface_hub", {(0, 24): "ModelFilter", (0, 26): "cached_download", (1,): "HfFolder"}, is_general=True
    ),
    "jax": Library(
        "jax",
        {
            (0, 3, 2): "ops.index_update",
            (0, 3, 16): "tree_multimap experimental.optimizers experimental.stax",
            (0, 4, 14): "numpy.DeviceArray",
            (0, 4, 24): "linear_util random.KeyArray",
            (0, 4, 31): "experimental.maps",
            (0, 8): "experimental.host_callback",
            (0, 9): "tree_map",
        },
    ),
    "keras": Library(
        "keras",
        {
            (2, 4): "backend.tensorflow_backend",
            (2, 13): "engine",
            (
                3,
            ): "utils.np_utils layers.convolutional layers.advanced_activations preprocessing.image.ImageDataGenerator",
        },
        python=(3, 8),
    ),
    "mmcv": _MMCV,
    "numpy": Library(
        "numpy",
        {(1, 24): "float int object str complex", (2,): "Inf NaN infty float_ complex_ string_ unicode_"},
        spelled="np.",
        is_general=True,
    ),
    "peft": Library("peft", {(0, 10): "prepare_model_for_int8_training"}),
    "pytorch-lightning": Library(
        "pytorch_lightning",
        {
            (1, 5): "metrics",
            (1, 7): "core.memory loggers.TestTubeLogger",
            (1, 8): "plugins.DDPPlugin",
            (1, 9): "core.lightning loggers.base callbacks.base",
            (2,): "utilities.distributed.rank_zero_only utilities.seed.seed_everything utilities.cloud_io profiler",
            (2, 0, 2): "utilities.distributed",
        },
        {(1, 6): "strategies utilities.rank_zero"},
        python=(3, 8),
    ),
    "tensorflow": _TENSORFLOW,
    "tensorflow-cpu": _TENSORFLOW,
    "timm": Library("timm", {(0, 9): "models.layers.helpers"}, {(0, 8): "layers"}),
    "torchaudio": Library(
        "torchaudio",
        {(2, 9): "list_audio_backends set_audio_backend AudioMetaData info sox_effects backend"},
        python=(3, 10),
        delegated={(2, 9): "load save"},
        supplied_by=("torchcodec", "pyannote-audio", "whisperx", "datasets[audio]"),
    ),
    "torchtext": Library("torchtext", {(0, 9, 2): "data.Field data.BucketIterator", (0, 12): "legacy"}, python=(3, 7)),
    "torchvision": Library(
        "torchvision",
        {
            (0, 11): "models.utils",
            (0, 15): "models.resnet.model_urls models.vgg.model_urls",
            (0, 17): "transforms.functional_tensor",
        },
        python=(3, 8),
    ),
    "transformers": Library(
        "transformers",
        {
            (4,): "modeling_bert",
            (4, 35): "models.bloom.modeling_bloom._expand_mask",
            (4, 39): "top_k_top_p_filtering",
            (4, 40): "generation_utils",
            (4, 46): "deepspeed",
            (4, 48): "models.llama.modeling_llama.LlamaFlashAttention2",
            (4, 50): "AdamW optimization.AdamW",
            (4, 57): "modeling_utils.apply_chunking_to_forward",
            (5,): "AutoModelWithLMHead AutoModelForVision2Seq",
        },
        {
            (4, 28): "LlamaTokenizer",
            (4, 36): "cache_utils",
            (4, 37): "SiglipVisionModel",
            (4, 45): "Qwen2VLForConditionalGeneration",
            (4, 49): "Qwen2_5_VLForConditionalGeneration",
        },
    ),
}


def may_be_used_in(code: bytes) -> bool:
    return any(library.may_be_used_in(code) for library in LIBRARIES.values())
