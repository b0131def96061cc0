from collections.abc import Iterator

from gpulint.engine.finding import Finding
from gpulint.engine.rule import Trigger, rule
from gpulint.fixes.python import devices
from gpulint.model.python import torch_cuda
from gpulint.model.python.choices import NO_GPU_ERRORS, WITHOUT_GPU, first_use, guard_of_choice
from gpulint.model.python.devices import chosen_device, is_cuda_method
from gpulint.model.python.sites import Call, String

_HELP = 'Choose the device once, as in `"cuda" if torch.cuda.is_available() else "cpu"`, and use that'
_LITERAL = r"""["']cuda(:|["'](?! in | not |: ))"""
# What the trigger passes over: comparisons, lists, tables, conditionals, autocast, and quotations in prose.
_NO_CHOICE = (
    r"""[=!]= f?["']|\bin \([^()]*\)|\[[^][()]*\]|["']: f?["']|\B\(.cuda., (\([^()]*\)|[^()])*\) ?:"""
    r"""|\belse f?["']|["']cuda[:\d]*["'] if |autocast\([^()]*\)|`[^`]*`|\(\*?e\.g\.[^()]*\)"""
)
_CHOICE = rf"^(?>{_NO_CHOICE}|(?!{_LITERAL}).)*+{_LITERAL}"


@rule("hardcoded-cuda-device", breaks=WITHOUT_GPU, fix="unsafe", triggers=[Trigger("cuda", r"\.cuda\s*\(")])
def hardcoded_cuda_device(call: Call) -> Iterator[Finding]:
    """Code asks for a CUDA device without testing that there is one."""
    module, method = call.module, call.node.func
    if not is_cuda_method(module, call.node):
        return
    span = call.span
    if not module.f_string_around(method):
        span = module.code[module.extent(method)[1] - len("cuda") : module.extent(call.node)[1]].span
    if module.may_break(guard := module.guard_at(call.node, NO_GPU_ERRORS)):
        fix = devices.fix_cuda_method(module, call.node)
        yield Finding(span, "`.cuda()` raises on a machine without a CUDA or ROCm GPU", _HELP, fix, guard=guard)


@hardcoded_cuda_device.also(triggers=[Trigger("cuda", torch_cuda.RAISING_LINES)])
def raising_call(call: Call) -> Iterator[Finding]:
    if not (name := torch_cuda.raising_name(call)) or torch_cuda.is_import_time_query(call):
        return
    if call.module.may_break(guard := call.module.guard_at(call.node, NO_GPU_ERRORS)):
        yield Finding(
            call.span,
            f"`{name}` raises on a machine without a CUDA or ROCm GPU",
            "Call it only if `torch.cuda.is_available()`",
            devices.fix_cuda_call(call.module, call.node),
            guard=guard,
        )


@hardcoded_cuda_device.also(triggers=[Trigger(word, _CHOICE) for word in ('"cuda', "'cuda")])
def device_literal(string: String) -> Iterator[Finding]:
    if not (choice := chosen_device(string)):
        return
    module, variable = string.module, choice.variable
    if module.may_break(guard := guard_of_choice(module, choice.device, variable, WITHOUT_GPU)):
        yield Finding(
            module.span(choice.literal),
            f"The device is always `{string.value}`, which fails on a machine without a CUDA or ROCm GPU",
            _HELP,
            devices.fix_device_literal(module, choice.literal, is_definition=variable is not None),
            first_use(module, variable, choice.uses),
            guard=guard,
        )
