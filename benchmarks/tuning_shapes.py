"""The shapes on which the start search was tuned."""

import numpy as np
from scipy.integrate import odeint
from scipy.special import lambertw

from benchmarks.designs import beside, days, dilutions, even, image, nights, random_times, scattered
from benchmarks.shapes import designed, shape


def infected(x, beta, gamma):
    def rates(state, _):
        caught = beta * state[0] * state[1]
        return -caught, caught - gamma * state[1]

    return odeint(rates, (50_000, 10), x)[:, 1]


def infected_from(x, beta, gamma, first, people):
    def rates(state, _):
        caught = beta * state[0] * state[1]
        return -caught, caught - gamma * state[1]

    return odeint(rates, (people, first), x)[:, 1]


def substrate(x, vm, km, s0):
    return km * lambertw(s0 / km * np.exp((s0 - vm * x) / km)).real


def diode(x, i0, a, rs):
    return a / rs * lambertw(i0 * rs / a * np.exp((x + i0 * rs) / a)).real - i0


def binding(x, kon, koff, top):
    def rate(bound, _):
        return kon * 2e-8 * (top - bound) - koff * bound

    return odeint(rate, 0, x)[:, 0] * np.exp(-koff * np.maximum(x - 300, 0))


# fmt: off
SHAPES = [
    shape("gaussian on a slope", "a*exp(-0.5*((x-m)/s)^2) + b + c*x", (0, 10),
          a=(1, 5), m=(1, 9), s=(0.15, 1.5), b=(-2, 2), c=(-0.3, 0.3)),
    shape("three gaussians", "a*exp(-((x-m)/s)^2) + b*exp(-((x-n)/t)^2) + c*exp(-((x-o)/u)^2) + d", (100, 110),
          a=(1, 5), m=(101, 104), s=(0.4, 1), b=(1, 5), n=(104.5, 106), t=(0.4, 1), c=(1, 5), o=(106.5, 109), u=(0.4, 1), d=(0, 1)),
    shape("two lorentzians", "a/(1+((x-m)/w)^2) + b*g^2/((x-n)^2+g^2) + c", (-5, 5),
          a=(1, 5), m=(-3, 0), w=(0.2, 1), b=(-3, -1), g=(0.2, 1), n=(0.5, 4), c=(0, 3)),
    shape("pseudo-voigt", "a*(f/(1+((x-m)/w)^2) + (1-f)*exp(-ln(2)*((x-m)/w)^2)) + c", (20, 30),
          a=(1, 5), f=(0.2, 0.8), m=(23, 27), w=(0.3, 1.5), c=(0, 1)),
    shape("fano", "a*(q+(x-m)/g)^2/(1+((x-m)/g)^2) + c", (0, 10),
          a=(1, 3), q=(-3, 3), m=(3, 7), g=(0.2, 1), c=(0, 2)),
    shape("driven oscillator", "a/sqrt((w^2-x^2)^2+(g*x)^2)", (0.1, 10), a=(1, 5), w=(2, 8), g=(0.2, 2)),
    shape("damped cosine", "a*exp(-x/t)*cos(2*pi*f*x+p) + c", (0, 10),
          a=(1, 5), t=(2, 10), f=(0.2, 1.1), p=(-3, 3), c=(-1, 1)),
    shape("two tones and trend", "a*sin(w*x+p) + b*sin(v*x+q) + c + d*x", (0, 10),
          a=(1, 3), w=(1, 3), p=(-3, 3), b=(0.5, 2), v=(3.8, 7), q=(-3, 3), c=(-1, 1), d=(-1, 1)),
    shape("chirp", "a*sin(w*x + k*x^2 + p)", (0, 10), a=(1, 3), w=(0.5, 2), k=(0.05, 0.25), p=(-3, 3)),
    shape("wave packet", "a*exp(-((x-m)/s)^2)*cos(k*(x-m)+p)", (0, 10),
          a=(1, 3), m=(3, 7), s=(1, 3), k=(2, 6), p=(-3, 3)),
    shape("rabi", "a*sin(w*x)^2*exp(-g*x) + c", (0, 10), a=(1, 3), w=(0.5, 3), g=(0.02, 0.3), c=(0, 1)),
    shape("slit", "a*(sin(k*(x-m))/(k*(x-m)))^2 + c", (-5, 5), a=(1, 3), k=(1, 4), m=(-1, 1), c=(0, 0.3)),
    shape("five-parameter logistic", "d + (a-d)/(1+(x/c)^b)^g", (0.01, 100), True,
          d=(0, 1), a=(3, 5), c=(0.2, 5), b=(0.8, 3), g=(0.4, 2)),
    shape("biphasic dose", "c + a/(1+(e1/x)^h1) + b/(1+(e2/x)^h2)", (0.001, 1000), True,
          c=(0, 1), a=(1, 3), e1=(0.01, 0.1), h1=(1, 2.5), b=(-3, -1), e2=(5, 80), h2=(1, 2.5)),
    shape("gompertz", "a*exp(-b*exp(-c*x))", (0, 10), a=(1, 5), b=(3, 30), c=(0.4, 1.2)),
    shape("richards", "a/(1+v*exp(-k*(x-m)))^(1/v)", (1950, 2020), a=(1, 5), v=(0.3, 3), k=(0.1, 0.3), m=(1975, 2000)),
    shape("two steps", "a*tanh((x-m)/w) + b*tanh((x-n)/v) + c", (0, 10),
          a=(1, 3), m=(2, 4), w=(0.2, 0.8), b=(-3, -1), n=(6, 8), v=(0.2, 0.8), c=(0, 1)),
    shape("three decays", "a*exp(-x/t) + b*exp(-x/u) + c*exp(-x/v)", (0.01, 100), True,
          a=(1, 3), t=(0.05, 0.2), b=(1, 3), u=(1, 3), c=(1, 3), v=(15, 50)),
    shape("oral dose with lag", "a*k/(k-j)*(exp(-j*max(x-t,0)) - exp(-k*max(x-t,0)))", (0, 24),
          a=(1, 5), k=(0.6, 2), j=(0.05, 0.3), t=(0.5, 4)),
    shape("modified gaussian", "a*exp(s^2/(2*t^2)-(x-m)/t)*erfc((s/t-(x-m)/s)/sqrt(2))", (0, 10),
          a=(1, 3), s=(0.2, 0.6), t=(0.5, 2), m=(2, 5)),
    shape("log-normal", "a/x*exp(-(ln(x)-m)^2/(2*s^2))", (0.05, 10), a=(1, 3), m=(0, 1.3), s=(0.2, 0.7)),
    shape("substrate inhibition", "v*x/(k+x+x^2/i)", (0.05, 100), True, v=(1, 5), k=(0.3, 3), i=(5, 40)),
    shape("tight binding", "a*((p+x+k)-sqrt((p+x+k)^2-4*p*x))/(2*p) + c", (0, 10),
          a=(1, 5), p=(1, 4), k=(0.05, 0.8), c=(0, 1)),
    shape("carreau-yasuda", "i + (z-i)*(1+(l*x)^a)^((n-1)/a)", (0.01, 1000), True,
          i=(0.01, 0.1), z=(2, 5), l=(0.3, 3), a=(1, 2.5), n=(0.2, 0.6)),
    shape("vogel", "a*exp(b/(x-t))", (300, 400), a=(1, 3), b=(200, 600), t=(150, 230)),
    shape("modified arrhenius", "a*x^n*exp(-E/x)", (300, 2000), a=(1, 3), n=(-2, -1), E=(800, 2000)),
    shape("critical onset", "a*max(t-x,0)^b + c", (0, 10), a=(1, 3), t=(5, 8.5), b=(0.3, 0.7), c=(0, 1)),
    shape("three lines", "a + b*x + c*max(x-m,0) + d*max(x-n,0)", (0, 10),
          a=(0, 1), b=(0.5, 1), c=(-3, -1), m=(2, 4), d=(1, 3), n=(6, 8)),
    shape("jump", "where(x<m, a+b*x, c*exp(-k*(x-m)))", (0, 10), m=(3, 7), a=(0, 1), b=(0, 0.2), c=(3, 5), k=(0.3, 1)),
    shape("broken power law", "a*(x/m)^p*(1+(x/m)^4)^((q-p)/4)", (0.1, 100), True, a=(1, 3), m=(1, 10), p=(0.3, 1.2), q=(-1.5, -0.3)),
    shape("morse", "d*(1-exp(-a*(x-r)))^2 + c", (0.7, 5), d=(2, 5), a=(1, 2), r=(1, 1.4), c=(-5, 0)),
    shape("rational", "(a+b*x+c*x^2)/(1+d*x+f*x^2)", (0, 10), a=(0, 1), b=(-2, 2), c=(0.5, 1), d=(-0.5, 0), f=(0.1, 0.4)),
    shape("peak on an edge", "a*exp(-((x-m)/s)^2) + b*(0.5+atan((x-n)/w)/pi) + c", (7100, 7150),
          a=(1, 3), m=(7110, 7120), s=(1.5, 4), b=(1, 3), n=(7122, 7135), w=(1, 4), c=(0, 1)),
    shape("weibull rise", "a*(1-exp(-(x/l)^k)) + c", (0, 10), a=(1, 3), l=(2, 7), k=(0.7, 5), c=(0, 1)),
    shape("airy etalon", "a/(1+f*sin(w*x+p)^2)", (0, 10), a=(1, 3), f=(2, 15), w=(0.5, 1.5), p=(-1.5, 1.5)),
    shape("exp of a quadratic", "exp(a+b*x+c*x^2) + d", (2, 10), a=(-4, -2), b=(1, 1.4), c=(-0.12, -0.09), d=(0, 1)),
    shape("vibrato", "a*sin(w*x + b*sin(v*x) + p)", (0, 10), a=(1, 3), w=(3, 5), b=(0.5, 2.5), v=(0.6, 1.5), p=(-3, 3)),
    shape("fringes under a slit", "a*cos(w*(x-m))^2*(sin(k*(x-m))/(k*(x-m)))^2 + c", (-5, 5),
          a=(1, 3), w=(2, 3.5), m=(-0.5, 0.5), k=(0.4, 0.9), c=(0, 0.3)),
]

SINE = "a*sin(2*pi*x/P + p) + c"
SPOT = "a*exp(-((u-m)^2 + (v-n)^2)/(2*s^2)) + c"
ANY = (-3, 3)
# Uneven times, jumps, long and two-dimensional data, and functions that cannot be traced.
DEMANDING = [
    designed("fast wave at random times", SINE, random_times(120, 400), 1, a=(5, 5), P=(0.3, 4), p=ANY, c=ANY),
    designed("fastest wave at random times", SINE, random_times(100, 400), 1, a=(2, 5), P=(0.081, 0.12), p=ANY, c=ANY),
    designed("fast wave at few times", SINE, random_times(20, 100), 0.3, a=(3, 5), P=(0.15, 5), p=ANY, c=ANY),
    designed("fast wave by night", SINE, nights(150, 400), 1, a=(4, 8), P=(0.2, 1.8), p=ANY, c=ANY),
    designed("wave on scattered days", SINE, days(80, 3000), 1, a=(3, 5), P=(2.2, 20), p=ANY, c=ANY),
    designed("two fast waves and a trend", "a*sin(w*x+p) + b*cos(v*x+q) + c + d*x", random_times(150, 300), 1,
             a=(3, 5), w=(5, 60), p=ANY, b=(1.5, 3), v=(0.5, 90), q=ANY, c=ANY, d=(-0.1, 0.1)),
    designed("fast damped wave", "a*exp(-x/t)*cos(w*x+p) + c", random_times(200, 100), 1, a=(6, 10), t=(40, 100), w=(10, 300), p=ANY, c=ANY),
    designed("fast harmonics", "c + a*sin(w*x) + b*cos(w*x) + d*sin(2*w*x) + g*cos(2*w*x)", random_times(100, 300), 1,
             c=ANY, a=(3, 5), w=(3, 40), b=ANY, d=(1, 3), g=ANY),
    designed("fast rectified wave", "a*abs(sin(w*x+p)) + c", random_times(150, 100), 1, a=(8, 12), w=(10, 150), p=(-1.5, 1.5), c=ANY),
    designed("fast wave in many rows", SINE, random_times(3000, 400), 1, a=(0.5, 2), P=(0.01, 0.1), p=ANY, c=ANY),
    designed("faint wave in long data", SINE, even(30_000, 1000), 1, a=(0.08, 0.2), P=(0.1, 50), p=ANY, c=ANY),
    designed("step", "c + h*(x>a)", even(3000, 10), 1, c=ANY, h=(1, 5), a=(1, 9)),
    designed("step with no noise", "c + h*(x>a)", random_times(20_000, 10), 0, c=ANY, h=(1, 5), a=(1, 9)),
    designed("faint step", "c + b*x + h*sign(x-a)", random_times(8000, 10), 1, c=ANY, b=ANY, h=(0.2, 0.5), a=(2, 8)),
    designed("pulse", "c + h*(abs(x-m)<w)", even(5000, 10), 0.2, c=ANY, h=(1, 5), m=(2, 8), w=(0.02, 1)),
    designed("two steps in few rows", "c + h*(x>a) + g*(x>b)", even(900, 10), 1, c=ANY, h=(1, 5), a=(1, 4), g=(-3, -1), b=(5, 9)),
    designed("sudden decay", "where(x<m, c, c + h*exp(-(x-m)/t))", random_times(6000, 10), 0.3, m=(2, 6), c=ANY, h=(2, 5), t=(0.3, 2)),
    designed("disc", "c + h*((u-m)^2 + (v-n)^2 < r^2)", image(64), 0.5, c=ANY, h=(3, 6), m=(15, 49), n=(15, 49), r=(4, 12)),
    designed("spot", SPOT, image(256), 1, a=(10, 10), m=(8, 248), n=(8, 248), s=(2, 2), c=ANY),
    designed("faint spot", SPOT, image(200), 1, a=(3, 5), m=(8, 192), n=(8, 192), s=(1.5, 2.5), c=ANY),
    designed("spot in scattered points", SPOT + " + b*u", scattered(30_000, 200), 1, a=(6, 10), m=(8, 192), n=(8, 192), s=(1.5, 3), c=ANY, b=(-0.1, 0.1)),
    designed("two spots", SPOT + " + b*exp(-((u-k)/t)^2 - ((v-l)/q)^2)", image(128), 1,
             a=(6, 10), m=(8, 56), n=(8, 120), s=(1.2, 2), c=ANY, b=(20, 50), k=(72, 120), t=(2, 9), l=(8, 120), q=(2, 9)),
    designed("narrow peak beside a wave", "h*exp(-((x-m)/s)^2) + " + SINE, even(20_000, 1000), 1,
             h=(6, 10), m=(20, 980), s=(0.1, 0.4), a=(2, 5), P=(3, 200), p=ANY, c=ANY),
    designed("narrow peak beside a column", "h*exp(-((x-m)/s)^2) + b*u + c", beside(even(20_000, 1000)), 1,
             h=(6, 10), m=(20, 980), s=(0.1, 0.4), b=(0.005, 0.02), c=ANY),
    designed("narrow line on a steep decay", "h/(1+((x-m)/s)^2) + a*exp(-x/t)", even(100_000, 1000), 1,
             h=(4, 8), m=(20, 980), s=(0.03, 0.1), a=(2000, 9000), t=(200, 600)),
    designed("five-parameter logistic, relative noise", "d + (a-d)/(1+(x/c)^b)^g", dilutions(9, 2, 1000), 0.05, True,
             d=(2, 4), a=(0.02, 0.1), c=(5, 50), b=(0.8, 1.6), g=(0.5, 2)),
    designed("peak on a tail, relative noise", "a*exp(-x/t) + h*exp(-((x-m)/s)^2) + c", even(80, 10), 0.1, True,
             a=(500, 1000), t=(0.7, 1.2), h=(0.5, 1), m=(7, 9), s=(0.2, 0.4), c=(0.2, 0.5)),
    designed("epidemic", infected, even(50, 80), 150, beta=(6e-6, 2e-5), gamma=(0.08, 0.2)),
    designed("epidemic of unknown size", infected_from, even(50, 80), 150, beta=(8e-6, 2e-5), gamma=(0.08, 0.2), first=(2, 30), people=(4e4, 6e4)),
    designed("progress curve", substrate, even(40, 3000), 2e-6, vm=(1e-7, 3e-7), km=(2e-5, 2e-4), s0=(1e-4, 3e-4)),
    designed("diode", diode, even(60, 0.9), 2e-4, i0=(1e-10, 1e-8), a=(0.03, 0.045), rs=(1, 10)),
    designed("binding", binding, even(60, 600), 0.5, kon=(1e5, 8e5), koff=(1e-3, 6e-3), top=(50, 200)),
]

# Each with the share of the series that hold the curve, and the ratio of their levels of noise.
BATCHES = [
    (designed("narrow peak", "h*exp(-((x-m)/s)^2/2) + c", even(1000, 999), 1, h=(4, 10), m=(5, 995), s=(1, 2), c=ANY), 1, 1),
    (designed("rare wave", SINE, even(200, 199), 1, a=(1, 3), P=(2.5, 50), p=ANY, c=ANY), 0.02, 100),
    (designed("any wave", SINE, even(200, 199), 1, a=(1, 3), P=(2.5, 50), p=ANY, c=ANY), 1, 100),
    (designed("rare line", "h/(1+((x-m)/s)^2) + c + b*x", even(500, 499), 1, h=(5, 10), m=(5, 495), s=(1, 3), c=ANY, b=(0, 0.001)), 0.02, 100),
    (designed("two narrow peaks", "h*exp(-((x-m)/s)^2) + g*exp(-((x-n)/t)^2) + c", even(600, 599), 1,
              h=(6, 12), m=(5, 290), s=(2, 4), g=(6, 12), n=(310, 595), t=(2, 4), c=ANY), 1, 1),
    (designed("spots", SPOT, image(32), 1, a=(5, 10), m=(3, 29), n=(3, 29), s=(1, 1.5), c=ANY), 1, 1),
    *((each, 1, 1) for each in DEMANDING if each.name.startswith(("fast wave at r", "fast wave by", "five", "peak on"))),
]
# fmt: on
