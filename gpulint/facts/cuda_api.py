"""What CUDA, CUB and Thrust removed, and which architectures an intrinsic or a PTX instruction needs."""

from __future__ import annotations

from typing import NamedTuple

from gpulint.facts.provenance import Provenance, Version

PROVENANCE = Provenance("the headers of CUDA 11.8, 12.0, 12.9 and 13.0, and their nvcc", "2026-12-29", "13.5")

_NAMES_12 = (
    "CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS_V2 CU_DEVICE_ATTRIBUTE_CAN_USE_STREAM_MEM_OPS"
    " CU_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR_V2 CU_TARGET_COMPUTE_20 CU_TARGET_COMPUTE_21"
    " cudaBindSurfaceToArray cudaBindTexture cudaBindTexture2D cudaBindTextureToArray cudaBindTextureToMipmappedArray"
    " cudaCSV cudaCreateTextureObject_v2 cudaDevicePropDontCare cudaGetSurfaceReference cudaGetTextureAlignmentOffset"
    " cudaGetTextureObjectTextureDesc_v2 cudaGetTextureReference cudaKeyValuePair cudaOutputMode cudaOutputMode_t"
    " cudaTextureDesc_v2 cudaUnbindTexture surfaceReference textureReference"
)
_CUSPARSE_12 = (
    "CUSPARSE_ALG_MERGE_PATH CUSPARSE_COOMM_ALG1 CUSPARSE_COOMM_ALG2 CUSPARSE_COOMM_ALG3 CUSPARSE_COOMV_ALG"
    " CUSPARSE_CSRMM_ALG1 CUSPARSE_CSRMV_ALG1 CUSPARSE_CSRMV_ALG2 CUSPARSE_FORMAT_COO_AOS CUSPARSE_MM_ALG_DEFAULT"
    " CUSPARSE_MV_ALG_DEFAULT cusparseAlgMode_t cusparseCaxpyi cusparseCcsc2dense cusparseCcsr2dense cusparseCcsrgemm2"
    " cusparseCcsrgemm2_bufferSizeExt cusparseCcsrsm2_analysis cusparseCcsrsm2_bufferSizeExt cusparseCcsrsm2_solve"
    " cusparseCcsrsv2_analysis cusparseCcsrsv2_bufferSize cusparseCcsrsv2_bufferSizeExt cusparseCcsrsv2_solve"
    " cusparseCdense2csc cusparseCdense2csr cusparseCgemmi cusparseCgthr cusparseCgthrz cusparseConstrainedGeMM"
    " cusparseConstrainedGeMM_bufferSize cusparseCooAoSGet cusparseCopyMatDescr cusparseCreateCooAoS"
    " cusparseCreateCsrgemm2Info cusparseCreateCsrsm2Info cusparseCreateCsrsv2Info cusparseCsctr cusparseCsrmvEx"
    " cusparseCsrmvEx_bufferSize cusparseDaxpyi cusparseDcsc2dense cusparseDcsr2dense cusparseDcsrgemm2"
    " cusparseDcsrgemm2_bufferSizeExt cusparseDcsrsm2_analysis cusparseDcsrsm2_bufferSizeExt cusparseDcsrsm2_solve"
    " cusparseDcsrsv2_analysis cusparseDcsrsv2_bufferSize cusparseDcsrsv2_bufferSizeExt cusparseDcsrsv2_solve"
    " cusparseDdense2csc cusparseDdense2csr cusparseDestroyCsrgemm2Info cusparseDestroyCsrsm2Info"
    " cusparseDestroyCsrsv2Info cusparseDgemmi cusparseDgthr cusparseDgthrz cusparseDroti cusparseDsctr cusparseSaxpyi"
    " cusparseScsc2dense cusparseScsr2dense cusparseScsrgemm2 cusparseScsrgemm2_bufferSizeExt cusparseScsrsm2_analysis"
    " cusparseScsrsm2_bufferSizeExt cusparseScsrsm2_solve cusparseScsrsv2_analysis cusparseScsrsv2_bufferSize"
    " cusparseScsrsv2_bufferSizeExt cusparseScsrsv2_solve cusparseSdense2csc cusparseSdense2csr cusparseSgemmi"
    " cusparseSgthr cusparseSgthrz cusparseSpMatSetStridedBatch cusparseSroti cusparseSsctr cusparseXcsrgemm2Nnz"
    " cusparseXcsrsm2_zeroPivot cusparseXcsrsv2_zeroPivot cusparseZaxpyi cusparseZcsc2dense cusparseZcsr2dense"
    " cusparseZcsrgemm2 cusparseZcsrgemm2_bufferSizeExt cusparseZcsrsm2_analysis cusparseZcsrsm2_bufferSizeExt"
    " cusparseZcsrsm2_solve cusparseZcsrsv2_analysis cusparseZcsrsv2_bufferSize cusparseZcsrsv2_bufferSizeExt"
    " cusparseZcsrsv2_solve cusparseZdense2csc cusparseZdense2csr cusparseZgemmi cusparseZgthr cusparseZgthrz"
    " cusparseZsctr"
)
_NAMES_13 = (
    "CU_TARGET_COMPUTE_101 CU_TARGET_COMPUTE_101A CU_TARGET_COMPUTE_101F cudaCGScopeMultiGrid"
    " cudaCooperativeLaunchMultiDeviceNoPostSync cudaCooperativeLaunchMultiDeviceNoPreSync"
    " cudaDevAttrCooperativeMultiDeviceLaunch cudaDevAttrMaxTimelineSemaphoreInteropSupported cudaEventElapsedTime_v2"
    " cudaExternalSemaphoreSignalParams_v1 cudaExternalSemaphoreWaitParams_v1 cudaGetDeviceProperties_v2"
    " cudaGraphAddDependencies_v2 cudaGraphAddNode_v2 cudaGraphGetEdges_v2 cudaGraphNodeGetDependencies_v2"
    " cudaGraphNodeGetDependentNodes_v2 cudaGraphRemoveDependencies_v2 cudaLaunchCooperativeKernelMultiDevice"
    " cudaLaunchParams cudaMemAdvise_v2 cudaMemPrefetchAsync_v2 cudaSetDoubleForDevice cudaSetDoubleForHost"
    " cudaSignalExternalSemaphoresAsync_v2 cudaStreamGetCaptureInfo_v2 cudaStreamGetCaptureInfo_v3"
    " cudaStreamUpdateCaptureDependencies_v2 cudaThreadExit cudaThreadGetCacheConfig cudaThreadGetLimit"
    " cudaThreadSetCacheConfig cudaThreadSetLimit cudaThreadSynchronize cudaWaitExternalSemaphoresAsync_v2"
)
_CUB_13 = (
    "Sum Max Min Equality Inequality Difference Division LaneId WarpId LaneMaskLt LaneMaskLe LaneMaskGt LaneMaskGe"
    " TransformInputIterator CountingInputIterator ConstantInputIterator DiscardOutputIterator CTA_SYNC CTA_SYNC_AND"
    " CTA_SYNC_OR WARP_SYNC WARP_ANY WARP_ALL WARP_BALLOT SHFL_IDX_SYNC BFI IADD3 PRMT BAR SHR_ADD SHL_ADD FMUL_RZ"
    " FFMA_RZ ThreadTrap DeviceSpmv FpLimits Int2Type Swap AliasTemporaries DivideAndRoundUp BinaryFlip"
)
_THRUST_13 = (
    "unary_function binary_function identity optional nullopt make_optional not1 not2 unary_negate binary_negate"
    " unary_traits binary_traits null_type"
)
_HEADERS_13 = (
    "cub/device/device_spmv.cuh cub/grid/grid_barrier.cuh cub/host/mutex.cuh cub/iterator/constant_input_iterator.cuh"
    " cub/iterator/counting_input_iterator.cuh cub/iterator/discard_output_iterator.cuh"
    " cub/iterator/transform_input_iterator.cuh cub/util_compiler.cuh thrust/async/copy.h thrust/async/for_each.h"
    " thrust/async/reduce.h thrust/async/scan.h thrust/async/sort.h thrust/async/transform.h thrust/event.h"
    " thrust/future.h thrust/limits.h thrust/optional.h thrust/type_traits/remove_cvref.h thrust/type_traits/void_t.h"
)

# Each with the first release that lacks it.
REMOVED_NAMES: dict[str, Version] = {
    **dict.fromkeys(f"{_NAMES_12} {_CUSPARSE_12}".split(), (12, 0)),
    **dict.fromkeys(_NAMES_13.split(), (13, 0)),
    **{f"cub::{name}": (13, 0) for name in _CUB_13.split()},
    **{f"thrust::{name}": (13, 0) for name in _THRUST_13.split()},
}
REMOVED_HEADERS: dict[str, Version] = {"nvToolsExt.h": (12, 9), **dict.fromkeys(_HEADERS_13.split(), (13, 0))}
TEXTURE_REFERENCES_UNTIL = DEVICE_SIDE_SYNC_UNTIL = (12, 0)
PROPERTIES_UNTIL = SIGNATURES_UNTIL = (13, 0)

# The members that cudaDeviceProp lost, and the attribute that tells the same.
REMOVED_PROPERTIES = {
    "clockRate": "cudaDevAttrClockRate",
    "memoryClockRate": "cudaDevAttrMemoryClockRate",
    "computeMode": "cudaDevAttrComputeMode",
    "deviceOverlap": "cudaDevAttrGpuOverlap",
    "kernelExecTimeoutEnabled": "cudaDevAttrKernelExecTimeout",
    "maxTexture1DLinear": "cudaDevAttrMaxTexture1DLinearWidth",
    "singleToDoublePrecisionPerfRatio": "cudaDevAttrSingleToDoublePrecisionPerfRatio",
    "cooperativeMultiDeviceLaunch": "",
}
# The old number of arguments, and what the function takes now.
CHANGED_ARGUMENT_COUNTS = {
    "cuCtxCreate": (3, "a `CUctxCreateParams*`, which may be null, as its second argument"),
    "cudaGraphGetEdges": (4, "a `cudaGraphEdgeData*`, which may be null, before the count"),
    "cudaGraphAddDependencies": (4, "a `cudaGraphEdgeData*`, which may be null, before the count"),
    "cudaGraphRemoveDependencies": (4, "a `cudaGraphEdgeData*`, which may be null, before the count"),
    "cudaGraphNodeGetDependencies": (3, "a `cudaGraphEdgeData*`, which may be null, before the count"),
    "cudaGraphNodeGetDependentNodes": (3, "a `cudaGraphEdgeData*`, which may be null, before the count"),
    "cudaGraphAddNode": (5, "a `cudaGraphEdgeData*`, which may be null, before the count"),
}
# Which argument was a device's number, and is now a cudaMemLocation.
LOCATION_ARGUMENTS = {"cudaMemAdvise": 3, "cudaMemPrefetchAsync": 2}

# The same thing under a name that older releases have too.
RENAMED = {
    "cudaThreadSynchronize": "cudaDeviceSynchronize",
    "cudaThreadExit": "cudaDeviceReset",
    "cudaThreadGetLimit": "cudaDeviceGetLimit",
    "cudaThreadSetLimit": "cudaDeviceSetLimit",
    "cudaThreadGetCacheConfig": "cudaDeviceGetCacheConfig",
    "cudaThreadSetCacheConfig": "cudaDeviceSetCacheConfig",
    "CUSPARSE_MV_ALG_DEFAULT": "CUSPARSE_SPMV_ALG_DEFAULT",
    "nvToolsExt.h": "nvtx3/nvToolsExt.h",
}
# What takes its place, though older releases may lack that.
SUCCESSORS = {
    "cub::Sum": "::cuda::std::plus<>",
    "cub::Max": "::cuda::maximum<>",
    "cub::Min": "::cuda::minimum<>",
    "cub::Equality": "::cuda::std::equal_to<>",
    "cub::Inequality": "::cuda::std::not_equal_to<>",
    "cub::Difference": "::cuda::std::minus<>",
    "cub::Division": "::cuda::std::divides<>",
}
ADVICE = {
    "Texture": "Use a texture object, from `cudaCreateTextureObject`",
    "Surface": "Use a surface object, from `cudaCreateSurfaceObject`",
    "Iterator": "Use the iterator of the same kind from <thrust/iterator/>",
    "ary_function": "Remove the base class, which only named the argument and result types",
    "thrust::identity": "Use `cuda::std::identity`, from <cuda/std/functional>",
    "cusparse": "Use cuSPARSE's generic API",
}

CUB_VERSIONS: dict[Version, int] = {(11, 8): 101501, (12, 0): 200001, (12, 9): 200802, (13, 0): 300001}
CUB_NEEDS_CXX17 = (13, 0)
# What nvcc compiles for if it is told nothing, by its major release.
DEFAULT_ARCHITECTURES = {12: "52", 13: "75"}


class Need(NamedTuple):
    """The oldest architecture that has something. With `majors`, only those of these, named with `a` or `f`, do."""

    oldest: int
    majors: tuple[int, ...] = ()
    # The first toolkit that is not known to ask for this, if later ones ask for less.
    until: Version = ()


INTRINSICS = {
    **dict.fromkeys(("__dp4a", "__dp2a_lo", "__dp2a_hi"), Need(61)),
    **dict.fromkeys(("__nanosleep", "__match_any_sync", "__match_all_sync", "wmma"), Need(70)),
    **{f"__reduce_{name}_sync": Need(80) for name in ("add", "min", "max", "and", "or", "xor")},
}
# By the type of the first argument, or of what that points to.
OVERLOADS: dict[str, dict[str, list[Need]]] = {
    "atomicAdd": {
        "double": [Need(60)],
        "half2": [Need(60, until=(12, 0))],
        "half": [Need(70)],
        "nv_bfloat16": [Need(80, until=(12, 1)), Need(70)],
        "float2": [Need(90)],
        "float4": [Need(90)],
    },
    "__hfma2": {"nv_bfloat162": [Need(80)]},
    "__hadd2": {"nv_bfloat162": [Need(80, until=(12, 1))], "half2": [Need(53, until=(12, 0))]},
}
INSTRUCTIONS = {
    r"ldmatrix": [Need(75)],
    r"tanh\.approx": [Need(75)],
    r"cp\.async(?!\.bulk)": [Need(80)],
    r"mma\.sync\.aligned\.m16n8k16": [Need(80)],
    r"redux\.sync": [Need(80)],
    r"cvt\.\S*e[45]m[23]x2": [Need(90, until=(12, 1)), Need(89)],
    r"griddepcontrol": [Need(90)],
    r"cp\.async\.bulk": [Need(90)],
    r"stmatrix": [Need(90)],
    r"wgmma": [Need(90, majors=(9,))],
    r"tcgen05": [Need(100, majors=(10, 11))],
}
# From this architecture on, the warp functions with no mask are gone.
UNMASKED_UNTIL = 70
UNMASKED = frozenset({"__shfl", "__shfl_up", "__shfl_down", "__shfl_xor", "__ballot", "__any", "__all"})
