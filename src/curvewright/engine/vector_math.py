"""Elementary functions on whole vectors, which LLVM would turn into one call per lane.

Each reduces its argument x to a whole number k and a small remainder r, evaluates a polynomial
in r, and puts k back. All are good to a few units in the last place over the whole range of
doubles, and treat infinities and NaN as the C library does.
"""

import math
from collections.abc import Callable, Sequence
from functools import wraps
from typing import TypeVar

from curvewright.engine import coefficients as table
from curvewright.engine.double_double import Wide, exact_product, exact_sum, ordered_sum
from curvewright.engine.ir import INT, REAL, Code, Operand, Value

T = TypeVar("T")

# Adding this rounds a double to a whole number, and leaves that number in the lowest bits.
_ROUNDER = 1.5 * 2**52
_ROUNDER_BITS = 0x4338000000000000
_SQRT_HALF_BITS = 0x3FE6A09E667F3BCD
_MANTISSA, _BIAS = 52, 1023
_SMALLEST_NORMAL = 2.0**-1022
_EXP_RANGE = (-746.0, 710.0)  # beyond it exp is 0 or infinite
LARGEST_ERFC = 28.0  # beyond it erfc is 0
_LARGEST_REDUCIBLE = 2.0**40  # beyond it three pieces of π/2 are too few


def _once(method: Callable[["VectorMath", Value], T]) -> Callable[["VectorMath", Value], T]:
    """Share the work between a function and its derivative, as between sin x and cos x."""

    @wraps(method)
    def shared(self: "VectorMath", x: Value) -> T:
        key = (method, x.ref)
        if key not in self.done:
            self.done[key] = method(self, x)
        return self.done[key]  # type: ignore[return-value]

    return shared


class VectorMath:
    """The public methods are named as the formula language names its functions."""

    def __init__(self, code: Code) -> None:
        self.code = code
        self.done: dict[object, object] = {}

    def by_lane(self, name: str, *args: Operand) -> Value:
        """A function of the C library, called once for each lane."""
        code, values = self.code, self.code.alike(*args)
        if values[0].lanes == 1:
            return code.call(name, REAL, *values)
        result = code.variable(values[0])
        for lane in code.range(0, code.index(values[0].lanes)):
            answer = code.call(name, REAL, *(value.lane(lane) for value in values))
            result.set(result.value.with_lane(lane, answer))
        return result.value

    def _polynomial(self, x: Value, coefficients: Sequence[Operand]) -> Value:
        """Estrin's scheme, whose short chains keep the pipeline full."""
        level = list(coefficients)
        while len(level) > 2:
            pairs = zip(level[::2], level[1::2], strict=False)
            odd_one = level[len(level) // 2 * 2 :]
            level = [*(self.code.multiply_add(x, high, low) for low, high in pairs), *odd_one]
            x = x * x
        return self.code.multiply_add(x, level[1], level[0])

    def _exp_parts(self, x: Value, tail: Value | None = None) -> tuple[Value, Value, Value]:
        """exp r - 1, and 2^k as two factors, so that subnormal and infinite results come out."""
        code = self.code
        vanishes = x < _EXP_RANGE[0]  # a product that underflows is slow, and one with 0 is not
        x = code.at_most(code.select(vanishes, _EXP_RANGE[0], x), _EXP_RANGE[1])
        rounded = code.multiply_add(x, 1 / math.log(2), _ROUNDER + 2 * _BIAS)
        k = rounded - (_ROUNDER + 2 * _BIAS)
        r = code.multiply_add(k, -table.LN2[1], code.multiply_add(k, -table.LN2[0], x))
        if tail is not None:
            r = r + tail
        both = rounded.bits_as(INT)
        half = both >> 1
        first, second = ((part << _MANTISSA).bits_as(REAL) for part in (half, both - half))
        excess = code.multiply_add(r * r, self._polynomial(r, table.EXP), r)
        return excess, first, code.select(vanishes, 0.0, second)

    @_once
    def _shared_exp_parts(self, x: Value) -> tuple[Value, Value, Value]:
        return self._exp_parts(x)

    def exp(self, x: Value) -> Value:
        excess, first, second = self._shared_exp_parts(x)
        return self.code.multiply_add(excess, first, first) * second

    def expm1(self, x: Value) -> Value:
        excess, first, second = self._shared_exp_parts(x)
        scale = first * second
        near = self.code.multiply_add(excess, scale, scale - 1.0)
        return self.code.select(x > 40.0, self.exp(x), near)  # where the 1 is lost anyway

    def tanh(self, x: Value) -> Value:
        change = self.expm1(-2.0 * abs(x))
        return self.code.intrinsic("copysign", change / (change + 2.0), x)

    def sinh(self, x: Value) -> Value:
        change = self.expm1(abs(x))
        near = (change + change / (change + 1.0)) * 0.5
        return self.code.intrinsic(
            "copysign", self.code.select(abs(x) > 40.0, self.cosh(x), near), x
        )

    @_once
    def cosh(self, x: Value) -> Value:
        excess, first, second = self._shared_exp_parts(abs(x) * 0.5)
        root = self.code.multiply_add(excess, first, first) * second  # exp|x| may overflow first
        half = root * 0.5 * root
        return half + 0.25 / half

    @_once
    def _log_parts(self, x: Value) -> tuple[Value, Value]:
        """k and r, where x = 2^k·(1 + r) and 1 + r lies between √½ and √2."""
        select, subnormal = self.code.select, x < _SMALLEST_NORMAL
        bits = select(subnormal, x * 2.0**54, x).bits_as(INT)
        shifted = bits + ((_BIAS << _MANTISSA) - _SQRT_HALF_BITS)
        biased = ((shifted >> _MANTISSA) | _ROUNDER_BITS).bits_as(REAL)
        k = biased - select(subnormal, _ROUNDER + _BIAS + 54, _ROUNDER + _BIAS)
        return k, ((shifted & (2**_MANTISSA - 1)) + _SQRT_HALF_BITS).bits_as(REAL) - 1.0

    def _log_edges(self, x: Value, ordinary: Value) -> Value:
        select = self.code.select
        edge = select(x.equals(0.0), -math.inf, select(x < 0.0, math.nan, x))
        return select((x > 0.0) & (x < math.inf), ordinary, edge)

    @_once
    def ln(self, x: Value) -> Value:
        multiply_add, (k, r) = self.code.multiply_add, self._log_parts(x)
        s = r / (r + 2.0)
        square = s * s
        # 2s = r - s·r, so the large first term is exact.
        rest = multiply_add(s, multiply_add(square, self._polynomial(square, table.LOG), -r), r)
        return self._log_edges(
            x, multiply_add(k, table.LN2[0], multiply_add(k, table.LN2[1], rest))
        )

    def log10(self, x: Value) -> Value:
        return self._scaled_log(x, table.LOG10_E)

    def log2(self, x: Value) -> Value:
        return self._scaled_log(x, table.LOG2_E)

    def _scaled_log(self, x: Value, factor: Sequence[float]) -> Value:
        """Rounded once, so that a power of the base gives a whole number."""
        product = self._wide_log(x) * Wide(*self.code.alike(*factor, lanes=x.lanes))
        return self._log_edges(x, product.high + product.low)

    def log1p(self, x: Value) -> Value:
        total = exact_sum(x, 1.0)
        correction = total.low / total.high
        return self.ln(total.high) + self.code.select(correction.is_finite(), correction, 0.0)

    @_once
    def _wide_log(self, x: Value) -> Wide:
        """ln|x| to about 64 bits, because a power multiplies its error by up to 700."""
        code, (k, r) = self.code, self._log_parts(abs(x))
        s = Wide.of(r) / ordered_sum(code.cast(2.0, REAL, x.lanes), r)
        square = s * s
        third = Wide(*code.alike(*table.TWO_THIRDS, lanes=x.lanes))
        tail = square.high * self._polynomial(square.high, table.LOG_TAIL)
        series = ordered_sum(third.high, tail)
        cubic = s * square * Wide(series.high, series.low + third.low)
        small = ordered_sum(s.high * 2.0, cubic.high)
        total = ordered_sum(k * table.LN2[0], small.high)
        rest = code.multiply_add(k, table.LN2[1], code.multiply_add(s.low, 2.0, cubic.low))
        total = ordered_sum(total.high, total.low + small.low + rest)
        return Wide(self._log_edges(abs(x), total.high), total.low)

    def power(self, x: Value, y: Value) -> Value:
        code, logarithm = self.code, self._wide_log(x)
        product = exact_product(y, logarithm.high)
        tail = code.fused(y, logarithm.low, product.low)
        in_range = abs(product.high) < -_EXP_RANGE[0]
        excess, first, second = self._exp_parts(product.high, code.select(in_range, tail, 0.0))
        return self._power_edges(
            x, y, product.high, code.multiply_add(excess, first, first) * second
        )

    def quick_power(self, x: Value, y: Value, logarithm: Value) -> Value:
        """From ln x. It loses as many ulps as the exponent y·ln x is large."""
        exponent = y * logarithm
        return self._power_edges(x, y, exponent, self.exp(exponent))

    def _power_edges(self, x: Value, y: Value, exponent: Value, ordinary: Value) -> Value:
        """A negative base, 0^0 and 1^∞ are rare, and have many cases that the library knows."""
        code, result = self.code, self.code.variable(ordinary)
        rare = (x.bits_as(INT) < 0) | exponent.differs(exponent)
        with code.when(rare.any()):
            result.set(code.select(rare, self.by_lane("pow", x, y), ordinary))
        return result.value

    @_once
    def _sin_cos(self, x: Value) -> tuple[Value, Value]:
        code = self.code
        rounded = code.multiply_add(x, 2 / math.pi, _ROUNDER)
        k, quadrant, r = rounded - _ROUNDER, rounded.bits_as(INT), x
        for piece in table.HALF_PI:
            r = code.fused(k, -piece, r)
        square = r * r
        sine = code.multiply_add(r * square, self._polynomial(square, table.SIN), r)
        cosine = self._polynomial(square, (-0.5, *table.COS))
        cosine = code.multiply_add(square, cosine, 1.0)
        swapped = (quadrant << 63) < 0

        def signed(value: Value, turn: Value) -> Value:
            return code.variable((value.bits_as(INT) ^ ((turn & 2) << 62)).bits_as(REAL))

        sin = signed(code.select(swapped, cosine, sine), quadrant)
        cos = signed(code.select(swapped, sine, cosine), quadrant + 1)
        huge = abs(x) > _LARGEST_REDUCIBLE
        with code.when(huge.any()):
            sin.set(code.select(huge, self.by_lane("sin", x), sin.value))
            cos.set(code.select(huge, self.by_lane("cos", x), cos.value))
        return sin.value, cos.value

    def sin(self, x: Value) -> Value:
        return self._sin_cos(x)[0]

    def cos(self, x: Value) -> Value:
        return self._sin_cos(x)[1]

    def tan(self, x: Value) -> Value:
        return self.sin(x) / self.cos(x)

    def sinc(self, x: Value) -> Value:
        return self.code.select(x.equals(0.0), 1.0, self.sin(x) / x)

    def atan(self, x: Value) -> Value:
        code, select, size = self.code, self.code.select, abs(x)
        middle, far = size > math.sqrt(2) - 1, size > math.sqrt(2) + 1
        above = select(far, -1.0, select(middle, size - 1.0, size))
        r = above / select(far, size, select(middle, size + 1.0, 1.0))
        k = select(far, 1.0, select(middle, 0.5, 0.0))
        square = r * r
        rest = code.multiply_add(r * square, self._polynomial(square, table.ATAN), r)
        angle = k * table.HALF_PI[0] + code.multiply_add(k, table.HALF_PI[1], rest)
        return code.intrinsic("copysign", angle, x)

    def _scaled_erfc(self, size: Value) -> Value:
        """exp(size²)·erfc(size), from 0 to LARGEST_ERFC."""
        scaled = self._polynomial((size - 4.0) / (size + 4.0), table.ERFC) + 1.0
        return scaled / self.code.multiply_add(size, 2.0, 1.0)

    @_once
    def _erfc_of_size(self, x: Value) -> Value:
        code, size = self.code, self.code.at_most(abs(x), LARGEST_ERFC)
        square = exact_product(size, size)
        excess, first, second = self._exp_parts(-square.high, -square.low)
        ratio = self._scaled_erfc(size)
        return code.multiply_add(excess, ratio, ratio) * first * second

    def erf(self, x: Value) -> Value:
        code = self.code
        near = code.multiply_add(x, self._polynomial(x * x, table.ERF), x)
        far = code.intrinsic("copysign", 1.0 - self._erfc_of_size(x), x)
        return code.select(abs(x) < 1.0, near, far)

    def erfc(self, x: Value) -> Value:
        tail = self._erfc_of_size(x)
        return self.code.select(x < 0.0, 2.0 - tail, tail)

    def sqrt(self, x: Value) -> Value:
        return self.code.intrinsic("sqrt", x)

    def abs(self, x: Value) -> Value:
        return abs(x)

    def sign(self, x: Value) -> Value:
        return self.code.select(x > 0.0, 1.0, self.code.select(x < 0.0, -1.0, x))

    def min(self, x: Value, y: Value) -> Value:
        return self.code.select(y.differs(y), y, self.code.at_most(x, y))

    def max(self, x: Value, y: Value) -> Value:
        return self.code.select(y.differs(y), y, self.code.at_least(x, y))

    def where(self, condition: Value, chosen: Value, otherwise: Value) -> Value:
        return self.code.select(condition.differs(0.0), chosen, otherwise)

    def finite(self, x: Value) -> Value:
        return self.code.select(x.is_finite(), x, 0.0)
