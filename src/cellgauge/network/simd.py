"""A block of running sums, ``BLOCK`` vectors of ``LANES`` values, held in registers.

Numba's own vectoriser keeps a convolution's running sums in memory, which is several times
slower. LLVM maps these vectors onto whatever registers the processor has. The functions can only
be called from kernels, take C-contiguous float32 arrays with flat offsets, and check no bounds.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, models, register_model

_FEATURES = config.CPU_FEATURES if config.CPU_NAME else get_host_cpu_features()
#: The sums fill 12 registers with AVX2 or AVX-512. More would spill, and fewer leave units idle.
BLOCK, LANES = 6, 32 if "+avx512f" in (_FEATURES or "") else 16

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_ZERO = ir.Constant(_VECTOR, None)


class _Sums(types.Type):
    def __init__(self) -> None:
        super().__init__(name="cellgauge.Sums")


@register_model(_Sums)
class _SumsModel(models.PrimitiveModel):
    def __init__(self, manager: Any, sums_type: Any) -> None:
        super().__init__(manager, sums_type, ir.ArrayType(_VECTOR, BLOCK))


def _data(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [offset])


def _as_vector(builder: Any, pointer: Any) -> Any:
    return builder.bitcast(pointer, _VECTOR.as_pointer())


def _strided(builder: Any, pointer: Any, step: Any) -> list[Any]:
    return [builder.gep(pointer, [builder.mul(step, step.type(i))]) for i in range(BLOCK)]


def _broadcast(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_ZERO, value, ir.IntType(32)(0))
    lanes = ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)
    return builder.shuffle_vector(first, first, lanes)


@intrinsic
def load_sums(typing: Any, source: Any, offset: Any, step: Any) -> Any:
    """Start the i-th sums from the vector at ``source[offset + i·step]``."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        starts = _strided(builder, _data(context, builder, source, *values[:2]), values[2])
        vectors = [builder.load(_as_vector(builder, start), align=4) for start in starts]
        return cgutils.pack_array(builder, vectors)

    return _Sums()(source, types.intp, types.intp), build


@intrinsic
def add_products(
    typing: Any, sums: Any, source: Any, offset: Any, step: Any, weights: Any, tap: Any
) -> Any:
    """Add ``source[offset + i·step]`` times the vector at ``weights[tap]`` to the i-th sums."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        inputs = _strided(builder, _data(context, builder, source, *values[1:3]), values[3])
        pointer = _as_vector(builder, _data(context, builder, weights, *values[4:]))
        factors = builder.load(pointer, align=4)
        totals = []
        for total, address in zip(cgutils.unpack_tuple(builder, values[0]), inputs, strict=True):
            value = _broadcast(builder, builder.load(address))
            product = builder.fmul(value, factors, flags=["contract"])
            totals.append(builder.fadd(total, product, flags=["contract"]))
        return cgutils.pack_array(builder, totals)

    return sums(sums, source, types.intp, types.intp, weights, types.intp), build


@intrinsic
def store_sums(typing: Any, sums: Any, target: Any, offset: Any, step: Any, floor: Any) -> Any:
    """Write the i-th sums, raised to ``floor``, from ``target[offset + i·step]`` on."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        outputs = _strided(builder, _data(context, builder, target, *values[1:3]), values[3])
        lowest = _broadcast(builder, values[4])
        for total, address in zip(cgutils.unpack_tuple(builder, values[0]), outputs, strict=True):
            raised = builder.select(builder.fcmp_ordered(">", total, lowest), total, lowest)
            builder.store(raised, _as_vector(builder, address), align=4)
        return context.get_dummy_value()

    return types.none(sums, target, types.intp, types.intp, types.float32), build
