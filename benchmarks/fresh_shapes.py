"""Shapes written without sight of the start search. Do not tune to them: they measure it."""

import numpy as np
from scipy.integrate import odeint
from scipy.optimize import brentq
from scipy.special import ellipj, ellipk, exp1, lambertw

from benchmarks.designs import beside, even, image, nights, random_times, scattered
from benchmarks.shapes import designed, shape


def seasons(count, years):
    """Within three hours of midnight, in the five months of each year when a star is up."""

    def columns(random):
        visible = (365 * np.arange(years)[:, None] + np.arange(150)).ravel()
        dates = random.choice(visible, count, replace=False)
        return {"x": np.sort(dates + random.uniform(-3, 3, count) / 24)}

    return columns


def bursts(count, size, length, span):
    """`count` clusters of `size` times each, which last for `length`."""

    def columns(random):
        starts = random.uniform(0, span - length, (count, 1))
        return {"x": np.sort(starts + random.uniform(0, length, (count, size)), axis=None)}

    return columns


def thinning(count, span):
    """Random times that grow sparser as a signal dies away."""
    return lambda random: {"x": np.sort(random.triangular(0, 0, span, count))}


def shuffled(count, span):
    """Rows in no order."""
    return lambda random: {"x": random.uniform(0, span, count)}


def outages(count, span):
    """A steady logger that was off for three stretches of a twentieth of the time."""

    def columns(random):
        x = np.linspace(0, span, count)
        since = x - random.uniform(0, span, (3, 1))
        return {"x": x[~np.any((since > 0) & (since < span / 20), axis=0)]}

    return columns


def logarithmic(count, low, high):
    return lambda _: {"x": np.geomspace(low, high, count)}


def frame(width, height):
    v, u = np.divmod(np.arange(float(width * height)), width)
    return lambda _: {"u": u, "v": v}


def flight_lines(count, readings, span):
    """Close readings along `u`, on tracks that wander a little in `v`."""

    def columns(random):
        u = np.tile(np.linspace(0, span, readings), count)
        v = np.repeat(np.linspace(0, span, count), readings)
        return {"u": u, "v": v + random.normal(0, 0.1 * span / count, len(v))}

    return columns


def monod_culture(x, growth, half_saturation, inoculum, capacity):
    """Cells per mL against seconds. The substrate is counted in the cells that it can make."""

    def slope(log_cells, _):
        left = max(capacity - np.exp(log_cells[0]), 0.0)
        return growth * left / (half_saturation + left)

    return np.exp(odeint(slope, np.log(inoculum), np.r_[0, x], rtol=1e-10, atol=1e-10)[1:, 0])


def carrier_recombination(x, injected, trapping, radiative):
    """Photoluminescence against seconds, relative to that of 1e17 carriers per cm³."""

    def slope(log_density, _):
        density = np.exp(log_density[0])
        return -trapping - radiative * density - 1e-28 * density**2

    log_density = odeint(slope, np.log(injected), np.r_[0, x], rtol=1e-10, atol=1e-10)[1:, 0]
    return (np.exp(log_density) / 1e17) ** 2


def solar_cell(x, photocurrent, saturation, thermal, series):
    """Amperes against volts, for one diode behind a series resistance."""
    total = photocurrent + saturation
    argument = saturation * series / thermal * np.exp((x + series * total) / thermal)
    return total - thermal / series * lambertw(argument).real


def pumped_well(x, transmissivity, storativity, image_distance):
    """Drawdown in metres against seconds, 30 m from a well that is near an impermeable boundary."""
    spread = storativity / (4 * transmissivity * x)
    wells = exp1(30**2 * spread) + exp1(image_distance**2 * spread)
    return 0.01 / (4 * np.pi * transmissivity) * wells


def mean_field_magnet(x, saturation, curie, bias):
    """Magnetisation in A/m against kelvin, in a weak field."""

    def imbalance(m, temperature):
        return m - np.tanh((curie * m + bias) / temperature)

    return saturation * np.array([brentq(imbalance, 0, 1, (t,)) for t in x])


def duffing_beam(x, amplitude, frequency, modulus):
    """Free swings of a stiffening microbeam, in metres against seconds."""
    return amplitude * ellipj(4 * ellipk(modulus) * frequency * x, modulus)[1]


# fmt: off
SHAPES = [
    # Peaks
    shape("pseudo-Voigt reflection",
          "I*(eta/(1 + ((x-x0)/w)^2) + (1-eta)*exp(-ln(2)*((x-x0)/w)^2)) + bg", (20, 30),
          I=(50, 500), eta=(0.2, 0.8), x0=(22, 28), w=(0.4, 1.2), bg=(5, 50)),
    shape("tailing chromatographic peak",
          "A/(2*tau)*exp(s^2/(2*tau^2) - (x-tr)/tau)*erfc((s/tau - (x-tr)/s)/sqrt(2))", (2, 12),
          A=(1, 10), tau=(0.5, 1.5), s=(0.3, 0.7), tr=(4, 7)),
    shape("Mossbauer doublet",
          "N0 - d1/(1 + 4*(x-iso+q/2)**2/G**2) - d2/(1 + 4*(x-iso-q/2)**2/G**2)", (-4, 4),
          N0=(95, 105), d1=(4, 10), iso=(-0.5, 1.2), q=(1.5, 3), G=(0.5, 0.9), d2=(4, 10)),
    shape("lognormal aerosol modes",
          "N1*exp(-ln(x/D1)^2/(2*s1^2)) + N2*exp(-ln(x/D2)^2/(2*s2^2))", (3, 1000), log_x=True,
          N1=(1, 5), D1=(10, 35), s1=(0.3, 0.55), N2=(1, 5), D2=(100, 300), s2=(0.3, 0.6)),
    shape("gamma variate bolus", "base + K*(max(x - t0, 0)/beta)^alpha*exp(-(x - t0)/beta)", (0, 60),
          base=(0, 1), K=(2, 8), t0=(5, 18), beta=(2.5, 6), alpha=(2, 4)),
    shape("supernova light curve", "A*exp(-(x-t0)/tfall)/(1 + exp(-(x-t0)/trise)) + B", (100, 220),
          A=(5, 20), t0=(125, 150), tfall=(18, 45), trise=(2.5, 6), B=(-1, 1)),
    shape("microlensing event",
          "Fs*(u0^2 + ((x-t0)/tE)^2 + 2)/sqrt((u0^2 + ((x-t0)/tE)^2)*(u0^2 + ((x-t0)/tE)^2 + 4))",
          (0, 100), Fs=(1, 5), u0=(0.2, 0.7), t0=(30, 70), tE=(12, 30)),
    shape("three emission lines",
          "h1*exp(-((x-c1)/w)^2) + h2*exp(-((x-c2)/w)^2) + h3*exp(-((x-c3)/w)^2) + cont",
          (650, 662), h1=(1, 3), c1=(652, 653.2), w=(0.55, 0.9), h2=(4, 8), c2=(655.4, 656.4),
          h3=(2, 5), c3=(658.6, 660), cont=(0.5, 2)),
    # Steps
    shape("protein melt with sloping baselines",
          "((an + bn*x) + (ad + bd*x)*exp(H*(1/Tm - 1/x)))/(1 + exp(H*(1/Tm - 1/x)))", (290, 365),
          an=(-22, -18), bn=(0, 0.015), ad=(-4, -2), bd=(-0.008, 0.004), H=(25000, 50000),
          Tm=(315, 340)),
    shape("biphasic dose response",
          "bottom + s1/(1 + 10^(n1*log10(EC1/x))) + s2/(1 + 10^(n2*log10(EC2/x)))", (0.001, 1000),
          log_x=True, bottom=(0, 10), s1=(30, 60), n1=(1, 2), EC1=(0.015, 0.1), s2=(30, 60),
          n2=(1, 2), EC2=(8, 60)),
    shape("soil water retention", "tr + (ts - tr)/(1 + (alpha*x)**n)**(1 - 1/n)", (1, 15000),
          log_x=True, tr=(0.03, 0.12), ts=(0.35, 0.5), alpha=(0.005, 0.08), n=(1.4, 3)),
    shape("bacterial growth with a lag", "y0 + A*exp(-exp(mu*exp(1)/A*(lag - x) + 1))", (0, 48),
          y0=(2, 4), A=(4, 7), mu=(0.3, 0.9), lag=(5, 18)),
    shape("vegetation season",
          "low + amp*(1/(1 + exp(-up*(x - spring))) - 1/(1 + exp(-down*(x - autumn))))", (1, 365),
          low=(0.1, 0.3), amp=(0.3, 0.6), up=(0.05, 0.12), spring=(90, 150), down=(0.04, 0.1),
          autumn=(240, 300)),
    shape("tracer breakthrough", "C0/2*erfc((t50 - x)/(2*sqrt(D*x)))", (0.5, 30),
          C0=(1, 10), t50=(7, 18), D=(0.1, 0.8)),
    # Oscillations
    shape("Ramsey fringes", "P0 + C*exp(-(x/T2)^2)*cos(2*pi*delta*x + phi)", (0, 10),
          P0=(0.4, 0.6), C=(0.3, 0.5), T2=(4, 9), delta=(0.3, 0.8), phi=(-3, 3)),
    shape("two tides", "Z + A1*cos(2*pi*x/P1 - g1) + A2*cos(2*pi*x/P2 - g2)", (0, 72),
          Z=(1, 3), A1=(0.8, 2), P1=(11.5, 13), g1=(-3, 3), A2=(0.3, 0.9), P2=(23, 27), g2=(-3, 3)),
    shape("double slit", "I0*(sin(b*(x-xc))/(b*(x-xc)))^2*cos(k*(x-xc))^2 + dark", (-5, 5),
          I0=(2, 10), b=(0.45, 0.7), xc=(-0.8, 0.8), k=(1.3, 2.2), dark=(0, 0.5)),
    shape("chirp", "A*sin(phi + w0*x + rate*x**2/2)", (0, 10),
          A=(1, 3), phi=(-3, 3), w0=(0.8, 2), rate=(0.1, 0.3)),
    shape("muon precession on a decay", "N*exp(-x/tau)*(1 + asym*cos(omega*x + phi)) + B", (0, 8),
          N=(500, 1500), tau=(2, 4), asym=(0.2, 0.35), omega=(2.5, 5.5), phi=(-3, 3), B=(0, 50)),
    # Decays
    shape("oral dose in two compartments",
          "A*exp(-alpha*x) + B*exp(-beta*x) - (A + B)*exp(-ka*x)", (0.05, 48), log_x=True,
          A=(5, 12), alpha=(0.5, 1), B=(2, 5), beta=(0.04, 0.1), ka=(3, 7)),
    shape("aftershock rate", "K/(1 + x/c)^p + background", (0.01, 100), log_x=True,
          K=(50, 300), c=(0.05, 1), p=(0.8, 1.5), background=(0, 10)),
    shape("fluorescence correlation with a triplet",
          "G0*(1 + T/(1-T)*exp(-x/tT))/((1 + x/tD)*sqrt(1 + x/(25*tD))) + Ginf", (0.1, 100000),
          log_x=True, G0=(0.1, 1), T=(0.15, 0.35), tT=(1, 6), tD=(80, 900), Ginf=(0.98, 1.02)),
    shape("magnitude inversion recovery", "abs(M0*(1 - f*exp(-x/T1)))", (0.02, 5),
          M0=(50, 200), f=(1.7, 2), T1=(0.6, 1.8)),
    # Resonances
    shape("Fano line", "s0*(q + 2*(x-Er)/G)^2/(1 + (2*(x-Er)/G)^2) + bg", (58, 62),
          s0=(1, 3), q=(-3, 3), Er=(59.2, 60.8), G=(0.3, 0.8), bg=(0, 2)),
    shape("two mechanical modes",
          "a1/sqrt((1 - (x/f1)^2)^2 + (x/(f1*Q1))^2) + a2/sqrt((1 - (x/f2)^2)^2 + (x/(f2*Q2))^2)",
          (5, 100), a1=(1, 2), f1=(22, 38), Q1=(3, 6), a2=(0.5, 1.2), f2=(60, 85), Q2=(5, 10)),
    shape("spin resonance derivative", "-A*(x - B0)/((x - B0)^2 + dB^2)^2 + c", (330, 350),
          A=(5, 50), B0=(335, 345), dB=(1, 2.5), c=(-0.5, 0.5)),
    shape("Fabry-Perot transmission", "T0/(1 + F*sin(pi*(x - x0)/FSR)^2)", (0, 10),
          T0=(0.6, 1), F=(2, 10), x0=(0, 2.5), FSR=(2.5, 4.5)),
    # Breakpoints
    shape("energy use with heating and cooling",
          "base + heat*max(Th - x, 0) + cool*max(x - Tc, 0)", (-5, 35),
          base=(10, 30), heat=(0.8, 2.5), Th=(7, 14), cool=(1, 3), Tc=(20, 27)),
    shape("broken power law spectrum", "where(x < Eb, N*(x/Eb)^(-g1), N*(x/Eb)^(-g2))", (1, 100),
          log_x=True, Eb=(5, 25), N=(1, 10), g1=(0.1, 0.5), g2=(1.2, 2.5)),
    shape("binding then washing off",
          "Req*(1 - exp(-kobs*min(x, toff)))*exp(-koff*max(x - toff, 0)) + drift*x", (0, 600),
          Req=(50, 150), kobs=(0.008, 0.04), toff=(180, 350), koff=(0.004, 0.015),
          drift=(-0.02, 0.02)),
]

DEMANDING = [
    # Fast waves at uneven times
    designed("RR Lyrae star over four seasons",
             "m0 + A1*sin(2*pi*f*x + p1) + A2*sin(4*pi*f*x + p2)", seasons(90, 4), 0.04,
             m0=(14, 17), A1=(0.25, 0.4), f=(1.3, 3.2), p1=(-3, 3), A2=(0.08, 0.15), p2=(-3, 3)),
    designed("hot Jupiter with a distant companion", "v0 + accel*x - K*sin(2*pi*(x - Tc)/P)",
             nights(55, 1100), 4, v0=(-200, 200), accel=(0.03, 0.08), K=(25, 120), Tc=(0, 5),
             P=(0.7, 6)),
    designed("shaft vibration sent in bursts", "Ac*cos(omega*x) + As*sin(omega*x)",
             bursts(24, 6, 0.4, 60), 0.5, Ac=(0.7, 2), omega=(90, 650), As=(-2, 2)),
    designed("two pulsation modes in short runs",
             "mean0 + a1*cos(2*pi*f1*x - g1) + a2*cos(2*pi*f2*x - g2)", bursts(30, 10, 0.25, 200), 2,
             mean0=(-5, 5), a1=(8, 20), f1=(8, 14), g1=(-3, 3), a2=(2.5, 6), f2=(16, 28),
             g2=(-3, 3)),
    designed("sparsely sampled free induction decay", "M0*exp(-R2*x)*cos(2*pi*shift*x + phi)",
             thinning(96, 0.5), 1, M0=(8, 25), R2=(3, 8), shift=(400, 6000), phi=(-3, 3)),
    designed("spinning rocket body glimpsed at random", "dim + glint*cos(pi*(x - t0)/T)^2",
             random_times(200, 7200), 0.3, dim=(2, 5), glint=(1.2, 4), t0=(0, 1), T=(0.85, 9)),
    # Jumps in long data
    designed("GPS station with an earthquake",
             "pos + vel*x + slip*(x >= quake) + annual*sin(2*pi*x/year + phi)", outages(4400, 12), 2,
             pos=(-20, 20), vel=(3, 15), slip=(4, 20), quake=(2, 10), annual=(1.5, 4),
             year=(0.99, 1.01), phi=(-3, 3)),
    designed("nanopore blockade", "Iopen - drop*(x > enter)*(x < enter + dwell)", even(50000, 500), 6,
             Iopen=(180, 240), drop=(15, 60), enter=(30, 450), dwell=(1, 12)),
    designed("photobleaching in two steps", "dark + s1*(x < t1) + s2*(x < t2)", even(1800, 180), 25,
             dark=(80, 120), s1=(40, 90), t1=(10, 70), s2=(40, 90), t2=(85, 165)),
    designed("pulsar glitch", "f0 - spindown*x + where(x > tg, kick*exp(-(x - tg)/heal), 0)",
             random_times(6000, 900), 0.4, f0=(40, 60), spindown=(0.005, 0.02), tg=(150, 700),
             kick=(1.5, 6), heal=(8, 50)),
    designed("benefit cutoff in unsorted incomes",
             "where(x < cutoff, a0 + b0*x, a1 + b1*(x - cutoff))", shuffled(25000, 100), 3,
             cutoff=(28, 72), a0=(10, 12), b0=(0.05, 0.08), a1=(21, 25), b1=(0.05, 0.15)),
    # Small features in two dimensions
    designed("faint star on a sky gradient",
             "sky + g1*u + g2*v + peak/(1 + ((u - u0)^2 + (v - v0)^2)/core^2)^2.5", frame(320, 200), 5,
             sky=(100, 200), g1=(0.02, 0.08), g2=(-0.08, -0.02), peak=(35, 90), u0=(10, 310),
             v0=(10, 190), core=(2.5, 4.5)),
    designed("two astigmatic emitters",
             "offset + N1*exp(-(u - u1)^2/(2*wa^2) - (v - v1)^2/(2*wb^2))"
             " + N2*exp(-(u - u2)^2/(2*wa^2) - (v - v2)^2/(2*wb^2))", image(128), 4,
             offset=(90, 110), N1=(30, 70), u1=(6, 58), wa=(1.1, 1.6), v1=(6, 122), wb=(1.8, 2.8),
             N2=(20, 45), u2=(70, 122), v2=(6, 122)),
    designed("cavity in a gravity survey",
             "regional + tilt*u - mass*depth/((u - u0)^2 + (v - v0)^2 + depth^2)^1.5",
             scattered(7000, 500), 2, regional=(-30, 30), tilt=(0.01, 0.05), mass=(3000, 6000),
             depth=(8, 13), u0=(40, 460), v0=(40, 460)),
    designed("buried dipole under flight lines",
             "field + M*(2*z^2 - (u - u0)^2 - (v - v0)^2)/((u - u0)^2 + (v - v0)^2 + z^2)^2.5",
             flight_lines(50, 400, 200), 1, field=(40, 60), M=(800, 2500), z=(4, 6), u0=(15, 185),
             v0=(15, 185)),
    # Narrow features in long data
    designed("single transit of a spotted star",
             "F0 + spots*sin(2*pi*x/Prot + phi) - depth*exp(-((x - mid)/half)^4)",
             even(19440, 27), 0.6, F0=(995, 1005), spots=(2, 8), Prot=(2, 9), phi=(-3, 3),
             depth=(1.2, 4), mid=(1, 26), half=(0.03, 0.08)),
    designed("trace gas absorption on a laser ramp",
             "c0 + c1*x + c2*x^2 - S*hw/((x - centre)^2 + hw^2)", even(32768, 40), 0.02,
             c0=(1, 2), c1=(0.05, 0.1), c2=(-0.001, -0.0004), S=(0.001, 0.002), hw=(0.006, 0.015),
             centre=(2, 38)),
    designed("heat pulse beside a reference sensor",
             "zero + gain*u + height/cosh((x - arrival)/width)^2", beside(even(12000, 600)), 1,
             zero=(-10, 10), gain=(0.02, 0.1), height=(4, 10), arrival=(20, 580), width=(0.25, 0.7)),
    designed("ultrasonic echo after the ring-down",
             "ring*exp(-x/decay) + echo*exp(-((x - tof)/env)^2)*cos(2*pi*fc*(x - tof))",
             even(10000, 100), 1, ring=(30, 80), decay=(3, 9), echo=(4, 10), tof=(25, 95),
             env=(0.2, 0.45), fc=(3.5, 6)),
    # Relative noise
    designed("noise spectrum with a cantilever resonance",
             "white + flicker/x + S0/((1 - (x/f0)^2)^2 + (x/(f0*Q))^2)", logarithmic(2500, 0.1, 1000),
             0.15, relative=True, white=(0.5, 2), flicker=(3, 20), S0=(2, 8), f0=(30, 250),
             Q=(15, 80)),
    designed("Carreau-Yasuda viscosity", "eta_inf + eta0*(1 + (lam*x)^a)^((n - 1)/a)",
             logarithmic(60, 0.001, 1e6), 0.03, relative=True, eta_inf=(0.5, 2), eta0=(100, 900),
             lam=(0.5, 10), a=(0.8, 2.5), n=(0.2, 0.4)),
    designed("Kiessig fringes of a thin film",
             "bg + R0/x^4*(1 + contrast*cos(thick*x))*exp(-(rough*x)^2)", logarithmic(400, 0.4, 6),
             0.06, relative=True, bg=(0.0002, 0.001), R0=(5, 20), contrast=(0.3, 0.8),
             thick=(12, 45), rough=(0.3, 0.5)),
    designed("viral load with a rebound", "V1*exp(-d1*x) + V2*exp(-d2*x) + V3*exp(regrowth*x)",
             even(61, 90), 0.12, relative=True, V1=(1e5, 5e5), d1=(0.45, 0.8), V2=(2000, 8000),
             d2=(0.07, 0.12), V3=(0.5, 3), regrowth=(0.08, 0.12)),
    # Functions that cannot be traced
    designed("Monod culture", monod_culture, logarithmic(45, 3000, 90000), 1.5e7,
             growth=(1.8e-4, 2.8e-4), half_saturation=(5e8, 1.2e9), inoculum=(5e6, 2e7),
             capacity=(1.5e9, 3e9)),
    designed("carrier recombination", carrier_recombination, logarithmic(80, 1e-9, 1e-6), 0.008,
             injected=(1.5e17, 3e17), trapping=(3e6, 8e6), radiative=(8e-11, 3e-10)),
    designed("solar cell", solar_cell, even(70, 0.72), 2e-4, photocurrent=(0.03, 0.04),
             saturation=(5e-10, 5e-9), thermal=(0.034, 0.039), series=(0.8, 3)),
    designed("pumped well near a boundary", pumped_well, logarithmic(50, 20, 250000), 0.01,
             transmissivity=(1e-3, 5e-3), storativity=(5e-5, 4e-4), image_distance=(200, 600)),
    designed("mean-field magnet", mean_field_magnet, logarithmic(30, 250, 900), 3000,
             saturation=(3e5, 6e5), curie=(520, 680), bias=(5, 15)),
    designed("Duffing microbeam", duffing_beam, even(300, 1e-4), 1e-9, amplitude=(3e-8, 9e-8),
             frequency=(4e4, 1.2e5), modulus=(0.3, 0.48)),
]

# Each is a shape, the share of series that hold it, and the ratio of the series' noise levels.
BATCHES = [
    (designed("Raman band anywhere on a slope", "b0 + b1*x + H/(1 + ((x - pos)/hw)^2)",
              even(1340, 2000), 1, b0=(5, 20), b1=(0.002, 0.01), H=(6, 14), pos=(40, 1960),
              hw=(2, 4.5)), 1, 1),
    (designed("magnetic resonance dip", "bright*(1 - contrast*exp(-4*ln(2)*((x - f0)/fwhm)^2))",
              even(600, 300), 1, bright=(90, 110), contrast=(0.06, 0.14), f0=(8, 292),
              fwhm=(1.6, 3.5)), 1, 10),
    (designed("rare lidar return", "power/cosh((x - delay)/width)^2", even(1500, 750), 1,
              power=(5.5, 12), delay=(10, 740), width=(0.8, 1.8)), 0.05, 30),
    (designed("dispersive resonance in a few channels", "A*(x - B0)*dB/((x - B0)^2 + dB^2) + c",
              even(800, 400), 1, A=(8, 20), B0=(15, 385), dB=(0.8, 2), c=(-1, 1)), 0.2, 5),
    (designed("rare tone among sensors", "a*cos(omega*x) + b*sin(omega*x)", even(512, 1), 1,
              a=(0.7, 1.5), omega=(30, 1400), b=(-1.5, 1.5)), 0.01, 300),
    (designed("rare ringing after a knock", "A*exp(-damping*x)*sin(2*pi*f*x + phi)", even(400, 2), 1,
              A=(3, 7), damping=(1.5, 4), f=(6, 70), phi=(-3, 3)), 0.04, 50),
    (designed("variable stars in a survey field", "m0 + amp*cos(2*pi*f*x - phi)", seasons(80, 2), 1,
              m0=(-2, 2), amp=(2.5, 6), f=(0.1, 4), phi=(-3, 3)), 0.1, 20),
    (designed("rotors read in bursts", "level + swing*sin(2*pi*(x - t0)/T)", bursts(20, 5, 1.5, 120),
              1, level=(5, 15), swing=(2.5, 7), t0=(0, 0.2), T=(0.12, 1.5)), 1, 3),
    (designed("single molecule in a window", "bg + N*exp(-((u - u0)^2 + (v - v0)^2)/(2*s^2))",
              frame(40, 32), 1, bg=(8, 12), N=(6, 15), u0=(3, 36), v0=(3, 28), s=(1, 1.7)), 0.5, 4),
    (designed("hot spot among scattered probes", "T0 + rise/(1 + ((u - u0)^2 + (v - v0)^2)/r^2)^2",
              scattered(900, 100), 1, T0=(15, 25), rise=(10, 25), u0=(10, 90), v0=(10, 90),
              r=(5, 9)), 1, 1),
    (designed("spectral peak on a power law", "K*x^(-index) + H*exp(-ln(x/xc)^2/(2*s^2))",
              logarithmic(500, 1, 100), 0.08, relative=True, K=(20, 60), index=(0.6, 1.2),
              H=(12, 30), xc=(5, 85), s=(0.015, 0.04)), 1, 100),
]
# fmt: on
