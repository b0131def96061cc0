"""Old releases that a newer release of another package breaks."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from gpulint.facts.provenance import Provenance, Version

PROVENANCE = Provenance("the source in each row", "2026-12-31", "the bounds in each row")


class Newer(NamedTuple):
    """The releases of a package from `since` on, which need at least that Python."""

    name: str
    since: Version
    python: Version
    # Packages that require it without a bound, so that an installer takes the newest.
    brought_by: tuple[str, ...] = ()
    # The first release that works again, if one does.
    below: Version | None = None


class Pair(NamedTuple):
    """The releases of `names` from `first` up to, but without, `below` do not work with `newer`."""

    names: tuple[str, ...]
    first: Version
    below: Version | None
    newer: Newer
    effect: str
    source: str
    # "pip" stands for uv and Poetry too.
    manager: str = "pip"
    # A word that a patch of the fault has to name.
    patched_by: str | None = None
    # It shows only when an extension gets built against the installed packages.
    needs_a_build: bool = False
    # Neither is a package for GPUs, so it counts only beside one.
    is_general: bool = False
    # Patterns for the project's code: what leads to the fault, and what gets round it.
    met_by: bytes | None = None
    avoided_by: bytes | None = None
    # What else has to be new for the fault to show.
    together_with: tuple[Newer, ...] = ()
    # Its maker's own index has other builds.
    is_only_of_pypi: bool = False
    # It is these extras of the newer side that a resolver cannot take with the old one.
    extras: tuple[str, ...] = ()

    def holds(self, release: Version) -> bool:
        return release >= self.first and (self.below is None or release < self.below)


_NUMERIC = ("scipy", "pandas", "scikit-learn", "scikit-image", "matplotlib", "opencv-python", "opencv-python-headless")
_MODELS = ("torchvision", "transformers", "diffusers", "accelerate", "timm", "ultralytics", "xformers")
_TORCH, _TENSORFLOW, _JAX = ("torch",), ("tensorflow", "tensorflow-gpu"), ("jax", "jaxlib")
_ONNX = ("onnxruntime-gpu", "onnxruntime")

NUMPY_2 = Newer("numpy", (2,), (3, 9), (*_NUMERIC, *_MODELS, *_TENSORFLOW, *_JAX, *_ONNX, "deepspeed"))
_PROTOBUF_4 = Newer("protobuf", (4,), (3, 7), _TENSORFLOW)
_SCIPY_1_13 = Newer("scipy", (1, 13), (3, 9), _JAX)
_MKL_2024_1 = Newer("mkl", (2024, 1), (3,), ("pytorch",))
_HUB_0_26 = Newer("huggingface-hub", (0, 26), (3, 8), ("diffusers", "sentence-transformers"))
_PROBABILITY_0_25 = Newer("tensorflow-probability", (0, 25), (3, 9))
_TORCHVISION_0_17 = Newer("torchvision", (0, 17), (3, 8), ("basicsr", "realesrgan", "gfpgan"))
_TORCHAUDIO_2_9 = Newer("torchaudio", (2, 9), (3, 10), ("pyannote-audio",))

_PEFT_0_14 = Newer("peft", (0, 14), (3, 9))
_USE_TRANSFORMERS = ("peft", "sentence-transformers", "vllm")
_LIGHTNING, _MMCV = ("pytorch-lightning",), ("mmcv", "mmcv-full")
_OPENCV = ("opencv-python", "opencv-python-headless", "opencv-contrib-python", "opencv-contrib-python-headless")
_MXNET = ("mxnet", "mxnet-cu101", "mxnet-cu102", "mxnet-cu110", "mxnet-cu112", "mxnet-cu113", "mxnet-cu117")
# mim installs what these accept, and pip does not.
CHECKED_BY_MIM = ("mmdet", "mmdet3d", "mmpose", "mmsegmentation")

_NO_ARRAYS = "it cannot exchange arrays with NumPy"
_NO_IMPORT = "importing it fails"
_NO_DOWNLOAD = "importing it fails for want of `cached_download`"
_DISABLED = "transformers turns its PyTorch support off"
_DESCRIPTORS = "importing it fails with `Descriptors cannot be created directly`"


def _lacks(name: str, importer: str = "it") -> str:
    return f"importing {importer} fails for want of `{name}`"


def _openmmlab(name: str, first: Version, below: Version | None, refused: Version, *others: str) -> list[Pair]:
    """Its `__init__.py` asserts that mmcv, under either name, is older than `refused`."""
    others = others or (_MMCV if refused < (1, 7, 3) else _MMCV[:1])
    newer = (Newer(other, refused, (3,)) for other in others)
    source = "its __init__.py; its table of compatible versions"
    return [Pair((name,), first, below, one, _NO_IMPORT, source, patched_by="mmcv_max") for one in newer]


def _pickles(name: str, first: Version, below: Version | None, met_by: bytes, source: str) -> Pair:
    """It loads whole objects with `torch.load`, which from 2.6 on takes only tensors unless it is told otherwise."""
    effect = "loading a checkpoint fails with `Weights only load failed`"
    avoided_by = rb"safe_globals|torch\.(serialization\.)?load *=[^=]|patch\(.torch\.load|NO_WEIGHTS_ONLY_LOAD"
    newer = Newer("torch", (2, 6), (3, 9), (name,))
    return Pair((name,), first, below, newer, effect, source, met_by=met_by, avoided_by=avoided_by)


PAIRS = (
    _pickles("ultralytics", (8,), (8, 2, 64), rb"\b(from|import) ultralytics", "its wheels; warmshao/WiLoR-mini#11"),
    _pickles("fairseq", (0,), None, rb"load_model_ensemble|load_checkpoint_to_cpu", "its wheel; public reports"),
    _pickles("tts", (0, 17), None, rb"(?s)\A(?=.*from TTS).*(?i:xtts)", "its io.py; AIFSH/ComfyUI-XTTS#12"),
    _pickles("pyannote-audio", (3,), (4, 0, 3), rb"from pyannote\.audio", "tags; pyannote-audio#1908")._replace(
        together_with=tuple(Newer(name, (2, 6), (3, 10), ("pyannote-audio",)) for name in ("lightning", *_LIGHTNING))
    ),
    Pair(
        _TORCH,
        (1, 9),
        (1, 11),
        Newer("setuptools", (59, 6), (3, 6)),
        _lacks("distutils.version", "`torch.utils.tensorboard`"),
        "pytorch/pytorch#69894; Project-MONAI/MONAI#4530",
        met_by=rb"(?<![ \t])(from|import) torch\.utils\.tensorboard",
        avoided_by=rb"distutils\.version|distutils import version",
    ),
    Pair(
        _TORCH,
        (1,),
        (1, 9),
        Newer("timm", (1, 0, 17), (3, 8)),
        _lacks("torch.fx", "timm"),
        "tags; zhengchen1999/DAT#73",
    ),
    *(
        Pair(("dgl",), (2, 1), None, newer, effect, source, is_only_of_pypi=True)
        for newer, effect, source in (
            (Newer("torch", (2, 2, 2), (3, 8), ("dgl",)), _lacks("libgraphbolt"), "its last wheel; dmlc/dgl#7247"),
            (Newer("torchdata", (0, 11), (3, 9), ("dgl",)), _lacks("torchdata.datapipes"), "yf-he/UniGraph2#1"),
        )
    ),
    *(
        Pair(
            _TORCH,
            first,
            below,
            Newer("jax", since, (3, 9)),
            "each requires another nvidia-cudnn-cu12, so the install fails",
            "JAX's tags; rdyro/torch2jax#29",
            is_only_of_pypi=True,
            extras=("cuda", "cuda12"),
        )
        for first, below, since in (((2, 1), (2, 4), (0, 4, 30)), ((2, 4), (2, 8), (0, 6)))
    ),
    Pair(
        ("tensorboardx",),
        (1, 2),
        (2, 5, 1),
        _PROTOBUF_4._replace(brought_by=("tensorboardx",)),
        _DESCRIPTORS,
        "a run of 2.5",
        is_general=True,
        met_by=rb"(from|import) tensorboardX",
    ),
    Pair(_TORCH, (1,), (2, 3), NUMPY_2, _NO_ARRAYS, "pytorch/pytorch#107302"),
    Pair(_TENSORFLOW, (1,), (2, 12), NUMPY_2, _NO_IMPORT, "tensorflow/tensorflow#67291"),
    Pair(_ONNX, (1,), (1, 18, 1), NUMPY_2, _NO_IMPORT, "Spack's py-onnxruntime"),
    Pair(_JAX, (0,), (0, 4, 26), NUMPY_2, _NO_IMPORT, "jax-ml/jax#19246"),
    Pair(("jax",), (0, 3), (0, 4, 24), _SCIPY_1_13, "importing `jax.scipy` fails", "jax/_src/scipy/linalg.py"),
    Pair(_TENSORFLOW, (1,), (2, 3), _PROTOBUF_4, _DESCRIPTORS, "tensorflow/tensorflow#56266"),
    Pair(_TENSORFLOW, (2, 8), (2, 8, 1), _PROTOBUF_4, _DESCRIPTORS, "tensorflow/tensorflow#56266; wheel metadata"),
    Pair(
        ("pytorch",),
        (1,),
        (2, 6),
        _MKL_2024_1,
        "importing it fails with `undefined symbol: iJIT_NotifyEvent`",
        "pytorch/pytorch#123097; deepchem/deepchem#4698",
        "conda",
    ),
    Pair(
        _TORCH,
        (1,),
        (2, 2),
        Newer("setuptools", (82,), (3, 9)),
        "importing `torch.utils.cpp_extension` fails for want of `pkg_resources`",
        "pytorch/pytorch#113023; runs",
        needs_a_build=True,
    ),
    Pair(
        _TORCH,
        (1,),
        (2, 1),
        Newer("transformers", (4, 52), (3, 9), _USE_TRANSFORMERS),
        _DISABLED,
        "its import_utils.py",
    ),
    Pair(
        _TORCH,
        (2, 1),
        (2, 2),
        Newer("transformers", (5,), (3, 10), _USE_TRANSFORMERS),
        _DISABLED,
        "its import_utils.py",
    ),
    Pair(
        _TORCH,
        (2, 1),
        (2, 2),
        Newer("transformers", (4, 56), (3, 9), _USE_TRANSFORMERS, (5,)),
        _lacks("register_pytree_node", "transformers"),
        "its generic.py",
    ),
    Pair(
        _TORCH,
        (2, 2),
        (2, 4),
        Newer("transformers", (5, 1), (3, 10), _USE_TRANSFORMERS),
        _DISABLED,
        "its import_utils.py",
    ),
    Pair(
        _TORCH,
        (2, 4),
        (2, 5),
        Newer("transformers", (5, 15), (3, 10), _USE_TRANSFORMERS),
        _DISABLED,
        "its import_utils.py",
    ),
    Pair(
        ("bitsandbytes",),
        (0, 41),
        (0, 45, 1),
        Newer("torch", (2, 6), (3, 9)),
        "importing it fails, since the triton of that torch has no `triton.ops`",
        "bitsandbytes/triton at each tag; public reports",
        patched_by="matmul_perf_model",
    ),
    Pair(
        ("basicsr", "realesrgan", "gfpgan"),
        (0,),
        None,
        _TORCHVISION_0_17,
        "importing it fails for want of `torchvision.transforms.functional_tensor`",
        "XPixelGroup/BasicSR#649",
        patched_by="functional_tensor",
    ),
    Pair(
        ("pyannote-audio",),
        (3,),
        (4,),
        _TORCHAUDIO_2_9,
        _NO_IMPORT,
        "pyannote/pyannote-audio#1952",
        patched_by="AudioMetaData",
    ),
    Pair(("diffusers",), (0, 3), (0, 29), _HUB_0_26, _NO_DOWNLOAD, "its source", patched_by="cached_download"),
    Pair(("sentence-transformers",), (2,), (2, 3), _HUB_0_26, _NO_DOWNLOAD, "its source", patched_by="cached_download"),
    Pair(_TENSORFLOW, (2, 4), (2, 18), _PROBABILITY_0_25, "importing tensorflow_probability fails", "its version test"),
    # Its last release, 0.18, takes any later torch. The companions' table has the pinned ones.
    Pair(
        ("torchtext",), (0, 19), None, Newer("torch", (2, 4), (3, 8), ("torchtext",)), _NO_IMPORT, "pytorch/text#2272"
    ),
    *_openmmlab("mmdet", (2, 14), (2, 24), (1, 5, 1)),
    *_openmmlab("mmdet", (2, 24), (2, 25, 1), (1, 6, 1)),
    *_openmmlab("mmdet", (2, 25, 1), (3,), (2,)),
    *_openmmlab("mmdet", (3,), (3, 2), (2, 1)),
    *_openmmlab("mmdet", (3, 2), None, (2, 2)),
    *_openmmlab("mmsegmentation", (0, 14), (0, 22), (1, 5, 1)),
    *_openmmlab("mmsegmentation", (0, 22), (0, 27), (1, 6, 1)),
    *_openmmlab("mmsegmentation", (0, 27), (1,), (2,)),
    *_openmmlab("mmsegmentation", (1,), None, (2, 2)),
    *_openmmlab("mmdet3d", (0, 12), (0, 17, 3), (1, 4, 1)),
    *_openmmlab("mmdet3d", (0, 17, 3), (1,), (1, 5, 1)),
    *_openmmlab("mmdet3d", (0, 9), (1,), (3, 1), "mmdet"),
    *_openmmlab("mmdet3d", (1, 1), (1, 3), (2, 1)),
    *_openmmlab("mmdet3d", (1, 3), None, (2, 2)),
    *_openmmlab("mmpose", (0, 13), (0, 21), (1, 4, 1)),
    *_openmmlab("mmpose", (0, 21), (0, 25, 1), (1, 5, 1)),
    *_openmmlab("mmpose", (0, 25, 1), (0, 28, 1), (1, 6, 1)),
    *_openmmlab("mmpose", (0, 28, 1), (1,), (1, 7, 1)),
    *_openmmlab("mmpose", (1,), (1, 2), (2, 1, 1)),
    *(
        Pair(_MMCV, (1,), (2,), Newer(name, since, (3, 7)), f"importing {name} fails", "its __init__.py")
        for name, since in (("mmdet", (3,)), ("mmsegmentation", (1,)), ("mmpose", (1,)), ("mmdet3d", (1, 1)))
    ),
    # What one library takes from another while it is imported was read in their repositories, at their "tags".
    Pair(("transformers",), (4,), (4, 43), _PEFT_0_14, _lacks("EncoderDecoderCache", "peft"), "huggingface/peft#2292"),
    Pair(("accelerate",), (0,), (0, 32), Newer("peft", (0, 15), (3, 9)), _lacks("clear_device_cache", "peft"), "tags"),
    Pair(
        ("huggingface-hub",),
        (0,),
        (0, 21),
        Newer("accelerate", (0, 32), (3, 8), below=(0, 33)),
        _lacks("split_torch_state_dict_into_shards", "accelerate"),
        "tags",
    ),
    Pair(
        ("peft",),
        (0, 6),
        (0, 15),
        Newer("diffusers", (0, 34), (3, 8), below=(0, 40)),
        "importing diffusers fails, since it checks the version of peft",
        "tags; huggingface/diffusers#12430",
    ),
    Pair(
        ("peft",),
        (0, 15),
        (0, 17),
        Newer("diffusers", (0, 35), (3, 8), below=(0, 40)),
        "importing diffusers fails, since it checks the version of peft",
        "tags; huggingface/diffusers#12430",
    ),
    Pair(
        _TORCH,
        (1,),
        (2, 1),
        Newer("diffusers", (0, 32), (3, 8), below=(0, 36)),
        _lacks("torch.float8_e4m3fn", "its models"),
        "tags; kylesargent/ZeroNVS#35",
    ),
    Pair(
        _TORCH,
        (1,),
        (2, 2),
        Newer("diffusers", (0, 36), (3, 8)),
        "importing the models of diffusers fails",
        "its use of device_mesh up to 0.44; hustvl/DiffusionDrive#92",
    ),
    Pair(
        _TORCH,
        (2, 2),
        (2, 3),
        Newer("diffusers", (0, 36), (3, 8), below=(0, 41)),
        _lacks("torch.xpu", "the models of diffusers"),
        "tags; huggingface/transformers#31563",
    ),
    Pair(
        ("timm",),
        (0, 2),
        (0, 4),
        Newer("torch", (1, 9), (3, 6), ("timm",)),
        _lacks("container_abcs"),
        "tags",
        patched_by="container_abcs",
    ),
    Pair(
        ("deepspeed",),
        (0, 3),
        (0, 8, 2),
        Newer("torch", (2,), (3, 8), ("deepspeed",)),
        _lacks("torch._six"),
        "tags",
        patched_by="_six",
    ),
    Pair(
        ("deepspeed",),
        (0, 8, 2),
        (0, 14, 4),
        Newer("torch", (2, 4), (3, 8), ("deepspeed",)),
        _NO_IMPORT,
        "tags; deepspeedai/DeepSpeed#5603",
        patched_by="elastic_agent",
    ),
    Pair(("deepspeed",), (0, 5, 7), (0, 14, 4), NUMPY_2, _lacks("numpy.BUFSIZE"), "tags", patched_by="BUFSIZE"),
    Pair(
        _LIGHTNING, (1, 3), (1, 5), Newer("torchmetrics", (0, 8), (3, 6), _LIGHTNING), _lacks("get_num_classes"), "tags"
    ),
    Pair(
        _LIGHTNING, (1, 7), (1, 8), Newer("torchmetrics", (1,), (3, 8), _LIGHTNING), _lacks("_compare_version"), "tags"
    ),
    Pair(
        ("vllm",),
        (0, 9),
        (0, 10),
        Newer("transformers", (4, 54), (3, 9), ("vllm",)),
        "both register the model `aimv2`, so importing it fails",
        "tags; vllm-project/vllm-ascend#2046",
        patched_by="aimv2",
    ),
    Pair(
        ("speechbrain",),
        (1,),
        (1, 0, 4),
        _TORCHAUDIO_2_9._replace(brought_by=("speechbrain",)),
        _lacks("list_audio_backends"),
        "speechbrain/speechbrain#2988",
        patched_by="list_audio_backends",
    ),
    Pair(
        ("torchvision",),
        (0, 2),
        (0, 5),
        Newer("pillow", (9,), (3, 7), ("torchvision",)),
        _lacks("PILLOW_VERSION"),
        "pytorch/vision#1712; python-pillow/Pillow#8311",
        patched_by="PILLOW_VERSION",
    ),
    Pair(
        ("torchvision",),
        (0, 3),
        (0, 4),
        Newer("torch", (1, 2), (3,), ("torchvision",)),
        "importing it fails with an undefined symbol",
        "pytorch/pytorch#23585",
    ),
    Pair(_TENSORFLOW, (1,), (2, 5), Newer("keras", (2, 6), (3,)), "importing keras fails", "MLBazaar/MLPrimitives#260"),
    Pair(
        _TENSORFLOW,
        (1,),
        (2, 2),
        Newer("keras", (2, 4), (3,), below=(2, 6)),
        "importing keras fails",
        "keras-team/keras#14128",
    ),
    Pair(
        ("keras",),
        (2,),
        (2, 3),
        Newer("tensorflow", (2,), (3, 8)),
        "it calls `tf.get_default_graph`, which is gone",
        "tags",
    ),
    Pair(
        ("tensorflow-addons",),
        (0, 20),
        None,
        Newer("tensorflow", (2, 16), (3, 9)),
        _lacks("keras.src.engine"),
        "tensorflow/addons#2865",
    ),
    Pair(
        _MXNET,
        (1, 7),
        None,
        Newer("numpy", (1, 24), (3, 8), _MXNET),
        _lacks("numpy.bool"),
        "apache/mxnet#21165",
        patched_by="np.bool",
    ),
    Pair(
        _OPENCV,
        (3,),
        (4, 10, 0, 84),
        NUMPY_2._replace(brought_by=_OPENCV),
        _NO_IMPORT,
        "opencv/opencv-python#997; runs",
        is_general=True,
    ),
    Pair(("scikit-image",), (0,), (0, 23), NUMPY_2, _NO_IMPORT, "njszym/XRD-AutoAnalyzer#20", is_general=True),
    Pair(
        ("scikit-learn",),
        (0,),
        (1, 3, 1),
        NUMPY_2,
        _NO_IMPORT,
        "runs",
        is_general=True,
    ),
    Pair(("pandas",), (0,), (2, 1, 2), NUMPY_2, _NO_IMPORT, "runs", is_general=True),
)


def with_side(name: str) -> list[Pair]:
    return _by_side().get(name, [])


@cache
def _by_side() -> dict[str, list[Pair]]:
    found: dict[str, list[Pair]] = {}
    for pair in PAIRS:
        for name in {*pair.names, pair.newer.name}:
            found.setdefault(name, []).append(pair)
    return found


class Bound(NamedTuple):
    """The releases of `name` from `first` up to, but without, `below` require `other` to be older than `limit`."""

    name: str
    first: Version
    below: Version
    other: str
    limit: Version

    def holds(self, release: Version) -> bool:
        return self.first <= release < self.below


# From here the recipe in pytorch/builder asks for `llvm-openmp <16`, which keeps conda-forge's newer MKL out.
PYTORCH_CAPS_OPENMP = (2, 1)
# From wheel metadata and Spack's recipes. They only explain why an installer does not take the newest.
OTHER_BOUNDS = (
    Bound("pandas", (2, 1, 2), (2, 2, 2), "numpy", (2,)),
    Bound("matplotlib", (3, 7, 3), (3, 8, 4), "numpy", (2,)),
    Bound("scikit-learn", (1, 3, 1), (1, 4, 2), "numpy", (2,)),
    Bound("pyarrow", (0,), (16,), "numpy", (2,)),
    Bound("gradio", (3, 37), (4, 33), "numpy", (2,)),
    Bound("numpy", (0,), (1, 22, 4), "scipy", (1, 13)),
)
