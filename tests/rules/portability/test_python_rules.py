"""Each example is a Python file. A line that ends in `# !` is reported, and no other."""

import json

import pytest

IMPORTS = """\
import ctypes, os, shlex, subprocess, pytest, torch, triton, pynvml
import torch.distributed as dist
import triton.language as tl
from torch.utils.cpp_extension import CUDA_HOME, CUDAExtension, CppExtension, load
"""
GPU = "torch.cuda.is_available()"
CAPABILITY = "torch.cuda.get_device_capability()"
BUILD = "CUDAExtension('k', [], extra_compile_args={'cxx': [], 'nvcc': flags})"

EXAMPLES = {
    "hardcoded-cuda-device": [
        "torch.set_default_tensor_type('torch.cuda.FloatTensor')  # !",
        "x.type('FloatTensor')",
        "x.cuda(non_blocking=True)  # !",
        "x.to('cuda:1')  # !",
        "x.to(\n  'cuda',  # !\n  half,\n)",
        "x[0].to(f'cuda:{rank}')  # !",
        "x.to('cuda:' + str(rank))  # !",
        "x.to('cuda:%d' % rank)  # !",
        "x.to('cuda:{}'.format(rank))  # !",
        "xs = [x.to('cuda') for x in xs]  # !",
        "torch.load(path, map_location=torch.device('cuda'))  # !",
        "with torch.device('cuda', 0): pass  # !",
        "where = 'cuda'  # !\nx.to(where)\ny.to(where)",
        "device, dtype = ('cuda', half)  # !",
        "device = os.environ.get('DEVICE', 'cuda')  # !",
        "def f(device: str = 'cuda'): pass  # !",
        "class Config:\n  device: str = 'cuda'  # !",
        "def f(): torch.cuda.current_device()  # !",
        "from torch.cuda import synchronize as wait\nwait()  # !",
        "gpu = torch.cuda\ngpu.set_device(0)  # !",
        "try: x.cuda()  # !\nexcept KeyError: pass",
        "with torch.cuda.device(0): pass  # !",
        "def f(): return torch.cuda.graphs.graph_pool_handle()  # !",
        "x.type(torch.cuda.FloatTensor)  # !",
        "x.to('cuda')  # !\nx.to('cpu')",
        "with torch.cuda.device(index): pass",
        "if not x.is_cuda: x.cuda()  # !",
        "torch.cuda.current_device()",
        "torch.cuda.empty_cache(); torch.cuda.manual_seed(0); torch.cuda.device_count()",
        "torch.cuda.max_memory_allocated()",
        "x.device == torch.device('cuda')",
        "'cuda' in name or name.startswith('cuda')",
        "devices = ['cpu', 'cuda']",
        "with torch.autocast('cuda'): torch.amp.GradScaler(device='cuda')",
        "device_type = 'cuda'\ntorch.autocast(device_type)",
        "device = 'cuda' if wanted else 'cpu'",
        "if slow: device = 'cpu'\nelse: device = 'cuda'",
        f"device = 'cuda'\nif not {GPU}: device = fallback\nx.to(device)",
        f"device = 'cuda'\nprint(device)\nif {GPU}: x.to(device)",
        f"p.add_argument('--device', default='cuda')\nx.to(args.device if {GPU} else 'cpu')",
        "def f(device='cuda'):\n  device = resolve(device)\n  x.to(device)",
        "def f():\n  device = 'cuda'\n  assert x.device.type == device",
        "cuda = torch.device('cuda')",
        "class Kind(Enum):\n  CUDA = 'cuda'",
        "try: x.cuda()\nexcept RuntimeError: pass",
        "if args.cuda: x.cuda()",
        "def cuda(self): return super().cuda()",
        "import tvm\ntvm.runtime.cuda(0)",
        "quantizer.cuda(x, meta=meta)",
        '"""Call x.cuda() or x.to("cuda")."""',
    ],
    "import-time-gpu-query": [
        "class A:\n  name = torch.cuda.get_device_name(0)  # !",
        f"@pytest.mark.skipif({CAPABILITY} < (8, 0), reason='')  # !\ndef test(): pass",
        "from torch import cuda\nfree = cuda.mem_get_info()  # !",
        f"new = {GPU} and {CAPABILITY} >= (8, 0)",
        "def f(): return torch.cuda.current_device()",
        "get = lambda: torch.cuda.current_device()",
        "try: name = torch.cuda.get_device_name()\nexcept Exception: name = ''",
    ],
    "nccl-backend-hardcoded": [
        "InitProcessGroupKwargs(backend='nccl')  # !",
        "dist.init_process_group('nccl')  # !",
        "dist.new_group(ranks, backend=dist.Backend.NCCL)  # !",
        "backend = 'nccl'  # !\ndist.init_process_group(backend=backend)",
        "def f(backend='nccl'): dist.init_process_group(backend)  # !",
        "p.add_argument('--dist-backend', default='nccl')  # !",
        f"if {GPU}: dist.init_process_group('nccl')",
        "dist.init_process_group('cpu:gloo,cuda:nccl')",
        "if dist.is_nccl_available(): dist.init_process_group('nccl')",
        "backend = 'nccl'\nif slow: backend = 'gloo'\ndist.init_process_group(backend)",
        "backends = {'cuda': 'nccl', 'cpu': 'gloo'}",
        "libraries.append('nccl')",
        "same = backend == dist.Backend.NCCL",
    ],
    "availability-not-called": [
        "while not torch.cuda.is_available: pass  # !",
        "assert torch.backends.mps.is_available  # !",
        "x = torch.cuda.is_available or wanted  # !",
        "x = wanted and torch.cuda.is_available  # !",
        "x = bool(torch.cuda.is_available)  # !",
        "x = [a for a in b if torch.cuda.is_available]  # !",
        "if torch.cuda.is_available == True: pass  # !",
        "@pytest.mark.skipif(condition=torch.cuda.is_available)  # !\ndef test(): pass",
        "from torch.cuda import is_available as ok\nif ok: pass  # !",
        "flag = torch.cuda.is_available  # !\nif flag: pass",
        "probe = torch.cuda.is_available\nif probe and probe(): pass",
        "probe = given or torch.cuda.is_available\nprobe()",
        "register(torch.cuda.is_available)",
        "torch.cuda.is_available = lambda: False",
        "assert torch.cuda.is_available.called",
        "assert probe is torch.cuda.is_available",
        "if callable(torch.cuda.is_available): pass",
        "if torch.cuda.is_available (): pass",
        "if seat.is_available: pass",
        "try: from torch.xpu import is_available\nexcept ImportError: is_available = None\nif is_available: pass",
    ],
    "cuda-version-none": [
        "def version(): return torch.version.cuda\nversion().split()  # !",
        "def version(): return torch.version.cuda\nif version(): version().split()",
        f"v = '0'\nif {GPU}: v = torch.version.cuda\nv.split()  # !",
        "if torch.version.hip: v = torch.version.hip\nelse: v = torch.version.cuda\nv.split()",
        "torch.version.cuda[:2]  # !",
        "float(torch.version.cuda)  # !",
        "torch.version.cuda >= '11'  # !",
        "'11' in torch.version.cuda  # !",
        "'cu' + torch.version.cuda  # !",
        "from packaging import version\nversion.parse(torch.version.cuda)  # !",
        "from torch.version import cuda\ncuda.split()  # !",
        "from torch import version as v\nv.cuda.split()  # !",
        "v = torch.version.cuda\nv.split()  # !",
        "class A:\n  def __init__(self): self.v = torch.version.cuda\n  def f(self): self.v.split()  # !",
        "def major(v): return v[:2]\nmajor(torch.version.cuda)  # !",
        "print('CUDA', torch.version.cuda, 'is %s' % torch.version.cuda)",
        f"v = torch.version.cuda if {GPU} else '0'\nv.split()  # !",
        "v = torch.version.hip if torch.version.hip else torch.version.cuda\nv.split()",
        "str(torch.version.cuda).split()",
        "torch.version.cuda == '12.1' or torch.version.cuda in ('11.8',)",
        "v = torch.version.cuda\nif v: v.split()",
        "v = torch.version.cuda\nif v is None: v = '0'\nv.split()",
        "v = torch.version.cuda\nif isinstance(v, str): v.split()",
        "def major(v): return v and v[:2]\nmajor(torch.version.cuda)",
        "try: torch.version.cuda.split()\nexcept AttributeError: pass",
        "if not torch.version.hip: torch.version.cuda.split()",
        "(torch.version.cuda or torch.version.hip).split()",
    ],
    "cuda-home-none": [
        "include = '%s/include' % CUDA_HOME  # !",
        "include = '-I{}/include'.format(CUDA_HOME)  # !",
        "print('No nvcc in {}/bin'.format(CUDA_HOME))",
        "def nvcc_version(home): return home + '/bin'\nnvcc_version(CUDA_HOME)  # !",
        "from pathlib import Path\nPath(CUDA_HOME) / 'bin'  # !",
        "include = f'-I{CUDA_HOME}/include'  # !",
        "home = torch.utils.cpp_extension.CUDA_HOME\nhome + '/bin'  # !",
        "print(f'CUDA_HOME is {CUDA_HOME}', f'No nvcc in {CUDA_HOME}/bin')",
        "CUDA_HOME = os.environ['CUDA_HOME']\nos.path.join(CUDA_HOME, 'bin')",
        "assert CUDA_HOME is not None\nos.path.join(CUDA_HOME, 'bin')",
        "CUDA_HOME and os.path.isdir(CUDA_HOME)",
        "def f(home):\n  if home is None: return\n  return home + '/bin'\nf(CUDA_HOME)",
        "def f(home):\n  home = home or '/opt'\n  return home + '/bin'\nf(CUDA_HOME)",
    ],
    "capability-without-vendor": [
        f"{CAPABILITY} == (9, 0)  # !",
        f"9 <= {CAPABILITY}[0] < 10  # !",
        f"a, b = {CAPABILITY}\nint(f'{{a}}{{b}}') >= 90  # !",
        f"major, minor = {CAPABILITY}\nmajor == 9 and minor == 0  # !",
        f"def hopper_or_newer(): return {CAPABILITY}[0] >= 9  # !",
        f"{CAPABILITY} != (10, 0)",
        f"major, minor = {CAPABILITY}\nmajor == 10 and minor == 0",
        f"(8, 0) <= {CAPABILITY} < (9, 0)",
        f"sm = {CAPABILITY}[0] * 10\nsm >= 80 and sm < 90",
        f"print({CAPABILITY}[0] >= 9)",
        f"if {CAPABILITY}[0] < 9: log.warning('slow')",
        f"{CAPABILITY} >= (8, 9)  # !",
        f"{CAPABILITY}[0] > 8  # !",
        f"9 <= {CAPABILITY}[0]  # !",
        f"{CAPABILITY}[0] in (9, 10)  # !",
        f"a, b = {CAPABILITY}\nsm = a * 10 + b\nsm >= 90  # !",
        f"a, b = {CAPABILITY}\n(a, b) < (9, 0)  # !",
        "p = torch.cuda.get_device_properties(0)\np.major == 9  # !",
        f"def get(): return {CAPABILITY}\nget() >= (10, 0)  # !",
        f"def is_hopper(): return {GPU} and {CAPABILITY}[0] == 9  # !",
        f"{CAPABILITY} >= (8, 6)",
        f"{CAPABILITY}[0] < 8",
        f"{CAPABILITY}[1] >= 9",
        f"{CAPABILITY} == (8, 9)",
        f"{CAPABILITY} >= needed",
        f"print({CAPABILITY})",
        "torch.cuda.get_device_properties(0).total_memory > 90",
        f"{CAPABILITY}[0] >= 9 and not torch.version.hip",
        f"{CAPABILITY}[0] >= 9 and 'H100' in torch.cuda.get_device_name()",
        f"new = {CAPABILITY}[0] >= 9\nif torch.version.cuda and new: pass",
        f"if {CAPABILITY}[0] >= 9:\n  if not is_hip(): fast()",
        f"def f():\n  a, b = {CAPABILITY}\n  if torch.version.hip: return False\n  return a >= 9",
    ],
    "nvfuser-on-rocm": [
        "with torch.jit.fuser('fuser2'): pass  # !",
        "torch.compile(model, backend='nvprims_nvfuser')  # !",
        f"torch._C._jit_set_nvfuser_enabled({GPU})  # !",
        "def f():\n  import nvfuser  # !",
        "with torch.jit.fuser('fuser1'): pass",
        "torch._C._jit_nvfuser_enabled()",
        "torch._C._jit_set_nvfuser_enabled(not torch.version.hip)",
        "try: import nvfuser\nexcept ImportError: pass",
        "from .nvfuser import helper",
    ],
    "nvidia-import-unguarded": [
        "import pycuda  # !\nimport tensorrt  # !\ntorch.version.cuda.split()",
        "import pycuda.driver as driver  # !",
        "import numpy, tensorrt  # !",
        "from cuda import (  # !\n  cuda,\n  cudart,\n)",
        f"if {GPU}:\n  import tensorrt  # !",
        "import flash_attn, xformers, cupy, apex",
        "from numba import cuda",
        "from .cuda import bindings",
        "def f():\n  import tensorrt",
        "if TYPE_CHECKING:\n  import tensorrt",
        "if torch.version.cuda:\n  import tensorrt",
        "pytest.importorskip('pycuda')\nimport pycuda.driver",
        "import importlib.util\nif importlib.util.find_spec('cuda'):\n  import cuda.bindings",
    ],
    "nvidia-tool-unguarded": [
        "subprocess.run(['sudo', 'nvidia-smi', '-pm', '1'])  # !",
        "os.system('cd kernels && LANG=C nvcc a.cu')  # !",
        "class A:\n  LIST = ['nvidia-smi']\n  def f(self): subprocess.run(self.LIST)  # !",
        "ctypes.WinDLL('nvcuda.dll')  # !",
        "os.system('which nvcc && nvcc -V')",
        "lib = load('libnvidia-ml.so.1')\nstatus = lib.nvmlInit_v2()",
        "@app.function(gpu=KIND)\ndef f(): subprocess.run(['nvidia-smi'])",
        "@app.function(cpu=2)\ndef f(): subprocess.run(['nvidia-smi'])  # !",
        "from google.colab import drive\nsubprocess.run(['nvidia-smi'])",
        "if '+cu' in torch.__version__: subprocess.run(['nvidia-smi'])",
        "if 'CUDAExecutionProvider' in providers: subprocess.run(['nvidia-smi'])",
        "assert 'T4' in name\nsubprocess.run(['nvidia-smi'])",
        "def safe(f):\n  try: f()\n  except OSError: pass\nsafe(lambda: subprocess.run(['nvcc']))",
        "def safe(f):\n  try: f()\n  except KeyError: pass\nsafe(lambda: subprocess.run(['nvcc']))  # !",
        "def a(): subprocess.run(['nvcc'])\nfor check in [a, b]:\n  try: check()\n  except Exception: pass",
        "from cuda.bindings import driver\npynvml.nvmlInit()",
        "os.system('nvidia-smi -L')  # !",
        "command = ['/usr/local/cuda/bin/nvcc'] + flags\nsubprocess.run(command)  # !",
        "subprocess.Popen(shlex.split(f'nvidia-smi -i {n}'))  # !",
        "from subprocess import check_output as out\nout('nvcc -V'.split())  # !",
        "try: subprocess.run(['nvidia-smi'], check=True)  # !\nexcept subprocess.CalledProcessError: pass",
        "try: subprocess.check_output('nvidia-smi', shell=True)  # !\nexcept OSError: pass",
        "from ctypes import cdll\ncdll.LoadLibrary('libcuda.so.1')  # !",
        "from pynvml import *\nnvmlInit()  # !",
        "try: subprocess.run(['nvidia-smi'])\nexcept FileNotFoundError: pass",
        "try: subprocess.check_output('nvidia-smi', shell=True)\nexcept subprocess.CalledProcessError: pass",
        "try: pynvml.nvmlInit()\nexcept pynvml.NVMLError: pass",
        "found = os.system('nvidia-smi') == 0",
        "found = subprocess.run('nvidia-smi', shell=True).returncode == 0",
        "os.system('nvidia-smi || rocm-smi')",
        "subprocess.run(['which', 'nvcc'])",
        "subprocess.run([toolkit + '/bin/nvcc'])",
        "subprocess.run(['rocm-smi' if torch.version.hip else 'nvidia-smi'])",
        "if subprocess.call(['which', 'nvcc']) == 0: subprocess.run(['nvcc'])",
        "import ctypes.util\nif ctypes.util.find_library('cudart'): ctypes.CDLL('libcudart.so')",
        "print('nvidia-smi')",
    ],
    "nvcc-only-flag": [
        f"flags = []\nif torch.version.cuda or os.getenv('FORCE_CUDA') == '1': flags = ['--threads']\n{BUILD}",
        f"flags = []\nif {GPU} or os.getenv('FORCE_CUDA') == '1': flags = ['--threads']  # !\n{BUILD}",
        "try: load('k', ['k.cu'], extra_cuda_cflags=['--threads'])\nexcept RuntimeError: pass",
        "CUDAExtension('k', ['k.cpp'], extra_compile_args={'nvcc': ['--threads']})",
        f"flags = ['--threads']\nkernels = {BUILD}\nsetup(ext_modules=[kernels] if CUDA_HOME else [])",
        f"flags = '-O3 --use_fast_math'.split()  # !\n{BUILD}",
        f"flags = [f'-gencode=arch=compute_{{n}}' for n in ns]  # !\n{BUILD}",
        f"def nvcc_flags(): return ['--threads', '4']  # !\nflags = nvcc_flags()\n{BUILD}",
        f"def make(flags): return {BUILD}\nmake(['-Xptxas'])  # !",
        "more = dict(extra_compile_args=['-Xptxas'])  # !\nCUDAExtension(**more)",
        f"def make(flags): return {BUILD}\nmake([] if torch.version.hip else ['-Xptxas'])",
        f"def make(flags):\n  if torch.version.hip: flags = []\n  return {BUILD}\nmake(['-Xptxas'])",
        f"flags = ['-DMODE=--threads']\n{BUILD}",
        f"flags = []\nflags.append('--threads=4')  # !\n{BUILD}",
        f"flags = ['-O3']\nflags += ['-Xptxas', '-v']  # !\n{BUILD}",
        f"def more(given): return given + ['--threads', '4']  # !\nflags = more([])\n{BUILD}",
        f"def more(given): return given + ['-O3']\nflags = more(['-gencode'])  # !\n{BUILD}",
        f"flags = ['--use_fast_math']  # !\nif torch.version.hip: flags += ['-DHIP']\n{BUILD}",
        "load('k', [], extra_cuda_cflags=['--use_fast_math'])  # !",
        "args = {}\nargs['nvcc'] = ['--use_fast_math']  # !\nkind = CUDAExtension\nkind(extra_compile_args=args)",
        f"flags = ['-O3', '-DX', '-std=c++17', '-lineinfo']\n{BUILD}",
        f"flags = [] if torch.version.hip else ['--use_fast_math']\n{BUILD}",
        f"flags = ['--use_fast_math']\nif torch.version.cuda: {BUILD}",
        f"flags = ['--use_fast_math']\nif IS_ROCM: flags.remove('--use_fast_math')\n{BUILD}",
        f"flags = ['--use_fast_math']\nflags = [f for f in flags if works(f)]\n{BUILD}",
        f"flags = ['-O3']\nunused = ['--use_fast_math']\n{BUILD}",
        f"flags = []\nif CUDA_HOME: flags.extend(['--threads', '4'])\n{BUILD}",
        "args = {'nvcc': ['-gencode']}\nif IS_ROCM: args['nvcc'] = []\nCUDAExtension(extra_compile_args=args)",
        "Extension('k', [], extra_compile_args={'nvcc': ['--use_fast_math']})",
        "parser.add_argument('--threads')",
    ],
    "triton-inline-ptx": [
        "CODE = tl.constexpr('membar.gl;')\ntl.inline_asm_elementwise(CODE)  # !",
        "try: import triton.language as t\nexcept ImportError: t = M()\nt.inline_asm_elementwise('bar.sync 0;')  # !",
        "if USE_PTX: tl.inline_asm_elementwise('tanh.approx.f32 $0, $1;')",
        "CODE = '{ .reg .b32 t; cvt.rn.f16x2.f32 t, $1, $2; }'\ntl.inline_asm_elementwise(asm=CODE)  # !",
        "tl.inline_asm_elementwise('v_cvt_f16_f32 $0, $1')",
        "tl.inline_asm_elementwise(code)",
        "if BACKEND == 'cuda': tl.inline_asm_elementwise('tanh.approx.f32 $0, $1;')",
        "def fast(): tl.inline_asm_elementwise('tanh.approx.f32 $0, $1;')\nif not is_hip(): fast[(1,)]()",
    ],
    "triton-too-many-warps": [
        "warps = 4\nif wide: warps = 32  # !\nkernel[grid](num_warps=warps)",
        "warps = 32\nif is_hip(): warps = 16\nkernel[grid](num_warps=warps)",
        "def pick(n):\n  num_warps = 4\n  if n > 9999: num_warps = 32  # !\n  return n, num_warps",
        "WIDE = 32\nkernel[grid](x, num_warps=WIDE)  # !",
        "kernel[grid](x, num_warps=32 if wide else 8)  # !",
        "@triton.autotune(configs=[triton.Config({}, num_warps=32)], key=[])  # !\ndef kernel(): pass",
        "kernel[grid](x, 32, BLOCK=64, num_warps=16)",
        "triton.autotune([triton.Config({}, num_warps=32), triton.Config({})])",
        "configs = [triton.Config({}, num_warps=n) for n in (4, 32)]",
        "configs.append(triton.Config({}, num_warps=32))",
        "try: kernel[grid](num_warps=32)\nexcept triton.OutOfResources: pass",
        "num_warps = 32\nif is_hip(): num_warps = 16\nkernel[grid](num_warps=num_warps)",
        "num_warps = 32\nnum_warps = min(num_warps, most)\nkernel[grid](num_warps=num_warps)",
        "num_warps = 32\nkernel[grid](num_warps=num_warps // 2)",
    ],
}


@pytest.mark.parametrize(("rule", "code"), [(rule, code) for rule, codes in EXAMPLES.items() for code in codes])
def test_only_the_marked_lines_are_reported(repo, rule, code):
    text = f"{IMPORTS}{code}\n"
    marked = [number for number, line in enumerate(text.splitlines(), 1) if line.endswith("# !")]
    findings = repo.write({"a.py": text}).findings("--select", f"{rule},unreadable-file")
    assert [(finding["rule"], finding["line"]) for finding in findings] == [(rule, number) for number in marked]
    assert findings == repo.findings("--select", f"{rule},unreadable-file", "--no-shortcuts")


@pytest.mark.parametrize(("magic", "count"), [("%time", 1), ("%timeit", 1), ("!echo", 0), ("%time for x in y:", 0)])
def test_a_timed_line_of_a_notebook_is_code(repo, magic, count):
    cell = {"cell_type": "code", "source": ["import torch\n", f"{magic} torch.version.cuda.split()"]}
    findings = repo.write({"a.ipynb": json.dumps({"cells": [cell]})}).findings()
    assert [finding["rule"] for finding in findings] == ["cuda-version-none"] * count


def test_a_project_may_have_its_own_module_called_cuda(repo):
    assert repo.write({"a.py": "from cuda import core\n", "cuda/__init__.py": ""}).findings() == []


def test_the_guards_setting_silences_a_branch(repo):
    repo.write({"a.py": "import torch\nif green():\n    torch.version.cuda.split()\n"})
    assert repo.places("cuda-version-none") == ["a.py:3"]
    assert repo.write({"pyproject.toml": '[tool.gpulint]\nguards = ["green"]\n'}).findings() == []


TRIED = "class Optional(BuildExtension):\n  def run(self):\n    try:\n      super().run()\n    except Exception: pass\n"


def test_a_build_that_may_fail_is_a_note(repo):
    repo.write({"a.py": f"{IMPORTS}{TRIED}flags = ['--threads']\n{BUILD}"})
    assert repo.severities("nvcc-only-flag") == ["note"]


def test_a_missing_tool_is_a_warning_only_if_rocm_is_declared(repo):
    repo.write({"a.py": IMPORTS + "os.system('nvcc a.cu')"})
    assert repo.severities("nvidia-tool-unguarded") == ["note"]
    assert [finding["severity"] for finding in repo.findings("--target", "rocm")] == ["warning"]


@pytest.mark.parametrize(("release", "severity"), [("2.1.2", "warning"), ("2.4.0", "note")])
def test_a_recent_torch_ignores_the_fuser_switch(repo, release, severity):
    repo.write({"a.py": IMPORTS + "torch._C._jit_set_nvfuser_enabled(True)", "requirements.txt": f"torch=={release}"})
    assert [finding["severity"] for finding in repo.findings()] == [severity]


def test_a_long_sum_of_lists_beside_the_flags_is_read(repo):
    host = " + ".join(["['-O3']"] * 1500)
    extension = f"CUDAExtension('k', ['k.cu'], extra_compile_args=dict(nvcc=['--threads'], cxx={host}))\n"
    repo.write({"setup.py": f"from torch.utils.cpp_extension import CUDAExtension\n{extension}"})
    assert repo.severities("nvcc-only-flag") == ["warning"]
